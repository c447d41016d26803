/* One run of a script, or one SCAN: the command, and what came of it. A link carries it to a
 * server. */
#ifndef RATION_EVAL_H
#define RATION_EVAL_H

#include "base/error.h"
#include "os/clock.h"

struct script {
    const char *sha1;
    const char *source;
    size_t source_len;
};

struct eval {
    const struct script *script; /* NULL for a SCAN */
    size_t argc;
    const char **argv;
    size_t *argv_len;
    unsigned slot;  /* of its keys, in a Cluster */
    bool divisible; /* what it does could also be sent in evals with fewer keys */
    bool is_query;  /* it changes nothing, so it may run twice; and its reply may be long */

    ration_error error; /* with the status RATION_OK if there is a reply */
    bool divide;        /* nothing ran, and those smaller evals may fare better */
    bool read_only;     /* a server has refused to write for it, but may still be read */
    char *reply;
    size_t reply_size;
    char *long_reply; /* what `reply` points to, once it has outgrown the eval's own memory */
};

/* `eval` may be NULL. */
void eval_free(struct eval *eval);

/* Gives a query room for a reply of `size` bytes, or fails it. What it held is lost. */
bool eval_enlarge(struct eval *eval, size_t size);

/* Writes bytes as replies have them: with a percent sign and two digits for a NUL, a space, a ";"
 * and a "%". Returns the end of the text, which is up to three times as long. */
char *eval_escape(char *text, const void *bytes, size_t len);
/* The reverse, in place. Returns the length. */
size_t eval_unescape(char *text);

/* Ends an eval with the server's string. */
void eval_answer(struct eval *eval, const char *text, size_t len);

/* What a link does about an error from the server. None but the first has changed anything. */
enum remedy {
    REMEDY_NONE,
    REMEDY_RESEND, /* the command now holds the script's source */
    REMEDY_PAUSE,  /* its keys are on their way to another node */
};

/* Explains the server's error in the eval, where it stays if the remedy does not help. */
enum remedy eval_refuse(struct eval *eval, const char *text);

/* Sleeps before an eval is sent again; false if the deadline would not leave time for that. */
bool eval_pause(int64_t deadline_us);

/* Whether a server's error starts with this word. */
bool error_code_is(const char *text, const char *code);
ration_status fail_as_server_says(ration_error *error, const char *text);

static inline ration_status fail_nonsense(ration_error *error, const char *text, size_t len)
{
    return fail(error, RATION_UNAVAILABLE, "the reply makes no sense (%s); is this Redis?",
                SHOWN_BYTES(text, len));
}

/* Deadlines are in real time, whatever clock the store has. */
static inline int64_t real_time_us(void)
{
    return system_time_us(CLOCK_MONOTONIC);
}

#endif
