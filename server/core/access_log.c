#include "access_log.h"

#include "log.h"
#include "logs/follower.h"
#include "logs/http_request.h"

#include <ctype.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#define TOO_LITTLE "its lines lack the status, the client's address, or the path with its query"

struct access_log {
    char *path;
    char *format; /* "" for any */
    struct follower *follower;
    uint64_t usable_lines;
    /* Of the poll under way. Before the first, lines are only sampled. */
    const ration_config *config;
    response_visitor *visit;
};

/* The main thread changes it, under the lock. NULL while no policy needs a log. */
static struct access_log *current;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* ---- Lines ----------------------------------------------------------------------------------- */

static void read_entry(void *context, const struct entry *entry)
{
    struct access_log *log = context;
    struct http_request http;
    http_request_build(&http, entry, NULL, (struct text){0});
    if (entry->status == 0 || !entry->peer_is_address || !http.holds_query ||
        http.request.target == NULL)
        return;
    log->usable_lines++;
    /* A 429 is a refusal, which would be taken for the response to a request that passed. */
    if (log->visit == NULL || entry->status == 429)
        return;
    struct response line = {follower_line_id(log->follower), .status = entry->status};
    ration_address client = entry->address;
    for (struct text hops = entry_forwarded_for(entry);;) {
        line.likenesses[line.likeness_count++] = likeness_of(log->config, &http.request, &client);
        if (hops.len == 0 || line.likeness_count == MAX_LINE_CLIENTS)
            break;
        const char *comma = memrchr(hops.at, ',', hops.len);
        struct text hop =
            text_trim(text_between(comma != NULL ? comma + 1 : hops.at, text_end(hops)));
        if (ration_address_parse(hop.at, hop.len, &client, NULL) != RATION_OK)
            break;
        hops.len = comma != NULL ? (size_t)(comma - hops.at) : 0;
    }
    log->visit(&line);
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

bool access_log_poll(response_visitor *visit)
{
    struct loaded_config *loaded = loaded_config_refresh(NULL);
    bool more = false;
    pthread_mutex_lock(&lock);
    if (current != NULL) {
        current->config = loaded->config;
        current->visit = visit;
        bool was_readable = fault_of(current) == NULL;
        more = follower_poll(current->follower, read_entry, current);
        if (was_readable && fault_of(current) != NULL)
            log_line(LOG_NOTICE, "access_log %s: %s; refund and count wait for it",
                     PRINTABLE(current->path), fault_of(current));
    }
    service.access_log_failed = current != NULL && fault_of(current) != NULL;
    pthread_mutex_unlock(&lock);
    loaded_config_drop(loaded);
    return more;
}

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

static ration_status check_policy(const ration_policy_info *policy,
                                  const ration_server_settings *settings, ration_error *error)
{
    if (settings->access_log == NULL)
        return failure(error, RATION_INVALID,
                       "policy %s has %s, and the server sees no responses; set access_log in "
                       "[server] to the gateway's log",
                       policy->name, policy->refund != NULL ? "refund" : "count");
    if (strstr(policy->refund != NULL ? policy->refund : policy->count, "429") != NULL)
        return failure(error, RATION_INVALID,
                       "policy %s names the status 429, which an access log does not tell from "
                       "the server's own refusals; use middleware or the nginx module",
                       policy->name);
    for (size_t i = 0; i < policy->key_part_count; i++)
        TRY(check_key_part(policy, &policy->key_parts[i], settings->log_format, error));
    return RATION_OK;
}

/* ---- Opening --------------------------------------------------------------------------------- */

static ration_status open_log(struct access_log *log, const ration_server_settings *settings,
                              ration_error *error)
{
    if (log == NULL || (log->path = strdup(settings->access_log)) == NULL ||
        (log->format = strdup(or_empty(settings->log_format))) == NULL)
        return out_of_memory(error);
    const char *fault = NULL;
    log->follower = follower_open(log->path, settings->log_format, read_entry, log, &fault);
    if (log->follower != NULL && (fault = fault_of(log)) == NULL)
        return RATION_OK;
    if (log->follower == NULL || !follower_health(log->follower)->is_missing ||
        access(dirname(strdupa(log->path)), X_OK) != 0)
        return failure(error, RATION_INVALID, "cannot learn responses from access_log %s: %s",
                       PRINTABLE(log->path), fault);
    log_line(LOG_NOTICE, "access_log %s is not there yet; refund and count wait for it",
             PRINTABLE(log->path));
    return RATION_OK;
}

static void close_log(struct access_log *log)
{
    if (log == NULL)
        return;
    follower_close(log->follower);
    free(log->path);
    free(log->format);
    free(log);
}

ration_status access_log_follow(const ration_config *config, ration_error *error)
{
    const ration_config_info *info = ration_config_describe(config);
    bool needed = false;
    for (size_t i = 0; i < info->policy_count; i++) {
        const ration_policy_info *policy = ration_policy_describe(info->policies[i]);
        if ((policy->needs & RATION_NEEDS_STATUS) != 0) {
            needed = true;
            TRY(check_policy(policy, &info->server, error));
        }
    }
    struct access_log *former = current;
    if (former == NULL ? !needed
                       : needed && strcmp(former->path, info->server.access_log) == 0 &&
                             strcmp(former->format, or_empty(info->server.log_format)) == 0)
        return RATION_OK;
    struct access_log *log = needed ? calloc(1, sizeof *log) : NULL;
    if (needed && open_log(log, &info->server, error) != RATION_OK) {
        close_log(log);
        return error->status;
    }
    pthread_mutex_lock(&lock);
    current = log;
    pthread_mutex_unlock(&lock);
    close_log(former);
    return RATION_OK;
}
