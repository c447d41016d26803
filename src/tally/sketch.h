/* The keys that were seen most in the last five minutes, in fixed memory and without a lock.
 *
 * A new key displaces the rarest of the five in its set, so a flood of keys hides no persistent
 * one. Writers that race, or are killed, can lose a few counts and tear a label. Readers skip a
 * torn label, and the key's later writers mend it. */
#ifndef RATION_TALLY_SKETCH_H
#define RATION_TALLY_SKETCH_H

#include "base/hot.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SKETCH_MINUTES 5 /* this one included */
#define SKETCH_SETS 1024
#define SKETCH_WAYS 5
#define LABEL_TEXT_SIZE 236

/* A policy's name and then a key, whose end is "..." if it was too long. */
struct label {
    uint16_t key_len;
    uint8_t name_len;
    uint8_t is_shadow;
    char text[LABEL_TEXT_SIZE];
};
#define LABEL_WORDS (sizeof(struct label) / sizeof(uint64_t))

struct sketch_note {
    _Atomic int64_t mark;   /* the caller's; 0 for a new key */
    _Atomic uint64_t check; /* a hash of the tag and the label */
    _Atomic uint64_t label[LABEL_WORDS];
};

struct sketch_set {
    alignas(64) _Atomic uint32_t minute; /* up to which the counts have been aged */
    _Atomic uint32_t tags[SKETCH_WAYS];
    _Atomic uint32_t counts[SKETCH_WAYS][SKETCH_MINUTES]; /* rings, by minute */
};

/* All zeroes is an empty one. */
struct sketch {
    struct sketch_set sets[SKETCH_SETS];
    struct sketch_note notes[SKETCH_SETS][SKETCH_WAYS];
};

struct sighting {
    uint64_t hash; /* of the rest */
    const char *name;
    const void *key;
    size_t key_len;
    bool is_shadow;
};

struct sketch_row {
    struct label label;
    uint64_t count;
};

HOT uint64_t hash_fold(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 32;
}

/* No limit depends on this hash: a collision only merges two rows. */
HOT uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t len)
{
    const unsigned char *at = bytes;
    uint64_t word;
    if (len < sizeof word) {
        for (word = 1; len > 0; len--)
            word = word << 8 | *at++;
        return hash_fold(hash, word);
    }
    for (size_t done = 0; done + sizeof word < len; done += sizeof word) {
        memcpy(&word, at + done, sizeof word);
        hash = hash_fold(hash, word);
    }
    memcpy(&word, at + len - sizeof word, sizeof word);
    return hash_fold(hash + len, word);
}

HOT void sketch_prefetch(struct sketch *sketch, uint64_t hash)
{
    __builtin_prefetch(&sketch->sets[hash % SKETCH_SETS].tags, 1);
    __builtin_prefetch(&sketch->sets[hash % SKETCH_SETS].counts[SKETCH_WAYS - 1], 1);
}

struct sketch_note *sketch_add(struct sketch *sketch, const struct sighting *sighting,
                               uint32_t minute);

/* Writes up to `room` rows, the most frequent first, and returns how many. */
size_t sketch_list(struct sketch *sketch, uint32_t minute, struct sketch_row *rows, size_t room);

#endif
