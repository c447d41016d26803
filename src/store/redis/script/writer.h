/* Building an eval in one allocation. Its keys and its arguments can be written in any order. */
#ifndef RATION_WRITER_H
#define RATION_WRITER_H

#include "store/redis/link/eval.h"

/* The most that an eval will hold. */
struct bounds {
    size_t keys, key_bytes;
    size_t arguments, argument_bytes;
    size_t reply_bytes;
};

struct writer {
    struct eval *eval;
    char *key;            /* where to write the next key */
    char *argument, *end; /* the argument that is being written */
    size_t key_count, argument_count;
    size_t first_argument; /* where they are in argv, until the keys are counted */
    size_t shared_from;    /* a key that is among those from here on is not added again */
};

/* False if there is no memory. */
bool writer_start(struct writer *writer, const struct script *script, struct bounds bounds);
/* The eval, which is for eval_free(). Without a script, its arguments are the whole command. */
struct eval *writer_finish(struct writer *writer);

/* Adds the `len` bytes at writer->key, and returns their place in KEYS. */
uint16_t writer_end_key(struct writer *writer, size_t len);
void writer_end_argument(struct writer *writer);
/* A whole argument. */
void writer_add_word(struct writer *writer, const char *word);

/* Parts of an argument, for Lua's struct.unpack(): "B", "<H", "c8", and "<d". */
void writer_put_byte(struct writer *writer, size_t byte);
void writer_put_short(struct writer *writer, uint16_t number);
void writer_put_word(struct writer *writer, uint64_t word);
void writer_put_number(struct writer *writer, int64_t number);

/* Leaves room for a "<H", in which writer_link() puts where the argument has then got to. */
char *writer_put_link(struct writer *writer);
void writer_link(const struct writer *writer, char *link);

#endif
