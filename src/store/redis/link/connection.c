#include "store/redis/link/connection.h"

#include "base/error.h"
#include "base/numbers.h"
#include "store/redis/link/eval.h"
#include "store/redis/link/tls.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Several times the slot map of a Cluster in which every slot is a range of its own. */
#define MAX_REPLY_SIZE (32 * 1024 * 1024)

void connection_close(struct connection *connection)
{
    socket_close(&connection->socket);
    tls_free(connection->tls);
    connection->tls = NULL;
    if (connection->reader != NULL)
        redisReaderFree(connection->reader);
    connection->reader = NULL;
    free(connection->queued);
    connection->queued = NULL;
    connection->queued_len = 0;
}

bool connection_is_fresh(const struct connection *connection, const struct settings *settings)
{
    /* A firewall drops an idle connection without a word, so age alone counts against it. */
    return connection->socket.fd >= 0 && connection->reader->pos == connection->reader->len &&
           real_time_us() - connection->used_at_us < settings->idle_timeout_us &&
           socket_is_quiet(&connection->socket);
}

ration_status connection_queue(struct connection *connection, size_t argc, const char **argv,
                               const size_t *argv_len, ration_error *error)
{
    char *command;
    long long len = redisFormatCommandArgv(&command, (int)argc, argv, argv_len);
    if (len < 0)
        return fail_no_memory(error);
    char *queued = realloc(connection->queued, connection->queued_len + (size_t)len);
    if (queued != NULL) {
        memcpy(queued + connection->queued_len, command, (size_t)len);
        connection->queued = queued;
        connection->queued_len += (size_t)len;
    }
    redisFreeCommand(command);
    return queued != NULL ? RATION_OK : fail_no_memory(error);
}

ration_status connection_send(struct connection *connection, int64_t deadline_us,
                              ration_error *error)
{
    const struct socket *socket = &connection->socket;
    size_t len = connection->queued_len;
    connection->queued_len = 0;
    connection->used_at_us = real_time_us();
    return connection->tls != NULL
               ? tls_send(connection->tls, socket, connection->queued, len, deadline_us, error)
               : socket_send(socket, connection->queued, len, deadline_us, error);
}

ration_status connection_receive(struct connection *connection, int64_t deadline_us,
                                 redisReply **reply, ration_error *error)
{
    const struct socket *socket = &connection->socket;
    redisReader *reader = connection->reader;
    for (size_t total = 0; total < MAX_REPLY_SIZE;) {
        void *parsed = NULL;
        if (redisReaderGetReply(reader, &parsed) != REDIS_OK)
            return fail_nonsense(error, reader->errstr, strlen(reader->errstr));
        *reply = parsed;
        if (parsed != NULL)
            return RATION_OK;
        char bytes[4096];
        size_t len;
        TRY(connection->tls != NULL
                ? tls_receive(connection->tls, socket, bytes, sizeof bytes, &len, deadline_us,
                              error)
                : socket_receive(socket, bytes, sizeof bytes, &len, deadline_us, error));
        if (redisReaderFeed(reader, bytes, len) != REDIS_OK)
            return fail_no_memory(error);
        total += len;
    }
    return fail(error, RATION_UNAVAILABLE, "the reply does not end; is this Redis?");
}

/* NULL after a failure. */
static redisReply *round_trip(struct connection *connection, const char **words,
                              int64_t deadline_us, ration_error *error)
{
    size_t count = 0;
    while (words[count] != NULL)
        count++;
    redisReply *reply = NULL;
    bool answered = connection_queue(connection, count, words, NULL, error) == RATION_OK &&
                    connection_send(connection, deadline_us, error) == RATION_OK &&
                    connection_receive(connection, deadline_us, &reply, error) == RATION_OK;
    return answered ? reply : NULL;
}

ration_status connection_ask(struct connection *connection, const char **words, int64_t deadline_us,
                             redisReply **reply, ration_error *error)
{
    *reply = round_trip(connection, words, deadline_us, error);
    if (*reply == NULL)
        return error->status;
    if ((*reply)->type != REDIS_REPLY_ERROR)
        return RATION_OK;
    fail_as_server_says(error, (*reply)->str);
    freeReplyObject(*reply);
    return error_mark(error, RATION_UNAVAILABLE);
}

const redisReply *reply_element(const redisReply *array, size_t index, int type)
{
    bool found = array != NULL && array->type == REDIS_REPLY_ARRAY && index < array->elements &&
                 array->element[index]->type == type;
    return found ? array->element[index] : NULL;
}

static ration_status log_in(struct connection *connection, struct credentials credentials,
                            int64_t deadline_us, ration_error *error)
{
    const char *with_user[] = {"AUTH", credentials.user, credentials.password, NULL};
    const char *without[] = {"AUTH", credentials.password, NULL};
    redisReply *reply =
        round_trip(connection, credentials.user != NULL ? with_user : without, deadline_us, error);
    if (reply == NULL)
        return error->status;
    /* The server's own words are left out: one that does not know AUTH quotes its arguments. */
    ration_status status = RATION_OK;
    if (reply->type == REDIS_REPLY_ERROR)
        status = fail(
            error, RATION_UNAVAILABLE, "the server refused the login: %s",
            error_code_is(reply->str, "WRONGPASS") ? "WRONGPASS; check the user and the password"
            : strstr(reply->str, "max number of clients") != NULL ? "it has too many clients"
                                                                  : "it may have no password set");
    freeReplyObject(reply);
    return status;
}

static ration_status select_database(struct connection *connection, int64_t database,
                                     int64_t deadline_us, ration_error *error)
{
    char number[sizeof "-9223372036854775808"];
    snprintf(number, sizeof number, "%" PRId64, database);
    redisReply *reply;
    TRY(connection_ask(connection, (const char *[]){"SELECT", number, NULL}, deadline_us, &reply,
                       error));
    freeReplyObject(reply);
    return RATION_OK;
}

static ration_status confirm_primary(struct connection *connection, int64_t deadline_us,
                                     ration_error *error)
{
    redisReply *reply;
    TRY(connection_ask(connection, (const char *[]){"ROLE", NULL}, deadline_us, &reply, error));
    const redisReply *role = reply_element(reply, 0, REDIS_REPLY_STRING);
    bool primary = role != NULL && strcmp(role->str, "master") == 0;
    freeReplyObject(reply);
    return primary ? RATION_OK
                   : fail(error, RATION_UNAVAILABLE,
                          "it is not a primary, though a Sentinel says so; a failover may be on");
}

ration_status connection_open(struct connection *connection, const struct settings *settings,
                              const struct endpoint *endpoint, bool to_sentinel,
                              int64_t deadline_us, ration_error *error)
{
    connection->used_at_us = real_time_us();
    deadline_us = least(deadline_us, connection->used_at_us + settings->connect_timeout_us);
    connection->reader = redisReaderCreate();
    if (connection->reader == NULL)
        return fail_no_memory(error);
    TRY(socket_connect(&connection->socket, endpoint, settings->timeout_us, deadline_us, error));
    if (settings->tls != NULL)
        TRY(tls_start(settings->tls,
                      settings->tls_name != NULL ? settings->tls_name : endpoint->host,
                      &connection->socket, deadline_us, &connection->tls, error));

    struct credentials credentials =
        to_sentinel ? settings->sentinel_credentials : settings->credentials;
    if (credentials.password != NULL)
        TRY(log_in(connection, credentials, deadline_us, error));
    if (to_sentinel)
        return RATION_OK;
    if (settings->database != 0)
        TRY(select_database(connection, settings->database, deadline_us, error));
    return settings->topology == TOPOLOGY_SENTINEL ? confirm_primary(connection, deadline_us, error)
                                                   : RATION_OK;
}
