#include "fields.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The draft wants a name for each quota: "api", or "api-1" and "api-2" if there are several. Policy
 * names hold nothing that a quoted string would have to escape. */
static const char *quota_suffix(const ration_policy *policy, size_t index)
{
    static const char *const suffixes[] = {"-1", "-2", "-3", "-4", "-5", "-6", "-7", "-8"};
    _Static_assert(sizeof suffixes / sizeof *suffixes == RATION_MAX_LIMITS, "one for each limit");
    size_t count;
    ration_policy_rules(policy, &count);
    return count > 1 ? suffixes[index] : "";
}

char *fields_quotas(const ration_policy *policy)
{
    char *text = NULL;
    size_t len;
    FILE *out = open_memstream(&text, &len);
    if (out == NULL)
        return NULL;
    size_t count;
    const ration_rule *rules = ration_policy_rules(policy, &count);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%s\"%s%s\";q=%" PRId64 ";w=%" PRId64, i > 0 ? ", " : "",
                ration_policy_name(policy), quota_suffix(policy, i), rules[i].limit,
                ration_seconds(rules[i].period_us));
    fclose(out);
    return text;
}

static void add_number(struct MHD_Response *response, const char *name, int64_t number)
{
    char value[24];
    snprintf(value, sizeof value, "%" PRId64, number);
    MHD_add_response_header(response, name, value);
}

/* A refusal names one moment, so that no field contradicts Retry-After. */
static int64_t reset_in_us(const ration_result *result)
{
    return result->accepted ? result->reset_in_us : result->retry_after_us;
}

static void add_ietf(struct MHD_Response *response, const struct job *job, char remaining_name,
                     char reset_name)
{
    const ration_policy *policy = job->served->policy;
    char value[160];
    snprintf(value, sizeof value, "\"%s%s\";%c=%" PRId64 ";%c=%" PRId64, ration_policy_name(policy),
             quota_suffix(policy, job->result.binding), remaining_name, job->result.remaining,
             reset_name, ration_seconds(reset_in_us(&job->result)));
    MHD_add_response_header(response, "RateLimit", value);
    MHD_add_response_header(response, "RateLimit-Policy", job->served->quotas);
}

static void add_x_ratelimit(struct MHD_Response *response, const ration_result *result)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    add_number(response, "X-RateLimit-Limit", result->limit);
    add_number(response, "X-RateLimit-Remaining", result->remaining);
    add_number(response, "X-RateLimit-Reset",
               now.tv_sec + ration_seconds(now.tv_nsec / 1000 + reset_in_us(result)));
}

struct MHD_Response *fields_add(struct MHD_Response *response, const struct exchange *exchange)
{
    const struct job *job = &exchange->job;
    /* Clients that obey these fields would enforce a shadow policy on themselves. */
    if (response == NULL || ration_policy_is_shadow(job->served->policy))
        return response;
    if (!job->result.accepted)
        add_number(response, MHD_HTTP_HEADER_RETRY_AFTER,
                   ration_seconds(job->result.retry_after_us));
    if (job->result.degraded) /* The figures are not the store's. */
        return response;

    switch (exchange->edition->settings->headers) {
    case RATION_HEADERS_IETF_11:
        add_ietf(response, job, 'r', 't');
        break;
    case RATION_HEADERS_IETF_12:
        add_ietf(response, job, 'a', 'w');
        break;
    case RATION_HEADERS_X_RATELIMIT:
        add_x_ratelimit(response, &job->result);
        break;
    case RATION_HEADERS_NONE:
        break;
    }
    return response;
}
