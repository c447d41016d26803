/* The header fields that tell a client about its limits: Retry-After, and either the IETF draft's
 * RateLimit and RateLimit-Policy or the older X-RateLimit-*. */
#include "base/page.h"
#include "config/policy.h"
#include "rule/algorithms.h"

#include <time.h>

/* The largest integer that a structured field can hold (RFC 9651). */
#define MAX_FIELD_INTEGER INT64_C(999999999999999)

/* A gateway has little room for fields: nginx 4 KiB for all of them. Quotas other than those of the
 * binding request are listed only up to this length. */
#define LONG_LIST_LEN 1024
#define MAX_QUOTA_LEN (POLICY_MAX_NAME_LEN + 80)

struct sink {
    ration_header_adder *add;
    void *context;
};

static void add_number(const struct sink *sink, const char *name, int64_t number)
{
    char text[24];
    struct page page = {.text = text, .size = sizeof text};
    page_put_number(&page, number);
    sink->add(sink->context, name, page_end(&page));
}

static size_t rule_count_of(const ration_request *request)
{
    return request->policy != NULL ? request->policy->rule_count : request->limit_count;
}

static bool is_shadow(const ration_request *request)
{
    return request->policy != NULL && request->policy->shadow;
}

static const char *name_of(const ration_request *request)
{
    return request->policy != NULL ? request->policy->scope.name : "default";
}

/* ---- The IETF draft -------------------------------------------------------------------------- */

/* Each quota needs a name: "api", or "api-1" and "api-2" if there are several. A policy's name
 * holds nothing that a quoted string would have to escape. */
static void put_quota_name(struct page *page, const ration_request *request, size_t index)
{
    page_put_char(page, '"');
    page_put(page, name_of(request));
    if (rule_count_of(request) > 1) {
        page_put_char(page, '-');
        page_put_number(page, (int64_t)index + 1);
    }
    page_put_char(page, '"');
}

static void put_parameter(struct page *page, char name, int64_t number)
{
    page_put_span(page, span_at((char[]){';', name, '='}, 3));
    page_put_number(page, least(number, MAX_FIELD_INTEGER));
}

/* A window is whole seconds, so the quota is what the rule allows in that long: 10/100ms is 100. */
static int64_t quota_of(const ration_rule *rule, int64_t window_s)
{
    if (window_s * RATION_SECOND == rule->period_us)
        return rule->limit;
    return (int64_t)(product(rule->limit, window_s * RATION_SECOND) / (uint64_t)rule->period_us);
}

static void put_quota(struct page *page, const ration_rule *rule)
{
    if (rule_kind(rule) == KIND_LEASE) {
        put_parameter(page, 'q', rule->limit);
        page_put(page, ";qu=\"concurrent-requests\"");
        return;
    }
    int64_t window_s = ration_seconds(rule->period_us);
    put_parameter(page, 'q', quota_of(rule, window_s));
    if (rule_has_unit(rule)) {
        page_put(page, ";qu=\"");
        page_put_span(page, span_at(rule->unit, strnlen(rule->unit, sizeof rule->unit)));
        page_put_char(page, '"');
    }
    /* Months and years differ in length, and the window is optional. */
    if (rule->algorithm != RATION_CALENDAR || rule->period_us < RATION_MONTH)
        put_parameter(page, 'w', window_s);
}

/* A name is listed once, though a policy may have several keys. The binding request speaks for its
 * own name, and the first for any other. */
static bool speaks_for_its_name(const ration_request *requests, const ration_request *request,
                                const ration_request *binding)
{
    if (request == binding)
        return true;
    for (const ration_request *earlier = requests; earlier < request; earlier++)
        if (name_of(earlier) == name_of(request))
            return false;
    return name_of(binding) != name_of(request);
}

static void add_quotas(const struct sink *sink, const ration_request *requests, size_t count,
                       const ration_request *binding)
{
    char text[LONG_LIST_LEN + (RATION_MAX_LIMITS + 1) * MAX_QUOTA_LEN];
    struct page page = {.text = text, .size = sizeof text};
    for (const ration_request *request = requests; request < requests + count; request++) {
        if (is_shadow(request) || !speaks_for_its_name(requests, request, binding))
            continue;
        for (size_t i = 0; i < rule_count_of(request); i++) {
            if (request != binding && page.len >= LONG_LIST_LEN)
                break;
            if (page.len > 0)
                page_put(&page, ", ");
            put_quota_name(&page, request, i);
            put_quota(&page, request->policy != NULL ? &request->policy->rules[i]
                                                     : &request->limits[i].rule);
        }
    }
    sink->add(sink->context, "RateLimit-Policy", page_end(&page));
}

/* The time is that until more is available. A refusal names one moment, so that no field
 * contradicts Retry-After. */
static void add_remaining(const struct sink *sink, const ration_request *binding,
                          const ration_result *result, const char names[2])
{
    char text[MAX_QUOTA_LEN];
    struct page page = {.text = text, .size = sizeof text};
    put_quota_name(&page, binding, result->binding);
    put_parameter(&page, names[0], result->remaining);
    put_parameter(&page, names[1],
                  ration_seconds(result->accepted ? result->more_in_us : result->retry_after_us));
    sink->add(sink->context, "RateLimit", page_end(&page));
}

/* ---- X-RateLimit ----------------------------------------------------------------------------- */

/* By custom, its reset is the Unix time at which the whole limit is back. */
static void add_x_ratelimit(const struct sink *sink, const ration_result *result)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t reset_in_us = result->accepted ? result->reset_in_us : result->retry_after_us;
    add_number(sink, "X-RateLimit-Limit", result->limit);
    add_number(sink, "X-RateLimit-Remaining", result->remaining);
    add_number(sink, "X-RateLimit-Reset",
               now.tv_sec + ration_seconds(now.tv_nsec / 1000 + reset_in_us));
}

void ration_response_headers(ration_headers style, const ration_request *requests, size_t count,
                             const ration_result *result, ration_header_adder *add, void *context)
{
    if (result->binding_request >= count)
        return;
    const struct sink sink = {add, context};
    const ration_request *binding = &requests[result->binding_request];
    /* Clients that obey these fields would enforce a shadow policy on themselves. */
    if (is_shadow(binding))
        return;
    if (!result->accepted && result->retry_after_us > 0)
        add_number(&sink, "Retry-After", ration_seconds(result->retry_after_us));
    /* A degraded result's figures are not the store's, and a tier without rules has none. */
    if (result->degraded || result->binding >= rule_count_of(binding) || result->limit == 0)
        return;

    switch (style) {
    case RATION_HEADERS_IETF_11:
    case RATION_HEADERS_IETF_12:
        add_remaining(&sink, binding, result, style == RATION_HEADERS_IETF_11 ? "rt" : "aw");
        add_quotas(&sink, requests, count, binding);
        break;
    case RATION_HEADERS_X_RATELIMIT:
        add_x_ratelimit(&sink, result);
        break;
    case RATION_HEADERS_NONE:
        break;
    }
}
