/* What a URL says about reaching the servers. Nothing here changes once the store is open. */
#ifndef RATION_SETTINGS_H
#define RATION_SETTINGS_H

#include "store/redis/link/link.h"
#include "store/redis/link/socket.h"

struct credentials {
    const char *user;     /* NULL for the default user */
    const char *password; /* NULL for no AUTH */
};

struct settings {
    enum topology topology;
    /* The server, the Sentinels, or the nodes to learn the Cluster from. */
    struct endpoint seeds[1 + URL_MAX_OPTIONS];
    size_t seed_count;
    const char *primary_name; /* as the Sentinels know it */
    struct credentials credentials, sentinel_credentials;
    int64_t database;
    int64_t timeout_us, connect_timeout_us, idle_timeout_us;
    int64_t pool_size;
    struct ssl_ctx_st *tls;                   /* NULL without TLS; for tls_context_free() */
    const char *tls_name;                     /* NULL to expect each server's own host */
    char text[sizeof((struct url *)0)->text]; /* what the strings above point into */
};

/* Reads all options that concern connections, into zeroed settings. */
ration_status settings_read(struct url *url, struct settings *settings, ration_error *error);

#endif
