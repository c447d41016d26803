/* States from formats 1 and 2. A hash does not tell a slot's period, its policy in format 1, or the
 * digest that its key has become. So a conversion only marks each with ID_FORMER, and it gets its
 * name of today when a call meets it. */
#include "store/local/job.h"

bool key_has_formers(struct locked_shard locked, uint64_t hash)
{
    for (struct slot *slot = NULL; (slot = slot_of_key(&locked, hash, slot)) != NULL;)
        if (slot->id[1] & ID_FORMER && slot_is_live(&locked, slot))
            return true;
    return false;
}

/* ---- Its policy ------------------------------------------------------------------------------ */

ration_status formers_note_cleared(struct table *table, uint32_t tag, ration_error *error)
{
    for (size_t i = 0; i < MAX_CLEARED_SCOPES; i++) {
        uint32_t found = 0;
        if (atomic_compare_exchange_strong(&table->header->cleared_tags[i], &found, tag) ||
            found == tag)
            return RATION_OK;
    }
    return fail(error, RATION_FULL,
                "%d policies have been cleared while keys from format 1 were left; wait until "
                "those have expired",
                MAX_CLEARED_SCOPES);
}

static bool was_cleared(const struct table *table, uint32_t tag)
{
    for (size_t i = 0; i < MAX_CLEARED_SCOPES && table->header->cleared_tags[i] != 0; i++)
        if (table->header->cleared_tags[i] == tag)
            return true;
    return false;
}

static void give_tag(const struct held_key *key)
{
    const struct locked_shard *locked = key->locked;
    for (struct slot *slot = NULL; (slot = slot_of_key(locked, key->hash.word[0], slot)) != NULL;) {
        if (slot_tag(slot) != TAG_UNKNOWN || !(slot->id[1] & ID_FORMER))
            continue;
        if (was_cleared(locked->table, key->hash.tag))
            slot_expire(locked, slot);
        word_store(&slot->id[1], ID_FORMER | (uint64_t)key->hash.tag << 32 | (uint32_t)slot->id[1]);
        ledger_add(&locked->shard->ledger, TAG_UNKNOWN, -1);
        ledger_add(&locked->shard->ledger, key->hash.tag, 1);
    }
}

/* ---- Its key --------------------------------------------------------------------------------- */

/* A copy that is there already is from a call that was killed, unless it is a block. */
static ration_status copy_to_digest(const struct held_call *held, struct slot slot)
{
    struct locked_shard *locked = held->keys->locked;
    struct key_hash hash = held->keys->hash;
    uint32_t change = id_fold(hash.word[1] ^ held->former_key->hash.word[1]) & ~15U;
    struct state_id id = {{hash.word[0], slot.id[1] ^ change}};
    struct shard *shard = locked->shard;
    const struct slot *copy = slot_find(locked, id);
    bool is_block = slot_type(&slot) == KIND_BLOCK;
    int64_t left_us = is_block ? block_slot_left_us(locked, &slot) : 0;
    if (slot_is_live(locked, copy) && (!is_block || block_slot_left_us(locked, copy) >= left_us))
        return RATION_OK;
    if (is_block) {
        word_store(&shard->blocked_until_us,
                   (uint64_t)most(shard->blocked_until_us, locked->now_us + left_us));
        TRY(block_keep_text(held, true, left_us));
    }
    struct state state = state_at(locked, id, NULL);
    TRY(state_make_room(&state, ROOM_FOR_OPERATOR));
    word_store(&shard->former_until_us, (uint64_t)most(shard->former_until_us, slot.expires_at_us));
    if (slot_chunk(&slot) == 0)
        return state_store(&state, slot.expires_at_us, slot.value);
    const struct ring_header *ring = chunk_address(locked->table, slot.value);
    return ring_write(&state, *ring, ring + 1, chunk_size(slot.value) - sizeof *ring,
                      slot.expires_at_us);
}

/* The states stay former ones, and the text of a block, which is the plain key, goes. */
static ration_status move_to_digest(const struct held_call *held)
{
    const struct held_key *plain = held->former_key;
    give_tag(plain);
    for (struct slot *slot = NULL;
         (slot = slot_of_key(plain->locked, plain->hash.word[0], slot)) != NULL;) {
        struct state_id id = slot_id(slot);
        if (!(id.word[1] & ID_FORMER) && slot_type(slot) % SLOT_RECEIPTS != KIND_BLOCK)
            continue;
        if (slot_is_live(plain->locked, slot) && slot_type(slot) != SLOT_BLOCK_TEXT) {
            TRY(slot_verify(plain->locked, slot));
            TRY(copy_to_digest(held, *slot));
        }
        TRY(slot_remove(plain->locked, slot_find(plain->locked, id)));
        slot = NULL;
    }
    return RATION_OK;
}

/* ---- Its rule -------------------------------------------------------------------------------- */

/* False unless the limit's key may have a state without a period that is for its rule. */
static bool find_periodless(const struct held_call *held, size_t index, struct state *former)
{
    const struct held_key *key = held_key_of(held, index);
    const ration_rule *rule = held->call->limits[index].rule;
    if (held->call->scope->name != NULL || rule_kind(rule) == KIND_LEASE)
        return false;
    struct state_id id = former_id(id_of(key->hash, former_lane(rule), rule_kind(rule)));
    *former = state_at(key->locked, id, rule);
    /* A bucket with a burst takes longer than its period to fill, and its time is rounded up. */
    wide longest_us =
        product(rule->period_us, most(rule_capacity(rule), rule->limit)) / (uint64_t)rule->limit;
    longest_us += rule->burst > rule->limit;
    /* A day may have 25 hours. */
    longest_us += rule->algorithm == RATION_CALENDAR ? (uint64_t)rule->period_us / 12 : 0;
    return !state_is_live(former) || rule_is_counter(rule) ||
           (uint64_t)(former->slot->expires_at_us - key->locked->now_us) <= longest_us;
}

/* Charges the state that lasts longer with what the other has used, as of its last hit. */
static ration_status merge(struct state *survivor, const struct state *other)
{
    const struct kind_methods *kind = kind_of(other->rule);
    struct verdict verdict;
    TRY(kind->judge(survivor, 0, true, &verdict));
    TRY(kind->judge(other, 0, true, &verdict));
    int64_t now_us = other->locked->now_us;
    int64_t at_us = rule_kind(other->rule) == KIND_BUCKET
                        ? now_us
                        : least(now_us, survivor->slot->expires_at_us - other->rule->period_us);
    int64_t cost = least(verdict.used, rule_max_count(other->rule));
    /* With no log space reserved, a log folds its hits if it has to. */
    return kind->charge(survivor, (struct charge){cost, at_us, .forced = true}, &verdict);
}

/* Leases cannot be merged, and stay apart in the rare case that a key has both. */
static ration_status adopt(struct state own, struct state former)
{
    const struct locked_shard *locked = own.locked;
    if (!state_is_live(&former) && !slot_is_live(locked, state_beside(&former).slot))
        return RATION_OK;
    if (state_is_live(&own)) {
        if (!state_is_live(&former) || rule_kind(own.rule) == KIND_LEASE)
            return RATION_OK;
        bool own_survives = own.slot->expires_at_us >= former.slot->expires_at_us;
        TRY(merge(own_survives ? &own : &former, own_survives ? &former : &own));
        if (own_survives)
            return state_remove(&former);
    }
    TRY(state_remove(&own));
    struct slot *slot = slot_find(locked, former.id);
    struct slot *receipts = state_beside(&former).slot;
    if (slot != NULL)
        shard_write(locked, &slot->id[1], own.id.word[1]);
    if (receipts != NULL)
        shard_write(locked, &receipts->id[1], own.id.word[1] | SLOT_RECEIPTS);
    shard_commit(locked);
    return RATION_OK;
}

ration_status formers_adopt(const struct held_call *held)
{
    if (held->former_key != NULL && may_have_formers(held->former_key->locked))
        TRY(move_to_digest(held));
    for (const struct held_key *key = held->keys; key < held->keys + held->key_count; key++)
        if (may_have_formers(key->locked))
            give_tag(key);
    for (size_t i = 0; i < held->call->count; i++) {
        if (held->call->limits[i].rule == NULL || !may_have_formers(held_key_of(held, i)->locked))
            continue;
        struct state own = held_state(held, i);
        struct state former = state_at(own.locked, former_id(own.id), own.rule);
        TRY(adopt(own, former));
        if (!held->call->peek && find_periodless(held, i, &former))
            TRY(adopt(held_state(held, i), former));
    }
    return RATION_OK;
}

ration_status formers_peek(const struct held_call *held)
{
    const struct slot *given[RATION_MAX_LIMITS] = {0};
    for (size_t i = 0; i < held->call->count; i++) {
        struct state former;
        bool is_for_it = find_periodless(held, i, &former) && state_is_live(&former);
        for (size_t earlier = 0; is_for_it && earlier < i; earlier++)
            is_for_it = given[earlier] != former.slot;
        if (!is_for_it)
            continue;
        given[i] = former.slot;
        struct state own = held_state(held, i);
        bool own_survives =
            state_is_live(&own) && own.slot->expires_at_us >= former.slot->expires_at_us;
        const struct kind_methods *kind = kind_of(own.rule);
        struct verdict *verdict = &held->answer->verdicts[i];
        TRY(kind->judge(own_survives ? &former : &own, 0, true, verdict));
        int64_t used = verdict->used;
        int64_t cost = held->call->limits[i].cost + used;
        TRY(kind->judge(own_survives ? &own : &former, least(cost, rule_capacity(own.rule)), true,
                        verdict));
        verdict->used += used;
        if (cost > rule_capacity(own.rule))
            verdict->wait_us = verdict->reset_in_us;
    }
    return RATION_OK;
}
