/* What all threads of the server share. */
#ifndef SERVER_CORE_SERVICE_H
#define SERVER_CORE_SERVICE_H

#include "failure.h"

extern struct service {
    ration_store *store;
    ration_tally *tally;
    int64_t max_connections;

    _Atomic int64_t connections;
    _Atomic int64_t waiters;
    _Atomic int64_t pending;       /* the other groups that the library's queues have */
    _Atomic int64_t store_threads; /* those of libuv's threads that may be waiting for the store */
    _Atomic int64_t connections_refused;
    _Atomic int64_t overloaded;
    _Atomic int64_t responses_read;   /* requests whose line was found in the access log */
    _Atomic int64_t responses_missed; /* and those that were forgotten first */
    _Atomic bool access_log_failed;
    _Atomic bool reload_failed;
} service;

/* The server's own time, for deadlines. Limits go by the store's clock. */
static inline int64_t monotonic_us(void)
{
    return (int64_t)(uv_hrtime() / 1000);
}

/* Adds one to the count, unless it has reached the limit. */
bool take_place(_Atomic int64_t *count, int64_t limit);

/* One reading of the policy file. A reload publishes a new one; a request keeps the one that it
 * began with, and the last holder frees it. */
struct loaded_config {
    _Atomic size_t holders;
    ration_config *config;
    const ration_server_settings *settings;
};

/* Makes `config` the current one, and takes it over unless this fails. */
ration_status loaded_config_publish(ration_config *config, ration_error *error);
/* Holds the current one in place of `held`. Here and in the next, that may be NULL. */
struct loaded_config *loaded_config_refresh(struct loaded_config *held);
void loaded_config_drop(struct loaded_config *held);

/* For a setting that may be missing. */
static inline const char *or_empty(const char *text)
{
    return text != NULL ? text : "";
}

#endif
