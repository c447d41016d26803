#include "store/redis/link/connection.h"

#include "store/redis/link/tls.h"

#include <stdio.h>
#include <stdlib.h>

/* Several times the slot map of a Cluster in which every slot is a range of its own. */
#define MAX_REPLY_SIZE (32 * 1024 * 1024)

void connection_close(struct connection *connection)
{
    socket_close(&connection->socket);
    if (RATION_TLS)
        tls_end(&connection->socket);
    if (connection->reader != NULL)
        redisReaderFree(connection->reader);
    connection->reader = NULL;
    free(connection->queued.bytes);
    connection->queued = (struct words){0};
}

bool connection_is_fresh(const struct connection *connection, const struct settings *settings)
{
    /* A firewall drops an idle connection without a word, so age alone counts against it. */
    return connection->socket.fd >= 0 && connection->reader->pos == connection->reader->len &&
           real_time_us() - connection->used_at_us < settings->idle_timeout_us &&
           socket_is_quiet(&connection->socket);
}

void connection_send(struct connection *connection)
{
    struct socket *socket = &connection->socket;
    struct words *queued = &connection->queued;
    if (queued->failed)
        (void)fail_no_memory(&socket->error);
    if (socket->error.status != RATION_OK)
        return;
    connection->used_at_us = real_time_us();
    if (RATION_TLS && socket->tls != NULL)
        tls_send(socket, queued->bytes, queued->len);
    else
        socket_send(socket, queued->bytes, queued->len);
    queued->len = 0;
}

/* Gives the reader more bytes, and adds their number to `*total`. */
static ration_status feed(struct connection *connection, size_t *total)
{
    struct socket *socket = &connection->socket;
    if (*total >= MAX_REPLY_SIZE)
        return fail(&socket->error, RATION_UNAVAILABLE, "the reply does not end; is this Redis?");
    char bytes[4096];
    size_t len;
    TRY(RATION_TLS && socket->tls != NULL ? tls_receive(socket, bytes, sizeof bytes, &len)
                                          : socket_receive(socket, bytes, sizeof bytes, &len));
    *total += len;
    return redisReaderFeed(connection->reader, bytes, len) == REDIS_OK
               ? RATION_OK
               : fail_no_memory(&socket->error);
}

redisReply *connection_receive(struct connection *connection)
{
    void *reply = NULL;
    for (size_t total = 0; reply == NULL && connection->socket.error.status == RATION_OK;) {
        if (redisReaderGetReply(connection->reader, &reply) != REDIS_OK)
            fail_nonsense(&connection->socket.error, connection->reader->errstr);
        else if (reply == NULL)
            feed(connection, &total);
    }
    return reply;
}

/* The server's own words are left out: one that does not know AUTH quotes its arguments. */
static const char *login_failure(const char *text)
{
    if (error_code_is(text, "WRONGPASS"))
        return "WRONGPASS; check the user and the password";
    return strstr(text, "max number of clients") != NULL ? "it has too many clients"
                                                         : "it may have no password set";
}

redisReply *connection_ask(struct connection *connection, const char **words)
{
    struct eval command = {0};
    for (const char **word = words; *word != NULL; word++)
        eval_add_word(&command, *word);
    eval_write(&command, &connection->queued);
    eval_end(&command);
    connection_send(connection);
    redisReply *reply = connection_receive(connection);
    if (reply == NULL || reply->type != REDIS_REPLY_ERROR)
        return reply;
    ration_error *error = &connection->socket.error;
    if (strcmp(words[0], "AUTH") == 0)
        error_write(error, "the server refused the login: %s", login_failure(reply->str));
    else
        fail_as_server_says(error, reply->str);
    error->status = RATION_UNAVAILABLE;
    freeReplyObject(reply);
    return NULL;
}

const redisReply *reply_element(const redisReply *array, size_t index, int type)
{
    bool found = array != NULL && array->type == REDIS_REPLY_ARRAY && index < array->elements &&
                 array->element[index]->type == type;
    return found ? array->element[index] : NULL;
}

static void confirm_primary(struct connection *connection)
{
    redisReply *reply = connection_ask(connection, (const char *[]){"ROLE", NULL});
    const redisReply *role = reply_element(reply, 0, REDIS_REPLY_STRING);
    if (reply != NULL && (role == NULL || strcmp(role->str, "master") != 0))
        (void)fail(&connection->socket.error, RATION_UNAVAILABLE,
                   "it is not a primary, though a Sentinel says so; a failover may be on");
    freeReplyObject(reply);
}

ration_status connection_open(struct connection *connection, const struct settings *settings,
                              const struct endpoint *endpoint, bool to_sentinel)
{
    struct socket *socket = &connection->socket;
    connection->used_at_us = real_time_us();
    connection->reader = redisReaderCreate();
    if (connection->reader == NULL)
        return fail_no_memory(&socket->error);
    socket->patience_us = settings->timeout_us / 2;
    TRY(socket_connect(socket, endpoint));
    if (RATION_TLS && settings->tls != NULL)
        TRY(tls_start(socket, settings->tls,
                      settings->tls_name != NULL ? settings->tls_name : endpoint->host));

    struct credentials own = to_sentinel ? settings->sentinel_credentials : settings->credentials;
    const char *with_user[] = {"AUTH", own.user, own.password, NULL};
    const char *without[] = {"AUTH", own.password, NULL};
    if (own.password != NULL)
        freeReplyObject(connection_ask(connection, own.user != NULL ? with_user : without));
    char database[sizeof "-2147483648"];
    sprintf(database, "%d", (int)settings->database);
    if (!to_sentinel && settings->database != 0)
        freeReplyObject(connection_ask(connection, (const char *[]){"SELECT", database, NULL}));
    if (!to_sentinel && settings->topology == TOPOLOGY_SENTINEL)
        confirm_primary(connection);
    return socket->error.status;
}
