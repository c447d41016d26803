/* What reads a whole Redis store: a page of SCAN at a time, and then a job for each name. */
#include "base/scan.h"
#include "store/redis/handle.h"

#include <search.h>
#include <stdlib.h>

#define CURSOR_SIZE sizeof "18446744073709551615"

struct walk {
    struct redis_store *store;
    const struct scope *scope; /* NULL for every policy */
    bool clears;               /* each key, rather than inspect it */
    bool wants_blocks;         /* rather than every key that was live */
    /* Called once for each key, until it returns false. */
    ration_block_visitor *visit;
    void *context;
    bool stopped;
    bool scans_in_script;
    void *seen; /* a tree of the digests of the names met so far, since SCAN may return one twice */
};

static int compare_digests(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct digest));
}

static ration_status note_name(struct walk *walk, const char *name, size_t len, bool *is_new,
                               ration_error *error)
{
    struct digest *digest = malloc(sizeof *digest);
    if (digest == NULL)
        return fail_no_memory(error);
    *digest = digest_of(name, len);
    void **found = tsearch(digest, &walk->seen, compare_digests);
    *is_new = found != NULL && *found == digest;
    if (!*is_new)
        free(digest);
    return found != NULL ? RATION_OK : fail_no_memory(error);
}

/* Inspects or clears the next STORE_BATCH keys of a page. */
static ration_status visit_some(struct walk *walk, struct eval *page, ration_error *error)
{
    struct job jobs[STORE_BATCH];
    struct scope scopes[STORE_BATCH] = {0};
    struct call calls[STORE_BATCH];
    struct answer answers[STORE_BATCH] = {0};
    enum verb verb = walk->clears ? VERB_CLEAR : VERB_INSPECT;
    size_t count = 0;
    while (page->unread != NULL && count < STORE_BATCH) {
        char *name = eval_cut_record(page);
        size_t len = eval_unescape(name);
        bool is_new = true;
        if (!walk->clears)
            TRY(note_name(walk, name, len, &is_new, error));
        struct key key;
        if (!is_new || !name_read(&walk->store->prefix, name, len, &key, &scopes[count].name))
            continue;
        calls[count] = (struct call){.scope = &scopes[count], .key = key.bytes, .key_len = key.len};
        jobs[count] =
            (struct job){verb, &calls[count], 1, .answers = &answers[count], .error = error};
        count++;
    }
    redis_run(&walk->store->base, jobs, count);
    for (size_t i = 0; i < count && !walk->stopped; i++) {
        if (answers[i].status != RATION_OK)
            return error->status;
        ration_block_entry entry = {.policy = scopes[i].name,
                                    .key = calls[i].key,
                                    .key_len = calls[i].key_len,
                                    .ends_in_us = answers[i].blocked_us};
        if (walk->wants_blocks ? entry.ends_in_us > 0 : answers[i].done)
            walk->stopped = !walk->visit(walk->context, &entry);
    }
    return RATION_OK;
}

static ration_status read_page(struct walk *walk, struct eval *page, char cursor[CURSOR_SIZE],
                               ration_error *error)
{
    const char *next = eval_cut_record(page);
    size_t len = strlen(next);
    if (len == 0 || len >= CURSOR_SIZE || strspn(next, DECIMAL_DIGITS) != len)
        return fail_nonsense(error, next);
    memcpy(cursor, next, len + 1);
    while (page->unread != NULL && !walk->stopped)
        TRY(visit_some(walk, page, error));
    return RATION_OK;
}

static ration_status scan(const struct walk *walk, unsigned slot, const char *cursor,
                          struct eval *page, ration_error *error)
{
    *page = (struct eval){
        .script = walk->scans_in_script ? &scan_script : NULL, .slot = slot, .is_query = true};
    if (walk->scans_in_script)
        name_add_probe(page, &walk->store->prefix, 0);
    else
        eval_add_word(page, "SCAN");
    eval_add_word(page, cursor);
    eval_add_word(page, "MATCH");
    name_add_pattern(page, &walk->store->prefix, walk->scope);
    eval_add_word(page, "COUNT");
    eval_add_word(page, "256");
    return redis_send(walk->store, page, redis_deadline_us(walk->store), error);
}

static ration_status walk_server(struct walk *walk, unsigned slot, ration_error *error)
{
    char cursor[CURSOR_SIZE] = "0";
    ration_status status;
    do {
        struct eval page;
        status = scan(walk, slot, cursor, &page, error);
        /* A proxy such as nutcracker passes scripts on, and hangs up on a SCAN. */
        if (status == RATION_UNAVAILABLE && !walk->scans_in_script &&
            walk->store->link->topology == TOPOLOGY_SINGLE) {
            eval_end(&page);
            walk->scans_in_script = true;
            if (scan(walk, slot, cursor, &page, &(ration_error){0}) == RATION_OK)
                status = RATION_OK;
        }
        if (status == RATION_OK)
            status = read_page(walk, &page, cursor, error);
        eval_end(&page);
    } while (status == RATION_OK && strcmp(cursor, "0") != 0 && !walk->stopped);
    return status;
}

static ration_status walk_store(ration_store *base, struct walk walk, ration_error *error)
{
    struct redis_store *store = walk.store = (struct redis_store *)base;
    TRY(placement_survey(store, redis_deadline_us(store), error));
    if (store->servers == SERVERS_SEVERAL)
        return fail(
            error, RATION_INVALID,
            "the keys are spread over several servers by a sharding proxy or client, and "
            "cannot all be found through it; ask each server itself, or use redis+cluster://");
    bool leads_to_a_server[CLUSTER_SLOTS] = {true};
    if (store->link->topology == TOPOLOGY_CLUSTER)
        TRY(network_mark_primaries(store->link, leads_to_a_server, redis_deadline_us(store),
                                   error));
    walk.scans_in_script = base->is_borrowed;
    ration_status status = RATION_OK;
    for (unsigned slot = 0; slot < CLUSTER_SLOTS && status == RATION_OK; slot++)
        if (leads_to_a_server[slot])
            status = walk_server(&walk, slot, error);
    tdestroy(walk.seen, free);
    return status;
}

ration_status redis_list_blocks(ration_store *base, const struct scope *scope,
                                ration_block_visitor *visit, void *context, ration_error *error)
{
    struct walk walk = {.scope = scope, .wants_blocks = true, .visit = visit, .context = context};
    return walk_store(base, walk, error);
}

ration_status redis_list_keys(ration_store *base, const struct scope *scope,
                              ration_block_visitor *visit, void *context, ration_error *error)
{
    struct walk walk = {.scope = scope, .visit = visit, .context = context};
    /* Format 2 had no namespaces. */
    return *((struct redis_store *)base)->prefix.space == '\0' ? walk_store(base, walk, error)
                                                               : RATION_OK;
}

struct tally {
    const struct scope *const *scopes;
    size_t count;
    uint64_t *keys;
};

static bool count_key(void *context, const ration_block_entry *entry)
{
    const struct tally *tally = context;
    for (size_t i = 0; i < tally->count; i++)
        tally->keys[i] += strcmp(tally->scopes[i]->name, entry->policy) == 0;
    return true;
}

ration_status redis_count_keys(ration_store *base, const struct scope *const *scopes, size_t count,
                               uint64_t *live_keys, ration_error *error)
{
    struct tally tally = {scopes, count, live_keys};
    struct walk walk = {
        .scope = count == 1 ? *scopes : NULL, .visit = count_key, .context = &tally};
    return count > 0 ? walk_store(base, walk, error) : RATION_OK;
}

ration_status redis_clear_scope(ration_store *base, const struct scope *scope, uint64_t *cleared,
                                ration_error *error)
{
    struct tally tally = {&scope, 1, cleared};
    struct walk walk = {.scope = scope, .clears = true, .visit = count_key, .context = &tally};
    ration_status status = walk_store(base, walk, error);
    refusals_forget_all(((struct redis_store *)base)->refusals);
    return status;
}
