#include "config/listen.h"

#include "config/values.h"

#include <netdb.h>
#include <stdio.h>
#include <sys/un.h>

#define UNIX_PREFIX "unix:"
#define MAX_SOCKET_PATH_LEN (sizeof((struct sockaddr_un){0}).sun_path - 1)

/* The host of HOST:PORT, without brackets. Empty if the text has another form. */
static struct span host_of(const char *text)
{
    const char *colon = strrchr(text, ':');
    int64_t port;
    if (colon == NULL || !is_digit(colon[1]) || !is_number_within(colon + 1, 0, UINT16_MAX, &port))
        return span_of("");
    struct span host = {text, colon};
    ration_address address;
    if (span_len(host) > 2 && *text == '[' && colon[-1] == ']' &&
        address_read(text + 1, span_len(host) - 2, &address))
        return (struct span){text + 1, colon - 1};
    return span_is_name(host) ? host : span_of("");
}

static ration_status read_socket(struct value value, ration_config *config, ration_error *error)
{
    const char *path;
    value.text += strlen(UNIX_PREFIX);
    TRY(file_name_read(value, config, &path, error));
    if (strlen(path) > MAX_SOCKET_PATH_LEN)
        return fail(error, RATION_INVALID,
                    "the socket's path is %zu bytes long, and the most is %zu; put it under /run",
                    strlen(path), MAX_SOCKET_PATH_LEN);
    char listen[sizeof UNIX_PREFIX + MAX_SOCKET_PATH_LEN];
    snprintf(listen, sizeof listen, UNIX_PREFIX "%s", path);
    config->server.listen = owned_copy(&config->owned, listen);
    return config->server.listen != NULL ? RATION_OK : fail_no_memory(error);
}

ration_status listen_read(struct value value, ration_config *config, ration_error *error)
{
    const char *text = config->server.listen = value.text;
    if (!span_is_empty(host_of(text)))
        return RATION_OK;
    if (strlen(text) > strlen(UNIX_PREFIX) &&
        span_is(span_at(text, strlen(UNIX_PREFIX)), UNIX_PREFIX))
        return read_socket(value, config, error);
    return fail(error, RATION_INVALID,
                "\"%s\" is not HOST:PORT; write 127.0.0.1:8429, [::1]:8429 or unix:PATH",
                SHOWN(text));
}

ration_status listen_is_local(const char *listen, bool *local, ration_error *error)
{
    *local = strncmp(listen, UNIX_PREFIX "/", strlen(UNIX_PREFIX "/")) == 0;
    if (*local)
        return RATION_OK;
    struct span name = host_of(listen);
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)span_len(name), name.from);
    struct addrinfo *found;
    int failure = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure == 0) {
        failure = getnameinfo(found->ai_addr, found->ai_addrlen, host, sizeof host, NULL, 0,
                              NI_NUMERICHOST);
        freeaddrinfo(found);
    }
    if (failure != 0)
        return fail(error, RATION_INVALID, "cannot listen on \"%s\": %s", SHOWN(listen),
                    gai_strerror(failure));
    ration_address address;
    *local =
        address_read(host, strlen(host), &address) && networks_contain(loopback_networks, &address);
    return RATION_OK;
}
