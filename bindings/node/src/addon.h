/* What the files of the addon share. It has no global state, so every worker thread can load it. */
#ifndef RATION_NODE_ADDON_H
#define RATION_NODE_ADDON_H

#include <pthread.h>
#include <ration.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "values.h"

/* A function that lib/ calls, with up to four arguments. It fails by returning NULL. That throws
 * `error` or, if the library has not set that, "out of memory". */
struct function {
    const char *name;
    napi_value (*call)(napi_env env, const napi_value *args, ration_error *error);
};

/* Each ends with an empty row. */
extern const struct function action_functions[], chore_functions[], config_functions[],
    group_functions[], http_functions[], store_functions[], terms_functions[];

/* The context of a callback of the library that fills in an array or an object. */
struct collector {
    napi_env env;
    napi_value value;
};

/* The library's queue, tied to the event loop. All zeroes until it is first needed. */
struct queue {
    ration_queue *handle;
    int fd;
    pthread_t watcher;
    _Atomic bool must_stop;
    napi_threadsafe_function wake;
    size_t pending_count; /* of groups, which keep the loop alive */
};

struct store {
    ration_store *handle;
    /* The last reading of an injected clock. A chore's thread cannot call JavaScript for one. */
    _Atomic int64_t now_us;
    LIST_HEAD(, group) groups; /* that lib/ has yet to free; they go with the store */
    struct queue queue;
};

struct group {
    ration_group *handle;
    struct store *store;
    LIST_ENTRY(group) in_store;
    napi_deferred back; /* while the queue has it */
};

/* What a key is limited by: rules, or a policy. It is an ArrayBuffer, so it needs no finalizer. */
struct terms {
    ration_request request; /* without a key or `limits` */
    size_t rule_count;
    ration_rule rules[RATION_MAX_LIMITS];
};

/* What a request points into. A key that is too long is cut to a length that is still refused. */
struct request_room {
    ration_limit limits[RATION_MAX_LIMITS];
    char key[RATION_MAX_KEY_LEN + 8];
};

/* terms.c. The key is a string or a Uint8Array, and the policy of undefined is NULL. */
napi_value new_policy_terms(napi_env env, const ration_policy *policy);
const ration_policy *read_policy(napi_env env, napi_value terms);
ration_request read_request(napi_env env, const struct terms *terms, napi_value key,
                            struct request_room *room);

/* results.c. An Error's code is the name of its status, and RATION_OK stands for no memory. */
napi_value new_figures(napi_env env);
double *first_row(napi_env env);
double *write_result(double *row, const ration_result *result, const ration_result *each,
                     size_t rule_count);
void write_group_result(napi_env env, const ration_group *group);
ration_result read_result(napi_env env, size_t index);
napi_value new_error(napi_env env, const ration_error *error);

/* groups.c. The first owns `handle`, also if it fails. */
napi_value new_group(napi_env env, struct store *store, ration_group *handle);
struct group *read_group(napi_env env, napi_value value);
void group_free(struct group *group);

/* actions.c. The first is false without memory. Either way, clear the action. */
bool read_action(napi_env env, napi_value given, const ration_group *group, ration_action *action);
void action_clear(const ration_action *action);

/* http.c. From [name, value, ...], for the caller to free; NULL without memory. */
ration_header *read_headers(napi_env env, napi_value fields, size_t *count);

/* queue.c. The first returns true if the operation is over already, or else a promise of that. */
napi_value queue_submit(napi_env env, struct group *group, const ration_action *action,
                        ration_error *error);
void queue_close(napi_env env, struct queue *queue);

#endif
