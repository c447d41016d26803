#include "store/redis/link/settings.h"

#include "base/scan.h"
#include "store/redis/link/tls.h"

#include <stdio.h>
#include <sys/un.h>

/* The settings' copy of a part of the URL; NULL if that is missing or empty. */
static const char *kept(const struct settings *settings, const struct url *url, const char *part)
{
    return part != NULL && *part != '\0' ? settings->text + (part - url->text) : NULL;
}

static ration_status read_path(const struct url *url, struct settings *settings,
                               ration_error *error)
{
    size_t len = strlen(url->path);
    size_t size = sizeof((struct sockaddr_un *)NULL)->sun_path;
    if (url->host != NULL || url->port != NULL || len == 0 ||
        (*url->path != '/' && strpbrk(url->path, ":@") != NULL))
        return fail(error, RATION_INVALID,
                    "write the socket's path after three slashes: %s:///run/redis.sock",
                    url->scheme);
    if (len >= size)
        return fail(error, RATION_INVALID, "the socket's path is %zu bytes long; the most is %zu",
                    len, size - 1);
    memcpy(settings->seeds[settings->seed_count++].host, url->path, len);
    return RATION_OK;
}

/* HOST, HOST:PORT, or either with an IPv6 address in brackets. */
static bool read_node(const char *text, const char *default_port, struct endpoint *endpoint)
{
    bool bracketed = *text == '[';
    const char *host = text + bracketed;
    size_t len = strcspn(host, bracketed ? "]" : ":,");
    if (bracketed && host[len] != ']')
        return false;
    const char *rest = host + len + bracketed;
    return (*rest == '\0' || *rest == ':') &&
           endpoint_read(endpoint, host, len, *rest == ':' ? rest + 1 : default_port);
}

static ration_status read_hosts(struct url *url, struct settings *settings, ration_error *error)
{
    const char *default_port = settings->topology == TOPOLOGY_SENTINEL ? "26379" : "6379";
    if (url->host == NULL)
        return fail(error, RATION_INVALID, "it needs one host, as in %s://localhost", url->scheme);
    if (!endpoint_read(&settings->seeds[settings->seed_count++], url->host, strlen(url->host),
                       url->port != NULL ? url->port : default_port))
        return fail(error, RATION_INVALID,
                    "the host must be at most %d bytes long, and the port 1 to 65535",
                    HOST_SIZE - 1);
    if (settings->topology == TOPOLOGY_SINGLE && url_text(url, "node") != NULL)
        return fail(error, RATION_INVALID,
                    "it needs one host; several need %s+sentinel:// or %s+cluster://", url->scheme,
                    url->scheme);
    for (const char *node; (node = url_text(url, "node")) != NULL;)
        if (!read_node(node, default_port, &settings->seeds[settings->seed_count++]))
            return fail(error, RATION_INVALID,
                        "node=%s: write HOST:PORT or [IPV6]:PORT, and one node= for each",
                        SHOWN(node));
    return RATION_OK;
}

/* The name is an option, or the start of the path as in /NAME/DB. `*path` moves past it. */
static ration_status read_primary(struct url *url, const char **path, struct settings *settings,
                                  ration_error *error)
{
    settings->primary_name = kept(settings, url, url_text(url, "primary"));
    const char *name = *path + (**path == '/');
    size_t len = strcspn(name, "/");
    bool in_path = strspn(name, "0123456789") < len;
    if (in_path && settings->primary_name != NULL)
        return fail(error, RATION_INVALID,
                    "the primary is named twice, in the path and as primary=");
    if (in_path) {
        settings->primary_name = kept(settings, url, name);
        settings->text[name + len - url->text] = '\0';
        *path = name + len;
    }
    if (settings->primary_name == NULL)
        return fail(error, RATION_INVALID,
                    "add ?primary=NAME, with the name that the Sentinels monitor");
    return RATION_OK;
}

static ration_status read_database(struct url *url, const char *path, struct settings *settings,
                                   ration_error *error)
{
    const char *rest = path + (*path == '/');
    int64_t *database = &settings->database;
    bool in_path = scan_number(&rest, database);
    if (*rest != '\0' || *database > INT32_MAX)
        return fail(error, RATION_INVALID, "the path must be a database number, as in /0");
    if (in_path && url_text(url, "db") != NULL)
        return fail(error, RATION_INVALID, "the database is given twice, in the path and as db=");
    TRY(url_count(url, "db", 0, INT32_MAX, database, error));
    if (settings->topology == TOPOLOGY_CLUSTER && *database != 0)
        return fail(error, RATION_INVALID, "a Cluster has only database 0; use prefix= instead");
    return RATION_OK;
}

static ration_status read_credentials(struct url *url, struct settings *settings,
                                      ration_error *error)
{
    struct credentials *own = &settings->credentials;
    *own = (struct credentials){kept(settings, url, url->user), kept(settings, url, url->password)};
    /* Clients disagree on whether a lone word there is the user or the password. */
    if ((own->user != NULL && own->password == NULL) || url_text(url, "password") != NULL)
        return fail(error, RATION_INVALID, "write :PASSWORD@ or USER:PASSWORD@ before the host");
    if (settings->topology != TOPOLOGY_SENTINEL)
        return RATION_OK;
    own = &settings->sentinel_credentials;
    own->user = kept(settings, url, url_text(url, "sentinel_user"));
    own->password = kept(settings, url, url_text(url, "sentinel_password"));
    if (own->user != NULL && own->password == NULL)
        return fail(error, RATION_INVALID, "sentinel_user needs a sentinel_password");
    return RATION_OK;
}

static ration_status read_limits(struct url *url, struct settings *settings, ration_error *error)
{
    settings->timeout_us = DEFAULT_TIMEOUT_US;
    settings->connect_timeout_us = RATION_HOUR;
    settings->idle_timeout_us = 30 * RATION_SECOND;
    settings->pool_size = 16;
    TRY(url_duration(url, "timeout", RATION_MILLISECOND, RATION_HOUR, &settings->timeout_us,
                     error));
    TRY(url_duration(url, "connect_timeout", RATION_MILLISECOND, RATION_HOUR,
                     &settings->connect_timeout_us, error));
    TRY(url_duration(url, "idle_timeout", RATION_MILLISECOND, RATION_MAX_DURATION,
                     &settings->idle_timeout_us, error));
    return url_count(url, "pool", 1, 1024, &settings->pool_size, error);
}

static ration_status read_tls(struct url *url, struct settings *settings, ration_error *error)
{
    static const char *const words[] = {"false", "true", NULL};
    struct tls_options options = {.ca_path = url_text(url, "tls_ca"),
                                  .certificate_path = url_text(url, "tls_cert"),
                                  .key_path = url_text(url, "tls_key"),
                                  .verify = true};
    TRY(url_choice(url, "tls_verify", words, &options.verify, error));
    settings->tls_name = kept(settings, url, url_text(url, "tls_name"));
    if (options.key_path != NULL && options.certificate_path == NULL)
        return fail(error, RATION_INVALID, "tls_key needs a tls_cert");
    return RATION_TLS
               ? tls_context_create(&options, &settings->tls, error)
               : fail(error, RATION_INVALID,
                      "rediss needs TLS, and this library was built without it (RATION_TLS=OFF)");
}

static ration_status finish(const struct url *url, const struct settings *settings,
                            ration_error *error)
{
    static const char *const own_options[] = {
        [TOPOLOGY_SINGLE] = "db",
        [TOPOLOGY_SENTINEL] = "primary, node, sentinel_user, sentinel_password, db",
        [TOPOLOGY_CLUSTER] = "node",
    };
    for (size_t i = 0; i < url->option_count && settings->tls == NULL; i++)
        if (strncmp(url->options[i].name, "tls", strlen("tls")) == 0)
            return fail(error, RATION_INVALID,
                        "%s needs a scheme that starts with rediss or valkeys",
                        SHOWN(url->options[i].name));
    char known[256];
    snprintf(known, sizeof known,
             "%s, %sprefix, timeout, connect_timeout, idle_timeout, pool, refusal_cache",
             own_options[settings->topology],
             settings->tls != NULL ? "tls_ca, tls_cert, tls_key, tls_name, tls_verify, " : "");
    return url_finish(url, known, error);
}

ration_status settings_read(struct url *url, struct settings *settings, ration_error *error)
{
    memcpy(settings->text, url->text, sizeof url->text);
    settings->topology = url->traits & SCHEME_SENTINEL  ? TOPOLOGY_SENTINEL
                         : url->traits & SCHEME_CLUSTER ? TOPOLOGY_CLUSTER
                                                        : TOPOLOGY_SINGLE;
    bool by_path = url->traits & SCHEME_FILE_PATH;
    TRY(by_path ? read_path(url, settings, error) : read_hosts(url, settings, error));
    const char *path = by_path ? "" : url->path;
    if (settings->topology == TOPOLOGY_SENTINEL)
        TRY(read_primary(url, &path, settings, error));
    TRY(read_database(url, path, settings, error));
    TRY(read_credentials(url, settings, error));
    TRY(read_limits(url, settings, error));
    if (url->traits & SCHEME_TLS)
        TRY(read_tls(url, settings, error));
    return finish(url, settings, error);
}
