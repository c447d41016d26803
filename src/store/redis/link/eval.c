#include "store/redis/link/eval.h"

#include "base/page.h"

#include <stdio.h>
#include <stdlib.h>
#include <uriparser/Uri.h>

#define PAUSE_US (2 * RATION_MILLISECOND)
#define NUMBER_SIZE sizeof "18446744073709551615"

void eval_end(struct eval *eval)
{
    free(eval->keys.bytes);
    free(eval->arguments.bytes);
    free(eval->reply);
}

void eval_free_list(struct eval *evals)
{
    for (struct eval *next; evals != NULL; evals = next) {
        next = evals->next;
        eval_end(evals);
        free(evals);
    }
}

static void append(struct words *words, const void *bytes, size_t len)
{
    if (words->len + len > words->size) {
        size_t size = 2 * words->size + len + 256;
        char *larger = realloc(words->bytes, size);
        words->failed |= larger == NULL;
        if (larger == NULL)
            return;
        words->bytes = larger;
        words->size = size;
    }
    if (len > 0)
        memcpy(words->bytes + words->len, bytes, len);
    words->len += len;
}

/* Appends the line that gives the length of a string or a command. */
static void announce(struct words *words, char type, size_t len)
{
    struct page line = PAGE_OF_SIZE(NUMBER_SIZE + 3);
    page_put_char(&line, type);
    page_put_number(&line, (int64_t)len);
    page_put(&line, "\r\n");
    append(words, line.text, line.len);
}

void words_add(struct words *words, const void *bytes, size_t len)
{
    announce(words, '$', len);
    append(words, bytes, len);
    append(words, "\r\n", 2);
    words->count++;
}

static void add_number(struct words *words, int64_t number)
{
    struct page digits = PAGE_OF_SIZE(NUMBER_SIZE);
    page_put_number(&digits, number);
    words_add(words, digits.text, digits.len);
}

void eval_add_word(struct eval *eval, const char *word)
{
    words_add(&eval->arguments, word, strlen(word));
}

void eval_add_number(struct eval *eval, int64_t number)
{
    add_number(&eval->arguments, number);
}

void eval_write(const struct eval *eval, struct words *command)
{
    const struct script *script = eval->script;
    announce(command, '*', (script != NULL ? 3 : 0) + eval->keys.count + eval->arguments.count);
    if (script != NULL) {
        const char *name = eval->sends_source ? "EVAL" : "EVALSHA";
        const char *text = eval->sends_source ? script->source : script->sha1;
        words_add(command, name, strlen(name));
        words_add(command, text, strlen(text));
        add_number(command, (int64_t)eval->keys.count);
    }
    append(command, eval->keys.bytes, eval->keys.len);
    append(command, eval->arguments.bytes, eval->arguments.len);
    command->count += eval->keys.count + eval->arguments.count;
    command->failed |= eval->keys.failed || eval->arguments.failed;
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
