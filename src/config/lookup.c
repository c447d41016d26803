#include "config/lookup.h"

#include "base/error.h"
#include "os/random.h"

#include <stdlib.h>

#define FIRST_CAPACITY 16

static struct digest hash(const struct lookup *lookup, uint64_t kind, struct span key)
{
    const uint64_t secret[2] = {lookup->secret[0], lookup->secret[1] ^ kind};
    return siphash(secret, key.from, span_len(key));
}

/* The key's entry, or the free one where it belongs. */
static struct lookup_entry *place_of(const struct lookup *lookup, struct digest key)
{
    for (size_t i = key.word[0];; i++) {
        struct lookup_entry *entry = &lookup->entries[i & (lookup->capacity - 1)];
        if (entry->line == 0 || memcmp(&entry->key, &key, sizeof key) == 0)
            return entry;
    }
}

const struct lookup_entry *lookup_find(const struct lookup *lookup, uint64_t kind, struct span key)
{
    if (lookup->count == 0)
        return NULL;
    const struct lookup_entry *entry = place_of(lookup, hash(lookup, kind, key));
    return entry->line != 0 ? entry : NULL;
}

static ration_status grow(struct lookup *lookup, ration_error *error)
{
    if (lookup->capacity == 0)
        TRY(random_draw(lookup->secret, error));
    struct lookup larger = *lookup;
    larger.capacity = lookup->capacity > 0 ? 2 * lookup->capacity : FIRST_CAPACITY;
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (larger.entries == NULL)
        return fail_no_memory(error);
    for (size_t i = 0; i < lookup->capacity; i++)
        if (lookup->entries[i].line != 0)
            *place_of(&larger, lookup->entries[i].key) = lookup->entries[i];
    free(lookup->entries);
    *lookup = larger;
    return RATION_OK;
}

ration_status lookup_add(struct lookup *lookup, uint64_t kind, struct span key, uint32_t value,
                         int line, const struct lookup_entry **entry, ration_error *error)
{
    if (lookup->count >= lookup->capacity / 4 * 3)
        TRY(grow(lookup, error));
    struct digest digest = hash(lookup, kind, key);
    struct lookup_entry *place = place_of(lookup, digest);
    if (place->line == 0) {
        *place = (struct lookup_entry){digest, value, line};
        lookup->count++;
    }
    *entry = place;
    return RATION_OK;
}

void lookup_free(struct lookup *lookup)
{
    free(lookup->entries);
}
