/* Whether keys lie on one server, so that one script can work on them all.
 *
 * In a Cluster their slots say so. But a sharding proxy sends a script wherever its first key
 * lives, and says nothing: the other keys would be counted on the wrong server. So we ask the
 * servers behind a single address who they are, before a script names more than one key's state. */
#include "store/redis/handle.h"

#include <stdlib.h>

/* A survey misses a server that has a tenth of the keys about once in a thousand times, and one of
 * two equal servers never. It is repeated, since a proxy can be given more servers. */
#define PROBES 64
#define SURVEY_LIFE_US RATION_MINUTE

/* Runs and ends a list of evals that ask for a server's identity. */
static ration_status agree(const struct redis_store *store, struct eval *evals, int64_t deadline_us,
                           bool *same, ration_error *error)
{
    ration_status status = redis_send(store, evals, deadline_us, error);
    *same = status == RATION_OK;
    for (struct eval *eval = evals; eval != NULL; eval = eval->next) {
        *same = *same && (eval->next == NULL || strcmp(eval->reply, eval->next->reply) == 0);
        eval_end(eval);
    }
    return status;
}

ration_status placement_survey(struct redis_store *store, int64_t deadline_us, ration_error *error)
{
    if (real_time_us() < store->known_until_us)
        return RATION_OK;
    struct eval *evals = malloc(PROBES * sizeof *evals);
    if (evals == NULL)
        return fail_no_memory(error);
    for (size_t i = 0; i < PROBES; i++) {
        evals[i] = (struct eval){.next = i + 1 < PROBES ? &evals[i + 1] : NULL,
                                 .script = &identify_script};
        name_add_probe(&evals[i], &store->prefix, i);
    }
    bool same;
    ration_status status = agree(store, evals, deadline_us, &same, error);
    free(evals);
    if (status != RATION_OK && strstr(error->message, "\"NOPERM ") == NULL)
        return status;
    store->servers = status != RATION_OK ? SERVERS_UNKNOWN : same ? SERVERS_ONE : SERVERS_SEVERAL;
    store->known_until_us = real_time_us() + SURVEY_LIFE_US;
    store->questions = 0;
    return RATION_OK;
}

static ration_status ask_if_together(struct redis_store *store, struct home first,
                                     struct home other, int64_t deadline_us, bool *together,
                                     ration_error *error)
{
    /* Where each probe is a round trip, a store that lives for one request is spared the survey. */
    if (!store->base.is_borrowed || real_time_us() < store->known_until_us ||
        ++store->questions > PROBES / 2) {
        TRY(placement_survey(store, deadline_us, error));
        *together = store->servers == SERVERS_ONE;
        if (*together)
            return RATION_OK;
    }
    struct eval evals[] = {{.next = &evals[1], .script = &identify_script},
                           {.script = &identify_script}};
    name_add(&evals[0], &store->prefix, first);
    name_add(&evals[1], &store->prefix, other);
    /* A client's Cluster refuses this unless the two share a slot. */
    name_add(&evals[1], &store->prefix, first);
    return agree(store, evals, deadline_us, together, error);
}

static ration_status check_pair(struct redis_store *store, struct home first, struct home other,
                                int64_t deadline_us, ration_error *error)
{
    bool is_cluster = store->link->topology == TOPOLOGY_CLUSTER;
    bool together;
    if (is_cluster)
        together = name_slot(&store->prefix, first.key) == name_slot(&store->prefix, other.key);
    else
        TRY(ask_if_together(store, first, other, deadline_us, &together, error));
    if (together)
        return RATION_OK;
    return fail(
        error, RATION_INVALID,
        "the keys \"%s\" and \"%s\" lie %s, so they cannot pass together; %s, as in "
        "{shop}alice and {shop}all",
        SHOWN_BYTES(first.key.bytes, first.key.len), SHOWN_BYTES(other.key.bytes, other.key.len),
        is_cluster ? "in different Cluster slots" : "on different servers behind a sharding proxy",
        is_cluster ? "give them the same hash tag"
                   : "have it heed hash tags, and give them the same");
}

/* The first name that a script for this key would have, by which a proxy chooses its server. */
static struct home home_at(const struct call *call, size_t index)
{
    bool is_bare = call->key == NULL && is_counter(call, index);
    return (struct home){is_bare ? NULL : call->scope, key_at(call, index)};
}

ration_status placement_check(struct redis_store *store, const struct call *calls, size_t count,
                              int64_t deadline_us, ration_error *error)
{
    for (const struct call *call = calls; call < calls + count; call++)
        for (size_t i = call == calls; i < key_count(call); i++)
            if (!home_equal(home_at(calls, 0), home_at(call, i)))
                TRY(check_pair(store, home_at(calls, 0), home_at(call, i), deadline_us, error));
    return RATION_OK;
}

bool redis_are_together(ration_store *base, const struct call *calls, size_t count)
{
    struct redis_store *store = (struct redis_store *)base;
    /* Finding out may need the server. Such a take goes no further than the refusal cache. */
    if (calls->at_once && store->link->topology == TOPOLOGY_SINGLE)
        return true;
    ration_error unused; /* Taken in turn, each call meets the failure for itself. */
    return placement_check(store, calls, count, redis_deadline_us(store), &unused) == RATION_OK;
}
