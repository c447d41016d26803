#include "handlers.h"
#include "server/net/endpoint.h"

/* If `text` starts with `word` in any letter case, returns what follows it and any blanks. */
static const char *after_word(const char *text, const char *word)
{
    if (text == NULL || strncasecmp(text, word, strlen(word)) != 0)
        return NULL;
    text += strlen(word);
    return text + strspn(text, " \t");
}

/* The time taken depends on the guess alone, not on how much of it is right. */
static bool bears_token(const struct exchange *exchange, const char *token)
{
    const char *guess =
        or_empty(after_word(request_header(&exchange->request, "Authorization"), "Bearer "));
    size_t token_len = strlen(token);
    volatile unsigned char difference = strlen(guess) != token_len;
    for (size_t i = 0; guess[i] != '\0'; i++)
        difference |= (unsigned char)(guess[i] ^ token[i % token_len]);
    return difference == 0;
}

/* A page whose own name has been pointed at 127.0.0.1 still sends that name as the Host, and a
 * browser adds Origin to every POST. No page can reach a Unix socket. */
static bool is_local_program(const struct exchange *exchange)
{
    if (request_header(&exchange->request, "Origin") != NULL)
        return false;
    const char *host = request_header(&exchange->request, "Host");
    if (host == NULL || exchange->peer.is_unix)
        return true;
    const char *rest = after_word(host, "localhost");
    if (rest != NULL)
        return *rest == '\0' || *rest == ':';
    ration_address address;
    return ration_address_parse(host, strlen(host), &address, NULL) == RATION_OK &&
           address_is_loopback(address);
}

/* A page cannot send this type to another site without a preflight, which is never granted. */
static bool declares_json(const struct exchange *exchange)
{
    const char *rest = after_word(request_header(&exchange->request, "Content-Type"), JSON_TYPE);
    return rest != NULL && (*rest == '\0' || *rest == ';');
}

void guard_check(struct exchange *exchange)
{
    const char *token = exchange->loaded->settings->token;
    if (token != NULL && !bears_token(exchange, token)) {
        reply_error(exchange, 401,
                    "the token is missing or wrong; send the one from [server] as "
                    "\"Authorization: Bearer TOKEN\"");
        exchange->reply.field = "WWW-Authenticate: Bearer\r\n";
    } else if (token == NULL && !is_local_program(exchange)) {
        reply_error(exchange, 403,
                    "without a token, /v1 needs a Host of localhost or a loopback address, and no "
                    "Origin; set token in [server]");
    } else if (exchange->route->method == METHOD_POST && !declares_json(exchange)) {
        reply_error(exchange, 415, "send \"Content-Type: application/json\"");
    }
}
