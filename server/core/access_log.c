#include "access_log.h"

#include "failure.h"
#include "log.h"
#include "logs/follower.h"
#include "logs/http_request.h"

#include <ctype.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TOO_LITTLE "its lines lack the status, the client's address, or the path with its query"

struct access_log {
    char *path;
    char *format; /* "" for any */
    struct follower *follower;
    uint64_t usable_lines;
    /* During a poll. */
    const ration_config *config;
    response_visitor *visit;
    void *context;
    struct http_request http;
};

/* ---- What the policies need ------------------------------------------------------------------ */

static ration_status check_key_part(const ration_policy_info *policy, const ration_key_part *part,
                                    const char *format, ration_error *error)
{
    const char *header = key_part_header(part);
    if (header == NULL)
        return RATION_OK;
    char variable[128];
    snprintf(variable, sizeof variable, "$http_%s", header);
    for (char *at = variable; *at != '\0'; at++)
        *at = (char)(*at == '-' ? '_' : tolower((unsigned char)*at));
    if (format != NULL && strstr(format, variable) != NULL)
        return RATION_OK;
    return failure(error, RATION_INVALID,
                   "policy %s has refund or count, and the access log does not show its key, %s; "
                   "count by ip, or set log_format in [server] to the log's format, with %s in it",
                   policy->name, policy->key, variable);
}

ration_status access_log_is_needed(const ration_config *config, bool *needed, ration_error *error)
{
    const ration_config_info *info = ration_config_describe(config);
    *needed = false;
    for (size_t i = 0; i < info->policy_count; i++) {
        const ration_policy_info *policy = ration_policy_describe(info->policies[i]);
        if ((policy->needs & RATION_NEEDS_STATUS) == 0)
            continue;
        *needed = true;
        if (info->server.access_log == NULL)
            return failure(error, RATION_INVALID,
                           "policy %s has %s, and the server sees no responses; set access_log in "
                           "[server] to the gateway's log",
                           policy->name, policy->refund != NULL ? "refund" : "count");
        if (strstr(policy->refund != NULL ? policy->refund : policy->count, "429") != NULL)
            return failure(error, RATION_INVALID,
                           "policy %s names the status 429, which an access log does not tell from "
                           "the server's own refusals; use middleware or the nginx module",
                           policy->name);
        for (size_t p = 0; p < policy->key_part_count; p++)
            TRY(check_key_part(policy, &policy->key_parts[p], info->server.log_format, error));
    }
    return RATION_OK;
}

/* ---- Lines ----------------------------------------------------------------------------------- */

static bool is_usable(struct access_log *log, const struct entry *entry)
{
    http_request_build(&log->http, entry, NULL, (struct text){0});
    bool usable = entry->status != 0 && entry->peer_is_address && log->http.holds_query &&
                  log->http.request.target != NULL;
    log->usable_lines += usable;
    return usable;
}

static void sample(void *log, const struct entry *entry)
{
    is_usable(log, entry);
}

static void read_entry(void *context, const struct entry *entry)
{
    struct access_log *log = context;
    /* A 429 is a refusal, which would be taken for the response to a request that passed. */
    if (!is_usable(log, entry) || entry->status == 429)
        return;
    struct likeness likeness = likeness_of(log->config, &log->http.request);
    struct response response = {follower_line_id(log->follower),
                                entry->status,
                                {likeness_from(likeness, &entry->address)},
                                1};
    struct text hops = entry_forwarded_for(entry);
    while (hops.len > 0 && response.likeness_count < MAX_LINE_CLIENTS) {
        const char *comma = memrchr(hops.at, ',', hops.len);
        struct text hop =
            text_trim(text_between(comma != NULL ? comma + 1 : hops.at, text_end(hops)));
        ration_address address;
        if (ration_address_parse(hop.at, hop.len, &address, NULL) != RATION_OK)
            break;
        response.likenesses[response.likeness_count++] = likeness_from(likeness, &address);
        hops.len = comma != NULL ? (size_t)(comma - hops.at) : 0;
    }
    log->visit(log->context, &response);
}

/* NULL if there is none. A few odd lines are none: servers log garbage that clients send. */
static const char *fault_of(const struct access_log *log)
{
    const struct follower_health *health = follower_health(log->follower);
    if (health->failure != NULL)
        return health->failure;
    if (log->usable_lines > 0 || health->entries + health->unreadable_lines < 3)
        return NULL;
    return health->entries > 0 ? TOO_LITTLE : health->line_fault;
}

bool access_log_is_readable(const struct access_log *log)
{
    return fault_of(log) == NULL;
}

bool access_log_poll(struct access_log *log, const ration_config *config, response_visitor *visit,
                     void *context)
{
    log->config = config;
    log->visit = visit;
    log->context = context;
    bool was_readable = access_log_is_readable(log);
    bool more = follower_poll(log->follower, read_entry, log);
    if (was_readable && !access_log_is_readable(log))
        log_line(LOG_NOTICE, "access_log %s: %s; refund and count wait for it",
                 PRINTABLE(log->path), fault_of(log));
    return more;
}

/* ---- Opening --------------------------------------------------------------------------------- */

static ration_status open_follower(struct access_log *log, const char *format, ration_error *error)
{
    const char *fault = NULL;
    log->follower = follower_open(log->path, format, sample, log, &fault);
    if (log->follower != NULL)
        fault = fault_of(log);
    if (fault == NULL)
        return RATION_OK;
    if (log->follower == NULL || !follower_health(log->follower)->is_missing ||
        access(dirname(strdupa(log->path)), X_OK) != 0)
        return failure(error, RATION_INVALID, "cannot learn responses from access_log %s: %s",
                       PRINTABLE(log->path), fault);
    log_line(LOG_NOTICE, "access_log %s is not there yet; refund and count wait for it",
             PRINTABLE(log->path));
    return RATION_OK;
}

static const char *format_in(const ration_server_settings *settings)
{
    return settings->log_format != NULL ? settings->log_format : "";
}

ration_status access_log_open(const ration_server_settings *settings, struct access_log **log,
                              ration_error *error)
{
    struct access_log *made = calloc(1, sizeof *made);
    ration_status status;
    if (made == NULL || (made->path = strdup(settings->access_log)) == NULL ||
        (made->format = strdup(format_in(settings))) == NULL)
        status = failure(error, RATION_NO_MEMORY, "out of memory");
    else
        status = open_follower(made, settings->log_format != NULL ? made->format : NULL, error);
    if (status != RATION_OK)
        access_log_close(made);
    *log = status == RATION_OK ? made : NULL;
    return status;
}

bool access_log_is_that_of(const struct access_log *log, const ration_server_settings *settings)
{
    return strcmp(log->path, settings->access_log) == 0 &&
           strcmp(log->format, format_in(settings)) == 0;
}

void access_log_close(struct access_log *log)
{
    if (log == NULL)
        return;
    if (log->follower != NULL)
        follower_close(log->follower);
    free(log->path);
    free(log->format);
    free(log);
}
