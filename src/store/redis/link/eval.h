/* One run of a script, or one SCAN: the command, and what came of it. */
#ifndef RATION_EVAL_H
#define RATION_EVAL_H

#include "base/error.h"
#include "os/clock.h"

#define CLUSTER_SLOTS 16384
#define NO_MEMORY ((ration_error){RATION_NO_MEMORY, "out of memory"})

struct script {
    const char *sha1, *source;
};

/* The build joins each of these from the files in script/lua/. */
extern const struct script jobs_script, move_script, orders_script, scan_script, identify_script;

/* Strings one after another, as Redis's protocol has them. */
struct words {
    char *bytes; /* for free() */
    size_t len, size;
    size_t count;
    bool failed; /* for lack of memory, some are missing */
};

enum stage { EVAL_WAITING, EVAL_ROUTED, EVAL_SENT, EVAL_DONE };

struct eval {
    struct eval *next;           /* of those that are run together */
    const struct script *script; /* NULL for a SCAN */
    struct words keys, arguments;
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

/* An eval starts zeroed, or with a script. This frees what it holds. */
void eval_end(struct eval *eval);
/* The same for a list of evals from malloc(), and frees those too. */
void eval_free_list(struct eval *evals);

void words_add(struct words *words, const void *bytes, size_t len);
/* Each adds an argument. */
void eval_add_word(struct eval *eval, const char *word);
void eval_add_number(struct eval *eval, int64_t number); /* not negative */
/* Appends the whole command. */
void eval_write(const struct eval *eval, struct words *command);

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
