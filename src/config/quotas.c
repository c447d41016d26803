#include "config/quotas.h"

#include "rule/algorithms.h"

/* The largest integer that a structured field can hold (RFC 9651). */
#define MAX_FIELD_INTEGER INT64_C(999999999999999)

/* A policy's name holds nothing that a quoted string would have to escape. */
void quota_write_name(struct page *page, const char *name, size_t index, size_t count)
{
    page_put_char(page, '"');
    page_put(page, name);
    if (count > 1) {
        page_put_char(page, '-');
        page_put_number(page, (int64_t)index + 1);
    }
    page_put_char(page, '"');
}

void quota_write_parameter(struct page *page, char name, int64_t number)
{
    page_put_char(page, ';');
    page_put_char(page, name);
    page_put_char(page, '=');
    page_put_number(page, least(number, MAX_FIELD_INTEGER));
}

int64_t quota_of(const ration_rule *rule, int64_t window_s)
{
    if (window_s * RATION_SECOND == rule->period_us)
        return rule->limit;
    return (int64_t)(product(rule->limit, window_s * RATION_SECOND) / (uint64_t)rule->period_us);
}

void quota_write(struct page *page, const char *name, const ration_rule *rule, size_t index,
                 size_t count)
{
    quota_write_name(page, name, index, count);
    if (rule_kind(rule) == KIND_LEASE) {
        quota_write_parameter(page, 'q', rule->limit);
        page_put(page, ";qu=\"concurrent-requests\"");
        return;
    }
    int64_t window_s = ration_seconds(rule->period_us);
    quota_write_parameter(page, 'q', quota_of(rule, window_s));
    /* Months and years differ in length, and the window is optional. */
    if (rule->algorithm != RATION_CALENDAR || rule->period_us < RATION_MONTH)
        quota_write_parameter(page, 'w', window_s);
    /* `qu` is for registered units. Any other parameter has its vendor's prefix. */
    if (rule_has_unit(rule)) {
        page_put(page, ";ration-unit=\"");
        page_put_span(page, span_at(rule->unit, strnlen(rule->unit, sizeof rule->unit)));
        page_put_char(page, '"');
    }
}
