#include "store/redis/link/eval.h"

#include <stdio.h>
#include <stdlib.h>
#include <uriparser/Uri.h>

#define PAUSE_US (2 * RATION_MILLISECOND)
#define LONGEST_REPLY ((size_t)64 * 1024 * 1024)

void eval_free(struct eval *eval)
{
    if (eval != NULL)
        free(eval->long_reply);
    free(eval);
}

bool eval_enlarge(struct eval *eval, size_t size)
{
    char *reply = size <= LONGEST_REPLY ? malloc(size) : NULL;
    if (reply == NULL) {
        (void)fail_no_memory(&eval->error);
        return false;
    }
    free(eval->long_reply);
    eval->reply = eval->long_reply = reply;
    eval->reply_size = size;
    return true;
}

char *eval_escape(char *text, const void *bytes, size_t len)
{
    for (const char *byte = bytes; len-- > 0; byte++) {
        if (strchr(" ;%", *byte) != NULL)
            text += sprintf(text, "%%%02X", *byte);
        else
            *text++ = *byte;
    }
    *text = '\0';
    return text;
}

size_t eval_unescape(char *text)
{
    return (size_t)(uriUnescapeInPlaceExA(text, URI_FALSE, URI_BR_DONT_TOUCH) - text);
}

bool error_code_is(const char *text, const char *code)
{
    /* Some services and proxies put a general code before the particular one. */
    if (strncmp(text, "ERR ", strlen("ERR ")) == 0)
        text += strlen("ERR ");
    size_t len = strcspn(text, " ");
    return len == strlen(code) && memcmp(text, code, len) == 0;
}

ration_status fail_as_server_says(ration_error *error, const char *text)
{
    static const char no_password[] = "; give the password in the store's URL";
    static const struct {
        const char *code;
        ration_status status;
        const char *advice;
    } known[] = {
        {"OOM", RATION_FULL, "; raise its maxmemory"},
        {"NOAUTH", RATION_UNAVAILABLE, no_password},
        {"READONLY", RATION_UNAVAILABLE, "; connect to the primary, or use redis+sentinel://"},
        {"MOVED", RATION_UNAVAILABLE, "; a node of a Cluster needs redis+cluster://"},
        {"CROSSSLOT", RATION_INVALID,
         "; give the keys of one request the same hash tag, as in {shop}alice and {shop}all"},
    };
    ration_status status = RATION_UNAVAILABLE;
    /* Before a login, a long command is a "Protocol error: unauthenticated multibulk length". */
    const char *advice = strstr(text, "unauthenticated") != NULL ? no_password : "";
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (error_code_is(text, known[i].code)) {
            status = known[i].status;
            advice = known[i].advice;
        }
    }
    /* Where in the script it happened is of no use to the caller. */
    const char *place = strstr(text, " script: ");
    size_t len = place != NULL ? (size_t)(place - text) : strlen(text);
    return fail(error, status, "the server says \"%s\"%s", SHOWN_BYTES(text, len), advice);
}

void eval_answer(struct eval *eval, const char *text, size_t len)
{
    if (len >= eval->reply_size && eval->is_query && !eval_enlarge(eval, len + 1))
        return;
    if (len >= eval->reply_size || memchr(text, '\0', len) != NULL) {
        fail_nonsense(&eval->error, text, len);
        return;
    }
    memmove(eval->reply, text, len);
    eval->reply[len] = '\0';
    eval->error.status = RATION_OK;
}

enum remedy eval_refuse(struct eval *eval, const char *text)
{
    fail_as_server_says(&eval->error, text);
    if (error_code_is(text, "NOSCRIPT") && eval->script != NULL &&
        eval->argv[1] != eval->script->source) {
        eval->argv[0] = "EVAL";
        eval->argv_len[0] = strlen("EVAL");
        eval->argv[1] = eval->script->source;
        eval->argv_len[1] = eval->script->source_len;
        return REMEDY_RESEND;
    }
    eval->read_only |= error_code_is(text, "READONLY") || error_code_is(text, "NOREPLICAS") ||
                       error_code_is(text, "MISCONF");
    bool moving = error_code_is(text, "TRYAGAIN");
    eval->divide = eval->divisible && (moving || error_code_is(text, "CROSSSLOT"));
    return moving && !eval->divide ? REMEDY_PAUSE : REMEDY_NONE;
}

bool eval_pause(int64_t deadline_us)
{
    static const struct clock_source real_clock;
    /* The margin lets the caller hear the server's reason, and not a timeout of unknown outcome. */
    if (deadline_us - real_time_us() < 10 * PAUSE_US)
        return false;
    clock_sleep(&real_clock, PAUSE_US);
    return true;
}
