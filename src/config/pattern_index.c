#include "config/pattern_index.h"

#include "config/policy.h"

/* As next_word(), for a word of `glob` that no star touches. */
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
        index->by_host_count++;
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
        pattern_count += policies[i]->match.count;
    index->shelf_bits = 6;
    while ((size_t)1 << index->shelf_bits < 4 * pattern_count)
        index->shelf_bits++;
    size_t shelf_count = (size_t)1 << index->shelf_bits;
    index->shelves = owned_zeroes(owned, shelf_count, sizeof(struct filed_pattern *));
    struct filed_pattern *all = owned_zeroes(owned, pattern_count, sizeof *all);
    uint32_t *uses = owned_zeroes(owned, shelf_count, sizeof *uses);
    if (index->shelves == NULL || all == NULL || uses == NULL)
        return fail_no_memory(error);

    struct filed_pattern *end = all;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < policies[i]->match.count; j++, end++) {
            *end = (struct filed_pattern){.pattern = &policies[i]->match.list[j],
                                          .policy = policies[i]};
            count_words(index, end->pattern->host, uses);
            count_words(index, end->pattern->path, uses);
        }
    }
    for (struct filed_pattern *filed = all; filed < end; filed++)
        file(index, filed, uses);
    owned_drop(uses);
    return RATION_OK;
}
