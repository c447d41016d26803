#include "store/redis/link/eval.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <uriparser/Uri.h>

#define PAUSE_US (2 * RATION_MILLISECOND)

/* Before the keys stand EVALSHA, the script and the count of keys. Those three are not for free().
 */
static size_t first_key(const struct eval *eval)
{
    return eval->script != NULL ? 3 : 0;
}

void eval_end(struct eval *eval)
{
    for (size_t i = first_key(eval); i < eval->argc; i++)
        free((char *)eval->argv[i]);
    free(eval->argv);
    free(eval->argv_len);
    free(eval->reply);
}

/* Makes room in argv for 16 more words, if it is full. */
static bool grow(struct eval *eval)
{
    if (eval->argc % 16 != 0)
        return true;
    const char **argv = realloc(eval->argv, (eval->argc + 16) * sizeof *argv);
    size_t *argv_len = realloc(eval->argv_len, (eval->argc + 16) * sizeof *argv_len);
    eval->argv = argv != NULL ? argv : eval->argv;
    eval->argv_len = argv_len != NULL ? argv_len : eval->argv_len;
    eval->argc = eval->argc > 0 ? eval->argc : first_key(eval);
    return argv != NULL && argv_len != NULL;
}

static void set_word(struct eval *eval, size_t index, const char *bytes, size_t len)
{
    eval->argv[index] = bytes;
    eval->argv_len[index] = len;
}

char *eval_add_room(struct eval *eval, size_t len)
{
    char *room = eval->stage != EVAL_DONE && grow(eval) ? malloc(len + 1) : NULL;
    if (room != NULL)
        set_word(eval, eval->argc++, room, len);
    else
        eval_fail(eval, &NO_MEMORY);
    return room;
}

uint16_t eval_add_key(struct eval *eval, const char *name, size_t len)
{
    /* A job names a key's hash and its bare name in turn, so a repeat is among the last two. */
    size_t end = first_key(eval) + eval->key_count;
    for (size_t back = 1; back <= 2 && back <= eval->key_count; back++)
        if (eval->argv_len[end - back] == len && memcmp(eval->argv[end - back], name, len) == 0)
            return (uint16_t)(eval->key_count + 1 - back);
    char *room = eval_add_room(eval, len);
    if (room == NULL)
        return 0;
    size_t arguments = eval->argc - 1 - end;
    memmove(&eval->argv[end + 1], &eval->argv[end], arguments * sizeof *eval->argv);
    memmove(&eval->argv_len[end + 1], &eval->argv_len[end], arguments * sizeof *eval->argv_len);
    set_word(eval, end, memcpy(room, name, len), len);
    return (uint16_t)++eval->key_count;
}

void eval_add_word(struct eval *eval, const char *word)
{
    char *room = eval_add_room(eval, strlen(word));
    if (room != NULL)
        stpcpy(room, word);
}

void eval_add_number(struct eval *eval, int64_t number)
{
    char text[sizeof "-9223372036854775808"];
    sprintf(text, "%" PRId64, number);
    eval_add_word(eval, text);
}

void eval_seal(struct eval *eval)
{
    const struct script *script = eval->script;
    if (script == NULL)
        return;
    if (eval->sends_source) {
        set_word(eval, 0, "EVAL", strlen("EVAL"));
        set_word(eval, 1, script->source, script->source_len);
    } else {
        set_word(eval, 0, "EVALSHA", strlen("EVALSHA"));
        set_word(eval, 1, script->sha1, strlen(script->sha1));
    }
    set_word(eval, 2, eval->key_count_text,
             (size_t)sprintf(eval->key_count_text, "%zu", eval->key_count));
}

void eval_answer(struct eval *eval, const char *text, size_t len)
{
    eval->stage = EVAL_DONE;
    eval->error.status = RATION_OK;
    eval->unread = eval->reply = strndup(text, len);
    if (eval->reply == NULL)
        (void)fail_no_memory(&eval->error);
    else if (strlen(eval->reply) < len)
        fail_nonsense(&eval->error, "it holds a NUL");
}

void eval_fail(struct eval *eval, const ration_error *error)
{
    eval->stage = EVAL_DONE;
    eval->error = *error;
}

void eval_refuse(struct eval *eval, const char *text)
{
    fail_as_server_says(&eval->error, text);
    bool needs_source = error_code_is(text, "NOSCRIPT") && !eval->sends_source;
    bool moving = error_code_is(text, "TRYAGAIN");
    eval->sends_source |= needs_source;
    eval->read_only |= error_code_is(text, "READONLY") || error_code_is(text, "NOREPLICAS") ||
                       error_code_is(text, "MISCONF");
    eval->divide = eval->divisible && (moving || error_code_is(text, "CROSSSLOT"));
    eval->needs_pause = moving && !eval->divide;
    eval->asking &= needs_source;
    eval->stage = needs_source || eval->needs_pause ? EVAL_WAITING : EVAL_DONE;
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

char *eval_cut_record(struct eval *eval)
{
    return eval->unread != NULL ? strsep(&eval->unread, ";") : strchr(eval->reply, '\0');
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
    ration_status status = RATION_UNAVAILABLE;
    const char *advice = "";
    if (error_code_is(text, "OOM")) {
        status = RATION_FULL;
        advice = "; raise its maxmemory";
    } else if (error_code_is(text, "CROSSSLOT")) {
        status = RATION_INVALID;
        advice =
            "; give the keys of one request the same hash tag, as in {shop}alice and {shop}all";
    } else if (error_code_is(text, "READONLY")) {
        advice = "; connect to the primary, or use redis+sentinel://";
    } else if (error_code_is(text, "MOVED")) {
        advice = "; a node of a Cluster needs redis+cluster://";
    } else if (error_code_is(text, "NOAUTH") || strstr(text, "unauthenticated") != NULL) {
        /* Before a login, a long command is a "Protocol error: unauthenticated multibulk length".
         */
        advice = "; give the password in the store's URL";
    }
    /* Where in the script it happened is of no use to the caller. */
    const char *place = strstr(text, " script: ");
    size_t len = place != NULL ? (size_t)(place - text) : strlen(text);
    return fail(error, status, "the server says \"%s\"%s", SHOWN_BYTES(text, len), advice);
}

ration_status fail_nonsense(ration_error *error, const char *text)
{
    return fail(error, RATION_UNAVAILABLE, "the reply makes no sense (%s); is this Redis?",
                SHOWN(text));
}
