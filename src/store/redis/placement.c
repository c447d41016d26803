#include "store/redis/placement.h"

/* A survey misses a server that has a tenth of the keys about once in a thousand times, and one of
 * two equal servers never. It is repeated, since a proxy can be given more servers. */
#define PROBES LINK_BATCH
#define SURVEY_LIFE_US RATION_MINUTE

/* A call without limits still has its key, which may be blocked. */
static size_t home_count(const struct call *call)
{
    return call->key != NULL ? 1 : call->count;
}

static struct home home_of(const struct call *call, size_t index)
{
    if (call->key != NULL)
        return (struct home){call->scope, {call->key, call->key_len}};
    const struct limit *limit = &call->limits[index];
    return (struct home){is_counter(call, limit) ? NULL : call->scope, key_of(limit)};
}

static bool is_same_home(struct home a, struct home b)
{
    return key_equal(a.key, b.key) &&
           (a.scope == NULL || b.scope == NULL
                ? a.scope == b.scope
                : memcmp(a.scope->salt, b.scope->salt, sizeof a.scope->salt) == 0);
}

unsigned placement_slot(const struct redis_store *store, struct key key)
{
    return store->link->topology == TOPOLOGY_CLUSTER ? name_slot(store->prefix, key) : 0;
}

/* Runs and frees evals that ask for a server's identity. */
static ration_status agree(struct redis_store *store, struct eval *const *evals, size_t count,
                           int64_t deadline_us, bool *same, ration_error *error)
{
    ration_status status = redis_send(store, evals, count, deadline_us, error);
    *same = status == RATION_OK;
    for (size_t i = 1; i < count && *same; i++)
        *same = strcmp(evals[i]->reply, evals[0]->reply) == 0;
    for (size_t i = 0; i < count; i++)
        eval_free(evals[i]);
    return status;
}

static bool is_surveyed(const struct redis_store *store)
{
    return store->link->topology != TOPOLOGY_SINGLE || real_time_us() < store->known_until_us;
}

ration_status placement_survey(struct redis_store *store, int64_t deadline_us,
                               enum servers *servers, ration_error *error)
{
    if (is_surveyed(store)) {
        *servers = store->link->topology == TOPOLOGY_SINGLE ? store->servers : SERVERS_ONE;
        return RATION_OK;
    }
    struct eval *evals[PROBES];
    for (size_t i = 0; i < PROBES; i++)
        evals[i] = request_probe(store->prefix, i);
    bool same;
    ration_status status = agree(store, evals, PROBES, deadline_us, &same, error);
    if (status != RATION_OK && strstr(error->message, "\"NOPERM ") == NULL)
        return status;
    *servers = status != RATION_OK ? SERVERS_UNKNOWN : same ? SERVERS_ONE : SERVERS_SEVERAL;
    store->servers = *servers;
    store->known_until_us = real_time_us() + SURVEY_LIFE_US;
    store->questions = 0;
    return RATION_OK;
}

static ration_status check_slots(const struct redis_store *store, struct key first,
                                 struct key other, ration_error *error)
{
    if (name_slot(store->prefix, first) == name_slot(store->prefix, other))
        return RATION_OK;
    return fail(error, RATION_INVALID,
                "the keys \"%s\" and \"%s\" lie in different Cluster slots, so they cannot pass "
                "together; give them the same hash tag, as in {shop}alice and {shop}all",
                SHOWN_BYTES(first.bytes, first.len), SHOWN_BYTES(other.bytes, other.len));
}

static ration_status check_servers(struct redis_store *store, struct home first, struct home other,
                                   int64_t deadline_us, ration_error *error)
{
    /* Where each probe is a round trip, a store that lives for one request is spared the survey. */
    enum servers servers = SERVERS_UNKNOWN;
    if (!store->base.is_borrowed || is_surveyed(store) || ++store->questions > PROBES / 2)
        TRY(placement_survey(store, deadline_us, &servers, error));
    if (servers == SERVERS_ONE)
        return RATION_OK;
    bool together;
    struct eval *evals[] = {request_identity(store->prefix, first, first),
                            request_identity(store->prefix, other, first)};
    TRY(agree(store, evals, 2, deadline_us, &together, error));
    if (together)
        return RATION_OK;
    return fail(error, RATION_INVALID,
                "the keys \"%s\" and \"%s\" lie on different servers behind a sharding proxy, so "
                "they cannot pass together; have it heed hash tags, and give them the same, as in "
                "{shop}alice and {shop}all",
                SHOWN_BYTES(first.key.bytes, first.key.len),
                SHOWN_BYTES(other.key.bytes, other.key.len));
}

ration_status placement_check(struct redis_store *store, const struct call *calls, size_t count,
                              int64_t deadline_us, ration_error *error)
{
    struct home first = home_of(calls, 0);
    for (const struct call *call = calls; call < calls + count; call++) {
        for (size_t i = 0; i < home_count(call); i++) {
            struct home other = home_of(call, i);
            if (!is_same_home(first, other))
                TRY(store->link->topology == TOPOLOGY_CLUSTER
                        ? check_slots(store, first.key, other.key, error)
                        : check_servers(store, first, other, deadline_us, error));
        }
    }
    return RATION_OK;
}
