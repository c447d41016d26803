/* One run of a script, or one SCAN: the command, and what came of it. */
#ifndef RATION_EVAL_H
#define RATION_EVAL_H

#include "base/error.h"
#include "os/clock.h"

#define CLUSTER_SLOTS 16384
#define NO_MEMORY ((ration_error){RATION_NO_MEMORY, "out of memory"})

struct script {
    const char *sha1;
    const char *source;
    size_t source_len;
};

/* The build joins each of these from the files in script/lua/. */
extern const struct script jobs_script, move_script, orders_script, scan_script, identify_script;

enum stage { EVAL_WAITING, EVAL_ROUTED, EVAL_SENT, EVAL_DONE };

struct eval {
    struct eval *next;           /* of those that are run together */
    const struct script *script; /* NULL for a SCAN */
    size_t argc, key_count;
    const char **argv;
    size_t *argv_len;
    char key_count_text[sizeof "18446744073709551615"];
    unsigned slot;  /* of its keys, in a Cluster */
    bool divisible; /* what it does could also be sent in evals with fewer keys */
    bool is_query;  /* it changes nothing, so it may run twice; and its reply may be long */

    /* How far its link has got with it. */
    enum stage stage;
    struct node *node;
    int redirects;
    bool sends_source; /* the server lacked the script */
    bool rerouted;     /* it has had its one second chance with another server */
    bool needs_pause;  /* before it is sent again */
    bool asking;       /* its slot is moving, and its keys are at `node` */

    char *reply, *unread;
    ration_error error; /* with the status RATION_OK if there is a reply */
    bool divide;        /* nothing ran, and those smaller evals may fare better */
    bool read_only;     /* a server has refused to write for it, but may still be read */
};

/* An eval starts zeroed, or with a script. One that finds no memory for a word has failed, and
 * ignores further words. This frees what it holds. */
void eval_end(struct eval *eval);

/* Keys and arguments can be added in any order. Returns the key's place in KEYS. */
uint16_t eval_add_key(struct eval *eval, const char *name, size_t len);
/* Adds an argument for the caller to write, and perhaps to shorten. NULL after a failure. */
char *eval_add_room(struct eval *eval, size_t len);
void eval_add_word(struct eval *eval, const char *word);
void eval_add_number(struct eval *eval, int64_t number);

/* Completes argv, for sending. */
void eval_seal(struct eval *eval);

/* Each of these ends an eval: with the server's string, or with a failure. */
void eval_answer(struct eval *eval, const char *text, size_t len);
void eval_fail(struct eval *eval, const ration_error *error);
/* Explains the server's error in the eval, and leaves it waiting if sending it again may help. */
void eval_refuse(struct eval *eval, const char *text);
/* Sleeps before an eval is sent again; false if the deadline would not leave time for that. */
bool eval_pause(int64_t deadline_us);

/* The next part of the reply, up to a ";". After the last, `unread` is NULL and this is "". */
char *eval_cut_record(struct eval *eval);

/* Writes bytes as replies have them: with a percent sign and two digits for a NUL, a space, a ";"
 * and a "%". Returns the end of the text, which is up to three times as long. */
char *eval_escape(char *text, const void *bytes, size_t len);
/* The reverse, in place. Returns the length. */
size_t eval_unescape(char *text);

/* Whether a server's error starts with this word. */
bool error_code_is(const char *text, const char *code);
ration_status fail_as_server_says(ration_error *error, const char *text);
ration_status fail_nonsense(ration_error *error, const char *text);

/* Deadlines are in real time, whatever clock the store has. */
static inline int64_t real_time_us(void)
{
    return system_time_us(CLOCK_MONOTONIC);
}

#endif
