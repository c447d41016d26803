#include "config/lookup.h"

#include "base/error.h"
#include "os/random.h"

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

static ration_status grow(struct lookup *lookup, struct owned *owned, ration_error *error)
{
    if (lookup->capacity == 0)
        TRY(random_draw(lookup->secret, error));
    struct lookup larger = *lookup;
    larger.capacity = lookup->capacity > 0 ? 2 * lookup->capacity : FIRST_CAPACITY;
    larger.entries = owned_zeroes(owned, larger.capacity, sizeof *larger.entries);
    if (larger.entries == NULL)
        return fail_no_memory(error);
    for (size_t i = 0; i < lookup->capacity; i++)
        if (lookup->entries[i].line != 0)
            *place_of(&larger, lookup->entries[i].key) = lookup->entries[i];
    owned_drop(lookup->entries);
    *lookup = larger;
    return RATION_OK;
}

ration_status lookup_add(struct lookup *lookup, struct owned *owned, uint64_t kind, struct span key,
                         struct lookup_entry *entry, ration_error *error)
{
    if (lookup->count >= lookup->capacity / 4 * 3)
        TRY(grow(lookup, owned, error));
    entry->key = hash(lookup, kind, key);
    struct lookup_entry *place = place_of(lookup, entry->key);
    if (place->line == 0) {
        *place = *entry;
        lookup->count++;
    }
    *entry = *place;
    return RATION_OK;
}
