/* The header fields that tell a client about its limits: Retry-After, and either the IETF draft's
 * RateLimit and RateLimit-Policy or the older X-RateLimit-*. */
#include "config/quotas.h"
#include "http/http.h"
#include "rule/algorithms.h"

#include <time.h>

/* A gateway has little room for fields: nginx 4 KiB for all of them. Quotas other than those of the
 * binding member are listed only up to this length. */
#define LONG_LIST_LEN 1024

struct fields {
    const ration_member *const *members;
    size_t count;
    size_t binding;
    const ration_result *result;
    ration_header_adder *add;
    void *context;
};

static void add_number(const struct fields *fields, const char *name, int64_t number)
{
    char text[24];
    struct page page = {.text = text, .size = sizeof text};
    page_put_number(&page, number);
    fields->add(fields->context, name, page_end(&page));
}

static bool is_shadow(const ration_member *member)
{
    return member->policy != NULL && member->policy->shadow;
}

static const char *name_of(const ration_member *member)
{
    return member->policy != NULL ? member->policy->scope.name : "default";
}

/* ---- The IETF draft -------------------------------------------------------------------------- */

HOT bool have_one_name(const ration_member *a, const ration_member *b)
{
    if (a->policy != NULL && b->policy != NULL)
        return a->policy->scope.salt[0] == b->policy->scope.salt[0];
    return strcmp(name_of(a), name_of(b)) == 0;
}

/* A name is listed once, though a policy may have several keys. The binding member speaks for its
 * own name, and the first for any other. */
static bool speaks_for_its_name(const struct fields *fields, size_t index)
{
    const ration_member *member = fields->members[index];
    if (index == fields->binding)
        return true;
    for (size_t i = 0; i < index; i++)
        if (have_one_name(fields->members[i], member))
            return false;
    return !have_one_name(fields->members[fields->binding], member);
}

static void put_quotas(struct page *page, const ration_member *member)
{
    if (member->policy != NULL) {
        page_put_span(page, member->policy->quotas);
        return;
    }
    for (size_t i = 0; i < member->rule_count; i++) {
        page_put(page, i > 0 ? ", " : "");
        quota_write(page, name_of(member), member->rules[i], i, member->rule_count);
    }
}

static void add_quotas(const struct fields *fields)
{
    const ration_policy *lone = fields->count == 1 ? fields->members[0]->policy : NULL;
    if (lone != NULL) {
        fields->add(fields->context, "RateLimit-Policy", lone->quotas.from);
        return;
    }
    char text[LONG_LIST_LEN + RATION_MAX_LIMITS * MAX_QUOTA_LEN];
    struct page page = {.text = text, .size = sizeof text};
    for (size_t i = 0; i < fields->count; i++) {
        const ration_member *member = fields->members[i];
        if (is_shadow(member) || member->rule_count == 0 || !speaks_for_its_name(fields, i))
            continue;
        size_t len_before = page.len;
        if (page.len > 0) {
            page_put_char(&page, ',');
            page_put_char(&page, ' ');
        }
        put_quotas(&page, member);
        if (i != fields->binding && page.len > LONG_LIST_LEN)
            page.len = len_before;
    }
    fields->add(fields->context, "RateLimit-Policy", page_end(&page));
}

/* What the member's limit lets through in the next second, if it counts what `like` does. */
static int64_t allowance_of(const ration_member *member, size_t index, const ration_rule *like)
{
    const ration_rule *rule = member->rules[index];
    if (is_shadow(member) || rule_kind(rule) == KIND_LEASE ||
        strncmp(rule->unit, like->unit, sizeof rule->unit) != 0)
        return INT64_MAX;
    if (rule->period_us < RATION_SECOND)
        return quota_of(rule, 1);
    return member->each != NULL ? member->each[index].remaining : rule->limit;
}

/* Times are whole seconds, in which a shorter period comes round again. What remains includes
 * that, or a client that spreads it over the time would get only one period's share. */
static int64_t remaining_of(const struct fields *fields)
{
    const ration_result *result = fields->result;
    const ration_rule *rule = fields->members[fields->binding]->rules[result->binding];
    if (!result->accepted || rule->period_us >= RATION_SECOND || rule_kind(rule) == KIND_LEASE ||
        result->more_in_us == 0 || result->more_in_us > RATION_SECOND)
        return result->remaining;
    int64_t remaining = result->remaining + quota_of(rule, 1) - rule->limit;
    for (size_t m = 0; m < fields->count; m++)
        for (size_t i = 0; i < fields->members[m]->rule_count; i++)
            remaining = least(remaining, allowance_of(fields->members[m], i, rule));
    return most(remaining, result->remaining);
}

/* The time is that until more is available. A refusal names one moment, so that no field
 * contradicts Retry-After. */
static void add_remaining(const struct fields *fields, const char names[2])
{
    const ration_result *result = fields->result;
    char text[MAX_QUOTA_LEN];
    struct page page = {.text = text, .size = sizeof text};
    const ration_member *member = fields->members[fields->binding];
    quota_write_name(&page, name_of(member), result->binding, member->rule_count);
    quota_write_parameter(&page, names[0], remaining_of(fields));
    quota_write_parameter(
        &page, names[1],
        ration_seconds(result->accepted ? result->more_in_us : result->retry_after_us));
    fields->add(fields->context, "RateLimit", page_end(&page));
}

/* ---- X-RateLimit ----------------------------------------------------------------------------- */

/* By custom, its reset is the Unix time at which the whole limit is back. */
static void add_x_ratelimit(const struct fields *fields)
{
    const ration_result *result = fields->result;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t reset_in_us = result->accepted ? result->reset_in_us : result->retry_after_us;
    add_number(fields, "X-RateLimit-Limit", result->limit);
    add_number(fields, "X-RateLimit-Remaining", result->remaining);
    add_number(fields, "X-RateLimit-Reset",
               now.tv_sec + ration_seconds(now.tv_nsec / 1000 + reset_in_us));
}

void http_fields(ration_headers style, const ration_member *const *members, size_t count,
                 size_t binding, const ration_result *result, ration_header_adder *add,
                 void *context)
{
    /* Clients that obey these fields would enforce a shadow policy on themselves. */
    if (binding >= count || is_shadow(members[binding]))
        return;
    const struct fields fields = {members, count, binding, result, add, context};
    if (!result->accepted && result->retry_after_us > 0)
        add_number(&fields, "Retry-After", ration_seconds(result->retry_after_us));
    /* A degraded result's figures are not the store's, and a tier without rules has none. */
    if (result->degraded || result->binding >= members[binding]->rule_count || result->limit == 0)
        return;

    switch (style) {
    case RATION_HEADERS_IETF_11:
    case RATION_HEADERS_IETF_12:
        add_remaining(&fields, style == RATION_HEADERS_IETF_11 ? "rt" : "aw");
        add_quotas(&fields);
        break;
    case RATION_HEADERS_X_RATELIMIT:
        add_x_ratelimit(&fields);
        break;
    case RATION_HEADERS_NONE:
        break;
    }
}

void ration_response_headers(ration_headers style, const ration_request *requests, size_t count,
                             const ration_result *result, ration_header_adder *add, void *context)
{
    ration_member members[RATION_MAX_REQUESTS];
    const ration_member *pointers[RATION_MAX_REQUESTS];
    if (count == 0 || count > RATION_MAX_REQUESTS)
        return;
    for (size_t m = 0; m < count; m++) {
        const ration_policy *policy = requests[m].policy;
        size_t rule_count = policy != NULL ? policy->rule_count : requests[m].limit_count;
        members[m] = (ration_member){.policy = policy, .each = requests[m].each};
        for (size_t i = 0; i < rule_count && i < RATION_MAX_LIMITS; i++)
            members[m].rules[members[m].rule_count++] =
                policy != NULL ? &policy->rules[i] : &requests[m].limits[i].rule;
        pointers[m] = &members[m];
    }
    http_fields(style, pointers, count, result->binding_request, result, add, context);
}
