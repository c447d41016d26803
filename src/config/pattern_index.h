/* Files the patterns of `match`, so that a request need not try them all.
 *
 * A word is a run of letters and digits. A request can fit a pattern only if it has each of the
 * pattern's words that no * touches. So a pattern is filed under the rarest of those, and only the
 * patterns under a request's own words are tried, with those that have no word. */
#ifndef RATION_CONFIG_PATTERN_INDEX_H
#define RATION_CONFIG_PATTERN_INDEX_H

#include "base/hot.h"
#include "config/pattern.h"

struct filed_pattern {
    uint64_t word; /* its hash; a collision only costs a comparison */
    const struct pattern *pattern;
    const ration_policy *policy;
    struct filed_pattern *next;
    struct filed_pattern *next_by_host;
};

struct pattern_index {
    struct filed_pattern **shelves; /* lists, by the hash of a word */
    int shelf_bits;
    struct filed_pattern *wordless;
    struct filed_pattern *by_host; /* those filed under a word of their host, once more */
    size_t by_host_count;
};

ration_status pattern_index_build(struct pattern_index *index, ration_policy *const *policies,
                                  size_t count, struct owned *owned, ration_error *error);

struct word {
    struct span text;
    uint64_t hash;
};

/* Hosts and paths are in lower case by now. */
static inline bool is_in_word(char c)
{
    return (c >= 'a' && c <= 'z') || is_digit(c) || (uint8_t)c > 0x7f;
}

/* Cuts the next word off `*rest`. False if there is none. */
HOT bool next_word(struct span *rest, struct word *word)
{
    const char *c = rest->from;
    while (c < rest->to && !is_in_word(*c))
        c++;
    word->text.from = c;
    uint64_t hash = 0;
    for (; c < rest->to && is_in_word(*c); c++)
        hash = (hash + (uint8_t)*c) * UINT64_C(0x9e3779b97f4a7c15);
    word->hash = hash;
    word->text.to = rest->from = c;
    return !span_is_empty(word->text);
}

static inline size_t shelf_of(const struct pattern_index *index, uint64_t hash)
{
    return (size_t)(hash >> (64 - index->shelf_bits));
}

#endif
