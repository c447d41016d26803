#include "guard.h"

#include "reply.h"
#include "server/net/endpoint.h"

#include <strings.h>

/* If `text` starts with `word` in any letter case, returns what follows it and any blanks. */
static const char *after_word(const char *text, const char *word)
{
    if (text == NULL || strncasecmp(text, word, strlen(word)) != 0)
        return NULL;
    text += strlen(word);
    return text + strspn(text, " \t");
}

/* The time taken depends on the guess alone, not on how much of it is right. */
static bool is_token(const char *guess, size_t guess_len, const char *token)
{
    size_t token_len = strlen(token);
    volatile unsigned char difference = guess_len != token_len;
    for (size_t i = 0; i < guess_len; i++)
        difference |= (unsigned char)(guess[i] ^ token[i % token_len]);
    return difference == 0;
}

static bool bears_token(const struct connection *connection, const char *token)
{
    const char *guess =
        after_word(connection_header(connection, MHD_HTTP_HEADER_AUTHORIZATION), "Bearer ");
    return guess != NULL && is_token(guess, trimmed_len(guess), token);
}

/* A page whose own name has been pointed at 127.0.0.1 still sends that name as the Host, and a
 * browser adds Origin to every POST. No page can reach a Unix socket. */
static bool is_local_program(const struct connection *connection)
{
    if (connection_header(connection, MHD_HTTP_HEADER_ORIGIN) != NULL)
        return false;
    const char *host = connection_header(connection, MHD_HTTP_HEADER_HOST);
    if (host == NULL || connection->is_unix)
        return true;
    const char *rest = after_word(host, "localhost");
    if (rest != NULL)
        return *rest == '\0' || *rest == ':';
    ration_address address;
    return ration_address_parse(host, trimmed_len(host), &address, NULL) == RATION_OK &&
           address_is_loopback(&address);
}

/* A page cannot send this type to another site without a preflight, which is never granted. */
static bool declares_json(const struct connection *connection)
{
    const char *rest =
        after_word(connection_header(connection, MHD_HTTP_HEADER_CONTENT_TYPE), "application/json");
    return rest != NULL && (*rest == '\0' || *rest == ';');
}

bool guard_admits(const struct connection *connection, struct reply *reply)
{
    const char *token = connection->loaded->settings->token;
    if (token != NULL && !bears_token(connection, token)) {
        *reply = reply_error(MHD_HTTP_UNAUTHORIZED, "unauthorized",
                             "the token is missing or wrong; send the one from [server] as "
                             "\"Authorization: Bearer TOKEN\"");
        reply_add_header(reply, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
        return false;
    }
    if (token == NULL && !is_local_program(connection)) {
        *reply = reply_error(MHD_HTTP_FORBIDDEN, "forbidden",
                             "without a token, /v1 needs a Host of localhost or a loopback "
                             "address, and no Origin; set token in [server]");
        return false;
    }
    if (connection->route->method == METHOD_POST && !declares_json(connection)) {
        *reply = reply_error(MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, "unsupported_media_type",
                             "send \"Content-Type: application/json\"");
        return false;
    }
    return true;
}
