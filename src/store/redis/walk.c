#include "store/redis/walk.h"

#include "base/scan.h"
#include "base/siphash.h"
#include "store/redis/placement.h"
#include "store/redis/refusals.h"

#include <stdio.h>
#include <stdlib.h>
#include <uriparser/Uri.h>

#define FIRST_ROOM ((size_t)32 * 1024)
#define MOST_ROOM ((int64_t)16 * 1024 * 1024)

/* Digests of the names met so far, since SCAN may return one twice. 0 is a free place. */
struct seen {
    uint64_t *digests;
    size_t count, capacity;
};

struct walk {
    struct redis_store *store;
    struct page page;
    /* Called once for each key, until it returns false. NULL for a clear. */
    ration_block_visitor *visit;
    void *context;
    bool stopped;
    uint64_t cleared;
    struct seen seen;
};

/* False if it was there already. */
static bool seen_add(struct seen *seen, uint64_t digest)
{
    size_t at = digest % seen->capacity;
    for (; seen->digests[at] != 0; at = (at + 1) % seen->capacity)
        if (seen->digests[at] == digest)
            return false;
    seen->digests[at] = digest;
    seen->count++;
    return true;
}

static ration_status seen_make_room(struct seen *seen, ration_error *error)
{
    if (2 * seen->count < seen->capacity)
        return RATION_OK;
    struct seen larger = {.capacity = 2 * seen->capacity + 1023};
    larger.digests = calloc(larger.capacity, sizeof *larger.digests);
    if (larger.digests == NULL)
        return fail_no_memory(error);
    for (size_t i = 0; i < seen->capacity; i++)
        if (seen->digests[i] != 0)
            seen_add(&larger, seen->digests[i]);
    free(seen->digests);
    *seen = larger;
    return RATION_OK;
}

static ration_status read_record(struct walk *walk, char *record, ration_error *error)
{
    if (walk->visit == NULL) {
        walk->cleared++;
        return RATION_OK;
    }
    ration_block_entry entry = {0};
    const char *blocked = strsep(&record, " ");
    if (record == NULL || !is_number_within(blocked, 0, CLOCK_END_US, &entry.ends_in_us))
        return fail_nonsense(error, blocked, strlen(blocked));
    size_t len = (size_t)(uriUnescapeInPlaceExA(record, URI_FALSE, URI_BR_DONT_TOUCH) - record);
    TRY(seen_make_room(&walk->seen, error));
    struct key key;
    if (seen_add(&walk->seen, digest_of(record, len).word[0] | 1) &&
        name_read(walk->store->prefix, record, len, &key, &entry.policy)) {
        entry.key = key.bytes;
        entry.key_len = key.len;
        walk->stopped = !walk->visit(walk->context, &entry);
    }
    return RATION_OK;
}

/* `*last` tells whether the server has no further page. */
static ration_status read_page(struct walk *walk, char *reply, bool *last, ration_error *error)
{
    struct page *page = &walk->page;
    const char *rest = reply;
    int64_t room;
    if (scan_word(&rest, "room") &&
        is_number_within(rest, (int64_t)page->room + 1, MOST_ROOM, &room)) {
        page->room = (size_t)room;
        return RATION_OK;
    }
    const char *cursor = strsep(&reply, ";");
    size_t len = strlen(cursor);
    if (len == 0 || len >= sizeof page->cursor || strspn(cursor, "0123456789") != len)
        return fail_nonsense(error, cursor, len);
    memcpy(page->cursor, cursor, len + 1);
    *last = strcmp(cursor, "0") == 0;
    while (reply != NULL && !walk->stopped)
        TRY(read_record(walk, strsep(&reply, ";"), error));
    return RATION_OK;
}

static ration_status walk_server(struct walk *walk, unsigned slot, ration_error *error)
{
    struct redis_store *store = walk->store;
    ration_status status = RATION_OK;
    snprintf(walk->page.cursor, sizeof walk->page.cursor, "0");
    for (bool last = false; status == RATION_OK && !last && !walk->stopped;) {
        struct eval *eval =
            request_page(store->prefix, &walk->page, store->link->topology != TOPOLOGY_CLUSTER);
        status = redis_run(store, &eval, 1, slot, redis_deadline_us(store), error);
        if (status == RATION_OK)
            status = read_page(walk, eval->reply, &last, error);
        free(eval);
    }
    return status;
}

static ration_status walk_cluster(struct walk *walk, ration_error *error)
{
    struct link *link = walk->store->link;
    uint16_t *slots = malloc(CLUSTER_SLOTS * sizeof *slots);
    if (slots == NULL)
        return fail_no_memory(error);
    size_t count = 0;
    ration_status status =
        link->list_primaries(link, slots, &count, redis_deadline_us(walk->store), error);
    for (size_t i = 0; i < count && status == RATION_OK; i++)
        status = walk_server(walk, slots[i], error);
    free(slots);
    return status;
}

static ration_status walk_store(struct walk *walk, ration_error *error)
{
    struct redis_store *store = walk->store;
    enum servers servers;
    TRY(placement_survey(store, redis_deadline_us(store), &servers, error));
    /* A user who may not survey may not name the key of a page either, and is told so by Redis. */
    if (servers == SERVERS_SEVERAL)
        return fail(
            error, RATION_INVALID,
            "the keys are spread over several servers by a sharding proxy or client, and "
            "cannot all be found through it; ask each server itself, or use redis+cluster://");
    walk->page.room = FIRST_ROOM;
    ration_status status = store->link->topology == TOPOLOGY_CLUSTER ? walk_cluster(walk, error)
                                                                     : walk_server(walk, 0, error);
    free(walk->seen.digests);
    return status;
}

ration_status redis_list_blocks(ration_store *base, const struct scope *scope,
                                ration_block_visitor *visit, void *context, ration_error *error)
{
    struct walk walk = {.store = (struct redis_store *)base,
                        .page = {.scope = scope, .wanted = "blocked"},
                        .visit = visit,
                        .context = context};
    return walk_store(&walk, error);
}

/* Where to count a policy's keys. They are sorted by name, which comes first. */
struct tally {
    const char *policy;
    uint64_t *live_keys;
};

struct tallies {
    struct tally *first;
    size_t count;
};

static int compare_tallies(const void *a, const void *b)
{
    return strcmp(((const struct tally *)a)->policy, ((const struct tally *)b)->policy);
}

static struct tally *tally_of(const struct tallies *tallies, const char *policy)
{
    return bsearch(&(struct tally){.policy = policy}, tallies->first, tallies->count,
                   sizeof(struct tally), compare_tallies);
}

static bool count_key(void *tallies, const ration_block_entry *entry)
{
    const struct tally *tally = tally_of(tallies, entry->policy);
    if (tally != NULL)
        ++*tally->live_keys;
    return true;
}

ration_status redis_count_keys(ration_store *base, const struct scope *const *scopes, size_t count,
                               uint64_t *live_keys, ration_error *error)
{
    if (count == 0)
        return RATION_OK;
    struct tallies tallies = {malloc(count * sizeof(struct tally)), count};
    if (tallies.first == NULL)
        return fail_no_memory(error);
    for (size_t i = 0; i < count; i++)
        tallies.first[i] = (struct tally){scopes[i]->name, &live_keys[i]};
    qsort(tallies.first, count, sizeof(struct tally), compare_tallies);
    struct walk walk = {.store = (struct redis_store *)base,
                        .page = {.scope = count == 1 ? scopes[0] : NULL, .wanted = "live"},
                        .visit = count_key,
                        .context = &tallies};
    ration_status status = walk_store(&walk, error);
    /* Of a policy that is given twice, one tally has had all the keys. */
    for (size_t i = 0; i < count; i++)
        live_keys[i] = *tally_of(&tallies, scopes[i]->name)->live_keys;
    free(tallies.first);
    return status;
}

ration_status redis_clear_scope(ration_store *base, const struct scope *scope, uint64_t *cleared,
                                ration_error *error)
{
    struct walk walk = {.store = (struct redis_store *)base,
                        .page = {.scope = scope, .wanted = "clear"}};
    ration_status status = walk_store(&walk, error);
    if (walk.store->refusals != NULL)
        refusals_forget_all(walk.store->refusals);
    *cleared = walk.cleared;
    return status;
}
