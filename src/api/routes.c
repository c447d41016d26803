#include "api/routes.h"

#include "base/network.h"
#include "base/siphash.h"
#include "store/open.h"

#include <stdio.h>

/* On this route the networks of each family are dealt into so many pools by a hash. However many
 * there are, they then need few keys, and a flood still uses up only the pools that it is in. */
#define POOLED_ROUTE 3
#define POOLS 256

ration_status fallback_open(ration_store *store, ration_store **fallback, ration_error *error)
{
    *fallback = atomic_load(&store->fallback);
    if (*fallback != NULL)
        return RATION_OK;
    ration_options options = {.now_us = store->clock.now_us,
                              .context = store->clock.context,
                              .on_failure = RATION_ON_FAILURE_ERROR,
                              .flags = store->open_flags,
                              .user_id = store->user_id};
    ration_store *opened;
    const char *usual = options.now_us != NULL ? "memory:" : "file:";
    TRY(store_open(store->fallback_url != NULL ? store->fallback_url : usual, &options, &opened,
                   error));
    if (atomic_compare_exchange_strong(&store->fallback, fallback, opened))
        *fallback = opened;
    else
        store_close(opened);
    return RATION_OK;
}

struct scope fallback_scope(const ration_store *store, const struct scope *scope)
{
    struct scope own = *scope;
    own.salt[0] ^= store->fallback_salt[0];
    own.salt[1] ^= store->fallback_salt[1];
    return own;
}

/* The key has a space, which sets it apart from that of a client who has the whole network. */
static size_t write_network(struct member *member, enum member_route route)
{
    static const int prefixes[NETWORK_ROUTES][2] = {
        {48, IPV4_PREFIX + 24}, {32, IPV4_PREFIX + 16}, {32, IPV4_PREFIX + 16}, {0, IPV4_PREFIX}};
    struct network own;
    if (!network_read(member->call.key, member->call.key_len, &own))
        return 0;
    bool is_ipv4 = address_is_ipv4(&own.first);
    int prefix = prefixes[route - 1][is_ipv4];
    struct network wider = network_of(&own.first, prefix < own.prefix ? prefix : own.prefix);
    if (route == POOLED_ROUTE)
        return (size_t)snprintf(member->network, sizeof member->network, "IPv%d pool %d",
                                is_ipv4 ? 4 : 6,
                                (int)(digest_of(&wider.first, sizeof wider.first).word[0] % POOLS));
    size_t len = network_format(&wider, member->network);
    memcpy(member->network + len, " new", sizeof " new");
    return len + strlen(" new");
}

bool route_to_network(const ration_store *store, struct member *member)
{
    const ration_policy *policy = member->view.policy;
    if (policy == NULL || !policy->counts_by_address || !store_is_local(store) ||
        member->route >= NETWORK_ROUTES ||
        !network_read(member->call.key, member->call.key_len, &(struct network){0}))
        return false;
    member->route++;
    return true;
}

static bool is_counted_under(const struct member *other, const struct scope *scope, const char *key)
{
    if (other->call.key == NULL || other->route == ROUTE_FALLBACK ||
        memcmp(other->call.scope->salt, scope->salt, sizeof scope->salt) != 0)
        return false;
    if (other->route != ROUTE_OWN)
        return strcmp(other->network, key) == 0;
    return other->call.key_len == strlen(key) && memcmp(other->call.key, key, strlen(key)) == 0;
}

bool route_to_spare_network(const struct group *group, struct member *member)
{
    while (route_to_network(group->store, member)) {
        write_network(member, member->route);
        bool is_taken = false;
        for (const struct member *other = group->members; other < group->members + group->count;
             other++)
            is_taken |= other != member && other->is_open &&
                        is_counted_under(other, member->call.scope, member->network);
        if (!is_taken)
            return true;
    }
    return false;
}

void route_call(const ration_store *store, struct member *member, struct call *call)
{
    call->needs_receipt &= member->route == ROUTE_OWN;
    if (member->route == ROUTE_FALLBACK) {
        member->fallback_scope = fallback_scope(store, call->scope);
        call->scope = &member->fallback_scope;
    } else if (member->route != ROUTE_OWN) {
        call->key = member->network;
        call->key_len = write_network(member, member->route);
        call->penalty = NULL;
        call->sharing = (uint8_t)member->route;
        for (size_t i = 0; i < call->count; i++) {
            member->asked_limits[i].key = call->key;
            member->asked_limits[i].key_len = call->key_len;
        }
    }
}

/* ---- Blocks that were seen ---------------------------------------------------------------------
 */

/* A note is two windows in the fallback, in lanes that no rule has. One closes when the block ends,
 * and the other when the note is no longer trusted. */
enum { BLOCK_ENDS, TRUST_ENDS, NOTE_WINDOWS };

/* Once an outage has begun, nothing newer can be learnt. */
#define TRUSTED_IN_OUTAGE_US RATION_DAY

struct note {
    ration_store *fallback;
    struct scope scope;
    ration_rule rules[NOTE_WINDOWS];
    struct limit limits[NOTE_WINDOWS];
    struct call call;
    struct answer answer;
};

static bool note_run(struct note *note, enum verb verb, struct call call)
{
    ration_error unused;
    note->answer = (struct answer){0};
    struct job job = {
        .verb = verb, .calls = &call, .count = 1, .answers = &note->answer, .error = &unused};
    note->fallback->methods->run(note->fallback, &job, 1);
    return note->answer.status == RATION_OK;
}

static bool note_open(struct note *note, const struct group *group, const struct member *member)
{
    ration_error unused;
    if (member->on_failure != RATION_ON_FAILURE_LOCAL || store_is_local(group->store) ||
        !has_one_key(member) || fallback_open(group->store, &note->fallback, &unused) != RATION_OK)
        return false;
    note->scope = fallback_scope(group->store, member->call.scope);
    for (size_t i = 0; i < NOTE_WINDOWS; i++) {
        note->rules[i] =
            (ration_rule){.limit = 1, .period_us = RATION_SECOND, .algorithm = RATION_RENEW};
        note->limits[i] =
            (struct limit){member->view.key, member->view.key_len, &note->rules[i], 1 + i, 1};
    }
    note->call = (struct call){.scope = &note->scope,
                               .limits = note->limits,
                               .count = NOTE_WINDOWS,
                               .key = member->call.key,
                               .key_len = member->call.key_len,
                               .at_once = group->at_once || group->given_up != RATION_OK};
    return true;
}

static bool note_read(struct note *note)
{
    struct call peek = note->call;
    peek.peek = true;
    return note_run(note, VERB_TAKE, peek);
}

static void note_write(struct note *note, int64_t left_us, int64_t trusted_us)
{
    note->rules[BLOCK_ENDS].period_us = left_us;
    note->rules[TRUST_ENDS].period_us = least(left_us, trusted_us);
    struct call take = note->call;
    take.force = true;
    note_run(note, VERB_TAKE, take);
}

/* A penalty that the fallback gave in an outage ends too, since the store lets the key pass. */
static void note_forget(struct note *note)
{
    if (!note_read(note))
        return;
    struct answer found = note->answer;
    struct call call = note->call;
    for (size_t i = 0; i < NOTE_WINDOWS; i++)
        note->limits[i].cost = RATION_MAX_COUNT;
    if (found.verdicts[BLOCK_ENDS].used != 0)
        note_run(note, VERB_GIVE_BACK, call);
    call.count = 0;
    call.key = note->limits->key;
    call.key_len = note->limits->key_len;
    if (found.blocked_us != 0)
        note_run(note, VERB_UNBLOCK, call);
}

void fallback_note_block(const struct group *group, const struct member *member, int64_t left_us)
{
    struct note note;
    if (!note_open(&note, group, member))
        return;
    if (left_us != 0)
        note_write(&note, left_us, LATELY_US);
    else
        note_forget(&note);
}

int64_t fallback_recall_block(const struct group *group, const struct member *member)
{
    struct note note;
    if (!note_open(&note, group, member) || !note_read(&note) ||
        note.answer.verdicts[TRUST_ENDS].used == 0)
        return 0;
    int64_t left_us = note.answer.verdicts[BLOCK_ENDS].reset_in_us;
    if (left_us != 0)
        note_write(&note, left_us, TRUSTED_IN_OUTAGE_US);
    return left_us;
}
