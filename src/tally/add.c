/* What a take leaves behind: in its policies' meters, among the top keys and in the log. */
#include "base/error.h"
#include "base/network.h"
#include "config/policy.h"
#include "tally/tally.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_PROBES 256
#define TAKE_FAILURE_LASTS_US RATION_SECOND
/* A key that hovers at its limit begins to be refused many times a second. */
#define MIN_QUIET_US (10 * RATION_SECOND)

const int64_t tally_latency_bounds_us[LATENCY_BOUNDS] = {
    5, 25, 100, 250, 500, 1000, 2500, 10000, 25000, 100000, 250000, 1000000};

struct entry {
    struct shared_tally *tally;
    const ration_group *group;
    int64_t now_us;
    uint32_t minute;
    ration_logger *log;
    void *context;
};

/* A scope's salt is a hash of its name. */
HOT uint64_t name_hash_of(const struct scope *scope)
{
    return scope->salt[0] | UINT64_C(1) << 63;
}

HOT struct meter *meter_of(struct shared_tally *tally, const struct scope *scope)
{
    uint64_t hash = name_hash_of(scope);
    for (size_t i = 0;; i++) {
        struct meter *meter = &tally->meters[(hash + i) % TALLY_METERS];
        uint64_t found = atomic_load_explicit(&meter->name_hash, memory_order_relaxed);
        if (found == 0 && atomic_compare_exchange_strong(&meter->name_hash, &found, hash))
            return meter;
        if (found == hash || i == MAX_PROBES)
            return meter;
    }
}

struct meter *tally_meter(struct shared_tally *tally, const char *name)
{
    struct scope scope = scope_named(name);
    return meter_of(tally, &scope);
}

static void count(struct meter *meter, size_t counter, uint64_t amount)
{
    if (amount != 0)
        atomic_fetch_add_explicit(&meter->counts[counter], amount, memory_order_relaxed);
}

/* ---- The log --------------------------------------------------------------------------------- */

static bool is_within_rate(const struct entry *entry, enum line_kind kind)
{
    _Atomic uint64_t *lines = &entry->tally->lines[kind];
    uint64_t second = (uint64_t)(entry->now_us / RATION_SECOND) << 32;
    uint64_t seen = atomic_load(lines);
    if (seen < second)
        atomic_compare_exchange_strong(lines, &seen, second);
    return (uint32_t)atomic_fetch_add(lines, 1) < (kind == LINE_FAILURE ? 1 : 50);
}

/* deploy/fail2ban.conf reads this form. The client comes before anything that a client wrote. */
static bool log_refusal(const struct entry *entry, const ration_member *member,
                        const ration_result *result)
{
    bool blocked = result->blocked && !result->shadow_refused;
    if (!is_within_rate(entry, blocked ? LINE_BLOCK : LINE_REFUSAL))
        return false;
    char client[RATION_TEXT_SIZE] = "-";
    if (entry->group->client != NULL)
        ration_address_key(entry->group->client, 128, client);
    const char *refused = result->shadow_refused ? "shadow_refused" : "refused";
    char key[512];
    char line[1024];
    snprintf(line, sizeof line, "%s client=%s policy=%s key=\"%s\" retry_after=%" PRId64,
             blocked ? "blocked" : refused, client, ration_policy_describe(member->policy)->name,
             ration_escape(member->key, member->key_len, key, sizeof key),
             ration_seconds(result->retry_after_us));
    return entry->log(entry->context, line);
}

/* Whether the key has begun to be refused or blocked, and is not just being refused again. The mark
 * is the time at which the last such refusal runs out, and is odd if that was a block. */
static bool is_news(struct sketch_note *note, const ration_result *result, int64_t now_us)
{
    int64_t mark = atomic_load(&note->mark);
    if (now_us < (mark & ~1) && !result->penalized && (!result->blocked || (mark & 1) != 0))
        return false;
    int64_t quiet_us =
        result->retry_after_us > MIN_QUIET_US ? result->retry_after_us : MIN_QUIET_US;
    return atomic_compare_exchange_strong(&note->mark, &mark,
                                          ((now_us + quiet_us) & ~1) | result->blocked) ||
           result->penalized;
}

/* ---- The counts ------------------------------------------------------------------------------ */

static enum counter outcome(const ration_group *group, const ration_result *result)
{
    if (group->cancelled)
        return COUNT_ABANDONED;
    if (group->status != RATION_OK)
        return COUNT_FAILED;
    if (result->shadow_refused)
        return COUNT_SHADOW_REFUSED;
    if (!result->accepted)
        return COUNT_REFUSED;
    return group->result.accepted ? COUNT_ACCEPTED : COUNT_UNCHARGED;
}

static void add_latency(struct meter *meter, int64_t latency_us)
{
    size_t bucket = 0;
    while (bucket < LATENCY_BOUNDS && latency_us > tally_latency_bounds_us[bucket])
        bucket++;
    count(meter, COUNT_LATENCY_BUCKETS + bucket, 1);
    count(meter, COUNT_LATENCY_US, latency_us > 0 ? (uint64_t)latency_us : 0);
}

/* These two also send for the memory that will be written, so that the waits for it overlap. */
static uint64_t hash_member(struct shared_tally *tally, const ration_member *member)
{
    uint64_t name_hash = name_hash_of(&member->policy->scope);
    uint64_t hash = hash_bytes(tally->seed ^ name_hash, member->key, member->key_len);
    __builtin_prefetch(&tally->meters[name_hash % TALLY_METERS], 1);
    sketch_prefetch(&tally->busiest, hash);
    return hash;
}

/* Its key is the start of the address, up to the end of the /24 or the /48. */
static struct sighting sight_network(struct shared_tally *tally, const ration_address *address)
{
    size_t len = address_is_ipv4(address) ? sizeof address->bytes - 1 : 48 / 8;
    uint64_t hash = hash_bytes(tally->seed, address->bytes, len);
    sketch_prefetch(&tally->networks, hash);
    return (struct sighting){hash, "", address->bytes, len, false};
}

static void add_member(const struct entry *entry, const ration_member *member, uint64_t hash,
                       int64_t took_us)
{
    struct shared_tally *tally = entry->tally;
    const ration_result *result = &member->result;
    const char *name = member->policy->scope.name;
    struct meter *meter = meter_of(tally, &member->policy->scope);
    enum counter ending = outcome(entry->group, result);
    count(meter, ending, 1);
    count(meter, COUNT_DEGRADED, result->degraded);
    count(meter, COUNT_PENALTIES, result->penalized);
    if (took_us >= 0 && ending != COUNT_ABANDONED)
        add_latency(meter, took_us - entry->group->result.waited_us);

    struct sighting sighting = {hash, name, member->key, member->key_len, false};
    sketch_add(&tally->busiest, &sighting, entry->minute);
    /* Nobody is to be banned for a failure of the store. */
    if ((ending != COUNT_REFUSED && ending != COUNT_SHADOW_REFUSED) || result->degraded)
        return;
    sighting.is_shadow = result->shadow_refused;
    sighting.hash += sighting.is_shadow;
    struct sketch_note *note = sketch_add(&tally->refused, &sighting, entry->minute);
    if (is_news(note, result, entry->now_us) && !log_refusal(entry, member, result))
        tally->lines_dropped++;
}

/* Takes see failures that a peek does not, such as a server that has become read-only. A full store
 * and a damaged key are no ill health: the other keys are still limited, and whoever sends new keys
 * must not be able to take every server out of service. */
static void add_cause(const struct entry *entry, ration_status cause)
{
    struct shared_tally *tally = entry->tally;
    if (cause == RATION_UNAVAILABLE || cause == RATION_TIMEOUT) {
        tally->take_failure = cause;
        tally->take_failed_until_us = entry->now_us + TAKE_FAILURE_LASTS_US;
    } else if (cause == RATION_OK && tally->take_failed_until_us != 0) {
        tally->take_failed_until_us = 0;
    }
    if (is_store_failure(cause) && is_within_rate(entry, LINE_FAILURE) &&
        !entry->log(entry->context, entry->group->error.message))
        tally->lines_dropped++;
}

void tally_add(struct shared_tally *tally, const ration_group *group, int64_t took_us,
               ration_logger *log, void *context, int64_t now_us)
{
    if (group->status != RATION_OK && !is_store_failure(group->status))
        return;
    for (size_t i = 0; i < group->exempt_count; i++)
        count(meter_of(tally, &group->exempt[i]->scope), COUNT_EXEMPT, 1);
    if (group->count == 0)
        return;
    struct entry entry = {tally, group, now_us, tally_minute(now_us), log, context};
    size_t members = group->count;
    uint64_t hashes[RATION_MAX_REQUESTS];
    for (size_t i = 0; i < members; i++)
        hashes[i] = group->members[i]->policy != NULL ? hash_member(tally, group->members[i]) : 0;
    ration_address client = {0};
    if (group->client != NULL)
        client = address_untranslated(group->client);
    struct sighting network = sight_network(tally, &client);
    for (size_t i = 0; i < members; i++)
        if (group->members[i]->policy != NULL)
            add_member(&entry, group->members[i], hashes[i], took_us);
    if (group->client != NULL)
        sketch_add(&tally->networks, &network, entry.minute);
    add_cause(&entry, group->status != RATION_OK ? group->status : group->result.cause);
}

void ration_tally_add(ration_tally *tally, const ration_group *group, int64_t took_us,
                      ration_logger *log, void *context)
{
    tally_add(tally->shared, group, took_us, log, context, tally_now_us());
}
