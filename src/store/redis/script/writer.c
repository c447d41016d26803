#include "store/redis/script/writer.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_KEY 3 /* after EVALSHA, the script and the count of keys */
#define COUNT_ROOM sizeof "18446744073709551615"
#define ERROR_ROOM 512

static void set(struct eval *eval, size_t index, const char *bytes, size_t len)
{
    eval->argv[index] = bytes;
    eval->argv_len[index] = len;
}

bool writer_start(struct writer *writer, const struct script *script, struct bounds bounds)
{
    size_t most = FIRST_KEY + bounds.keys + bounds.arguments;
    size_t reply_size = ERROR_ROOM + bounds.reply_bytes;
    struct eval *eval = malloc(sizeof *eval + most * (sizeof(char *) + sizeof(size_t)) +
                               reply_size + bounds.key_bytes + bounds.argument_bytes + COUNT_ROOM);
    if (eval == NULL)
        return false;
    *eval = (struct eval){.script = script, .reply_size = reply_size};
    eval->argv = (const char **)(eval + 1);
    eval->argv_len = (size_t *)(eval->argv + most);
    eval->reply = (char *)(eval->argv_len + most);

    char *keys = eval->reply + reply_size;
    *writer = (struct writer){.eval = eval,
                              .key = keys,
                              .argument = keys + bounds.key_bytes,
                              .end = keys + bounds.key_bytes,
                              .first_argument = FIRST_KEY + bounds.keys};
    return true;
}

struct eval *writer_finish(struct writer *writer)
{
    struct eval *eval = writer->eval;
    if (eval->script != NULL) {
        set(eval, 0, "EVALSHA", strlen("EVALSHA"));
        set(eval, 1, eval->script->sha1, strlen(eval->script->sha1));
        set(eval, 2, writer->end, (size_t)sprintf(writer->end, "%zu", writer->key_count));
        eval->argc = FIRST_KEY + writer->key_count;
    }
    for (size_t i = 0; i < writer->argument_count; i++) {
        size_t from = writer->first_argument + i;
        set(eval, eval->argc++, eval->argv[from], eval->argv_len[from]);
    }
    return eval;
}

uint16_t writer_end_key(struct writer *writer, size_t len)
{
    const struct eval *eval = writer->eval;
    for (size_t i = writer->shared_from; i < writer->key_count; i++)
        if (eval->argv_len[FIRST_KEY + i] == len &&
            memcmp(eval->argv[FIRST_KEY + i], writer->key, len) == 0)
            return (uint16_t)(i + 1);
    set(writer->eval, FIRST_KEY + writer->key_count++, writer->key, len);
    writer->key += len;
    return (uint16_t)writer->key_count;
}

void writer_end_argument(struct writer *writer)
{
    set(writer->eval, writer->first_argument + writer->argument_count++, writer->argument,
        (size_t)(writer->end - writer->argument));
    writer->argument = writer->end;
}

void writer_add_word(struct writer *writer, const char *word)
{
    writer->end = stpcpy(writer->end, word);
    writer_end_argument(writer);
}

void writer_put_byte(struct writer *writer, size_t byte)
{
    *writer->end++ = (char)byte;
}

void writer_put_short(struct writer *writer, uint16_t number)
{
    writer_put_byte(writer, number & 0xffU);
    writer_put_byte(writer, (size_t)number >> 8);
}

void writer_put_word(struct writer *writer, uint64_t word)
{
    word = htole64(word);
    writer->end = mempcpy(writer->end, &word, sizeof word);
}

void writer_put_number(struct writer *writer, int64_t number)
{
    union {
        double number;
        uint64_t word;
    } lua = {.number = (double)number};
    writer_put_word(writer, lua.word);
}

char *writer_put_link(struct writer *writer)
{
    writer->end += sizeof(uint16_t);
    return writer->end - sizeof(uint16_t);
}

void writer_link(const struct writer *writer, char *link)
{
    uint16_t place = htole16((uint16_t)(writer->end - writer->argument + 1));
    memcpy(link, &place, sizeof place);
}
