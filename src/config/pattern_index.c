#include "config/pattern_index.h"

#include "config/policy.h"

#include <stdlib.h>

struct filed_pattern {
    uint64_t word; /* its hash; a collision only costs a comparison */
    const struct pattern *pattern;
    const ration_policy *policy;
    struct filed_pattern *next;
    struct filed_pattern *next_by_host;
};

/* ---- Words ----------------------------------------------------------------------------------- */

struct word {
    struct span text;
    uint64_t hash;
};

/* Hosts and paths are in lower case by now. */
static bool is_in_word(char c)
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

static size_t shelf_of(const struct pattern_index *index, uint64_t hash)
{
    return (size_t)(hash >> (64 - index->shelf_bits));
}

/* ---- Filing ---------------------------------------------------------------------------------- */

/* The same for a word of `glob` that no star touches. */
static bool next_whole_word(struct span glob, struct span *rest, struct word *word)
{
    while (next_word(rest, word))
        if ((word->text.from == glob.from || word->text.from[-1] != '*') &&
            (word->text.to == glob.to || *word->text.to != '*'))
            return true;
    return false;
}

static void count_words(const struct pattern_index *index, struct span glob, uint32_t *uses)
{
    struct word word;
    for (struct span rest = glob; next_whole_word(glob, &rest, &word);)
        uses[shelf_of(index, word.hash)]++;
}

/* Whether `glob` has a word with fewer uses than `*fewest`. `*hash` then gets the rarest. */
static bool find_rarer_word(const struct pattern_index *index, struct span glob,
                            const uint32_t *uses, uint32_t *fewest, uint64_t *hash)
{
    uint32_t before = *fewest;
    struct word word;
    for (struct span rest = glob; next_whole_word(glob, &rest, &word);) {
        if (uses[shelf_of(index, word.hash)] < *fewest) {
            *fewest = uses[shelf_of(index, word.hash)];
            *hash = word.hash;
        }
    }
    return *fewest < before;
}

static void file(struct pattern_index *index, struct filed_pattern *filed, const uint32_t *uses)
{
    uint32_t fewest = UINT32_MAX;
    find_rarer_word(index, filed->pattern->path, uses, &fewest, &filed->word);
    if (find_rarer_word(index, filed->pattern->host, uses, &fewest, &filed->word)) {
        filed->next_by_host = index->by_host;
        index->by_host = filed;
    }
    struct filed_pattern **list =
        fewest < UINT32_MAX ? &index->shelves[shelf_of(index, filed->word)] : &index->wordless;
    filed->next = *list;
    *list = filed;
}

ration_status pattern_index_build(struct pattern_index *index, ration_policy *const *policies,
                                  size_t count, struct owned *owned, ration_error *error)
{
    size_t pattern_count = 0;
    for (size_t i = 0; i < count; i++)
        pattern_count += policies[i]->match_count;
    index->shelf_bits = 6;
    while ((size_t)1 << index->shelf_bits < 4 * pattern_count)
        index->shelf_bits++;
    size_t shelf_count = (size_t)1 << index->shelf_bits;
    index->shelves = owned_zeroes(owned, shelf_count, sizeof(struct filed_pattern *));
    struct filed_pattern *all = owned_zeroes(owned, pattern_count + 1, sizeof *all);
    uint32_t *uses = calloc(shelf_count, sizeof *uses);
    if (index->shelves == NULL || all == NULL || uses == NULL) {
        free(uses);
        return fail_no_memory(error);
    }

    struct filed_pattern *end = all;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < policies[i]->match_count; j++, end++) {
            *end = (struct filed_pattern){.pattern = &policies[i]->match[j], .policy = policies[i]};
            count_words(index, end->pattern->host, uses);
            count_words(index, end->pattern->path, uses);
        }
    }
    for (struct filed_pattern *filed = all; filed < end; filed++)
        file(index, filed, uses);
    free(uses);
    return RATION_OK;
}

/* ---- Finding --------------------------------------------------------------------------------- */

static void add_in_order(struct policy_set *set, const ration_policy *policy)
{
    size_t at = set->count;
    while (at > 0 && set->policies[at - 1]->index > policy->index)
        at--;
    if (at > 0 && set->policies[at - 1] == policy)
        return;
    if (set->count == RATION_MAX_REQUESTS) {
        set->overflowed = true;
        return;
    }
    for (size_t i = set->count++; i > at; i--)
        set->policies[i] = set->policies[i - 1];
    set->policies[at] = policy;
}

static void try_pattern(const struct filed_pattern *filed, const struct route *route,
                        struct policy_set *found)
{
    if (!pattern_may_fit(filed->pattern, route))
        return;
    for (size_t i = 0; i < filed->policy->skip_count; i++)
        if (pattern_surely_fits(&filed->policy->skip[i], route))
            return;
    add_in_order(found, filed->policy);
}

/* The words whose patterns have been tried. A path that repeats one a thousand times must not
 * cause a thousand comparisons with the whole path. */
#define MAX_TRIED_WORDS 64
struct tried_words {
    uint64_t hashes[MAX_TRIED_WORDS];
    size_t count;
};

static bool was_tried(const struct tried_words *tried, uint64_t hash)
{
    for (size_t i = 0; i < tried->count; i++)
        if (tried->hashes[i] == hash)
            return true;
    return false;
}

/* False if `text` has too many words that patterns are filed under. */
static bool try_words(const struct pattern_index *index, struct span text,
                      const struct route *route, struct tried_words *tried,
                      struct policy_set *found)
{
    for (struct word word; next_word(&text, &word);) {
        const struct filed_pattern *filed = index->shelves[shelf_of(index, word.hash)];
        while (filed != NULL && filed->word != word.hash)
            filed = filed->next;
        if (filed == NULL || was_tried(tried, word.hash))
            continue;
        if (tried->count == MAX_TRIED_WORDS)
            return false;
        tried->hashes[tried->count++] = word.hash;
        for (; filed != NULL; filed = filed->next)
            if (filed->word == word.hash)
                try_pattern(filed, route, found);
    }
    return true;
}

static void try_all(const struct filed_pattern *list, const struct route *route,
                    struct policy_set *found)
{
    for (; list != NULL; list = list->next)
        try_pattern(list, route, found);
}

void pattern_index_find(const struct pattern_index *index, const struct route *route,
                        struct policy_set *found)
{
    try_all(index->wordless, route, found);
    if (span_is_empty(route->host))
        for (const struct filed_pattern *filed = index->by_host; filed != NULL;
             filed = filed->next_by_host)
            try_pattern(filed, route, found);

    struct tried_words tried;
    tried.count = 0;
    if (try_words(index, route->path, route, &tried, found) &&
        (index->by_host == NULL || try_words(index, route->host, route, &tried, found)))
        return;
    for (size_t i = 0; i < (size_t)1 << index->shelf_bits; i++)
        try_all(index->shelves[i], route, found);
}
