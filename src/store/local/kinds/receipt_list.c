#include "store/local/kinds/receipt_list.h"

#define WIDTH sizeof(struct kept_receipt)

static struct kept_receipt *entry_at(const struct ring *ring, size_t index)
{
    return ring_entry(ring, index);
}

static int64_t kept_until_us(const struct state *state, const struct kept_receipt *receipt)
{
    bool may_be_settled = rule_has_unit(state->rule) && receipt->until_us != 0 &&
                          !receipt_is_cancelled(receipt) && receipt->moment_us <= 2 * CLOCK_END_US;
    return may_be_settled ? most(receipt->until_us, receipt->moment_us + SETTLE_TIME_US)
                          : receipt->until_us;
}

static bool is_kept(const void *state, const void *receipt)
{
    return kept_until_us(state, receipt) > ((const struct state *)state)->locked->now_us;
}

ration_status receipt_list_open(const struct locked_shard *locked, const struct slot *slot,
                                struct ring *ring, ration_error *error)
{
    return ring_open(locked, slot, WIDTH, ring, error);
}

static ration_status open_with_room(const struct state *state, struct state_id id,
                                    struct slot **slot, struct ring *ring, ration_error *error)
{
    struct locked_shard *locked = state->locked;
    *slot = slot_find(locked, id);
    if (!slot_is_live(locked, *slot))
        return ring_start(locked, id, slot, WIDTH, 1, ring, error);
    TRY(receipt_list_open(locked, *slot, ring, error));
    size_t first = 0;
    while (first < ring->count && !is_kept(state, entry_at(ring, first)))
        first++;
    if (first > 0) {
        ring_keep(locked, ring, first, ring->count);
        shard_commit(locked);
    }
    /* Receipts that were spent behind one that is still good go when they would make it grow. */
    return ring->count < ring->capacity ? ring_fit(locked, *slot, ring, ring->count + 1, error)
                                        : ring_sift(locked, *slot, ring, is_kept, state, error);
}

ration_status receipt_list_reserve(const struct state *state, struct state_id id,
                                   ration_error *error)
{
    struct slot *slot;
    struct ring ring;
    return open_with_room(state, id, &slot, &ring, error);
}

ration_status receipt_list_add(const struct state *state, struct state_id id,
                               struct kept_receipt receipt, ration_error *error)
{
    const struct locked_shard *locked = state->locked;
    struct slot *slot;
    struct ring ring;
    TRY(open_with_room(state, id, &slot, &ring, error));
    receipt.until_us = most(receipt.until_us, 1);
    *entry_at(&ring, ring.count) = receipt;
    ring_keep(locked, &ring, 0, ring.count + 1);
    slot_set_expiry(locked, slot, most(slot->expires_at_us, kept_until_us(state, &receipt)));
    shard_commit(locked);
    return RATION_OK;
}

void receipt_list_void(struct locked_shard locked, struct state_id state_id)
{
    const struct slot *slot = slot_find_live(&locked, receipt_list_id(state_id));
    struct ring ring;
    /* A damaged list refunds nothing as it is. */
    if (slot != NULL && receipt_list_open(&locked, slot, &ring, NULL) == RATION_OK) {
        ring_keep(&locked, &ring, 0, 0);
        shard_commit(&locked);
    }
}

static size_t first_issued_at(const struct ring *ring, int64_t time_us)
{
    size_t low = 0;
    for (size_t high = ring->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (entry_at(ring, middle)->issued_at_us < time_us)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_valid(const struct kept_receipt *receipt)
{
    return (uint64_t)receipt->cost <= RATION_MAX_QUOTA &&
           (uint64_t)receipt->moment_us <= 2 * CLOCK_END_US &&
           (uint64_t)receipt->until_us <= 2 * CLOCK_END_US;
}

ration_status receipt_list_find(const struct state *state, struct state_id id,
                                struct receipt receipt, struct found_receipt *found,
                                ration_error *error)
{
    *found = (struct found_receipt){.state = state, .slot = slot_find_live(state->locked, id)};
    if (found->slot == NULL)
        return RATION_OK;
    const struct ring *ring = &found->ring;
    TRY(receipt_list_open(state->locked, found->slot, &found->ring, error));
    for (size_t i = first_issued_at(ring, receipt.issued_at_us); i < ring->count; i++) {
        struct kept_receipt entry = *entry_at(ring, i);
        if (entry.issued_at_us != receipt.issued_at_us)
            break;
        if ((entry.nonce | RECEIPT_NO_GAP) != receipt.nonce || receipt_is_cancelled(&entry) ||
            !is_kept(state, &entry))
            continue;
        if (!is_valid(&entry))
            return fail_damaged(error, "a receipt is not valid; clear the key");
        found->index = i;
        found->paid = entry;
        break;
    }
    return RATION_OK;
}

void receipt_list_spend(struct found_receipt *found, int64_t sooner_us)
{
    struct ring *ring = &found->ring;
    word_store(&entry_at(ring, found->index)->until_us, 0);
    for (size_t i = found->index + 1; sooner_us > 0 && i < ring->count; i++) {
        struct kept_receipt *later = entry_at(ring, i);
        if (later->until_us > 0)
            word_store(&later->until_us, (uint64_t)most(later->until_us - sooner_us, 1));
    }
    size_t end = ring->count;
    while (end > 0 && !is_kept(found->state, entry_at(ring, end - 1)))
        end--;
    const struct locked_shard *locked = found->state->locked;
    ring_keep(locked, ring, 0, end);
    if (end == 0)
        slot_set_expiry(locked, found->slot, locked->now_us);
    shard_commit(locked);
}

void receipt_list_cancel(const struct found_receipt *found)
{
    word_store(&entry_at(&found->ring, found->index)->nonce, found->paid.nonce & RECEIPT_NO_GAP);
}

bool receipt_list_find_last_cancelled(struct found_receipt *found)
{
    for (found->index = found->ring.count; found->index-- > 0;) {
        found->paid = *entry_at(&found->ring, found->index);
        if (receipt_is_good(found->state->locked, &found->paid))
            return receipt_is_cancelled(&found->paid) && is_valid(&found->paid);
    }
    return false;
}

ration_status receipt_list_verify(const struct locked_shard *locked, const struct slot *slot,
                                  ration_error *error)
{
    struct ring ring;
    TRY(receipt_list_open(locked, slot, &ring, error));
    int64_t previous_us = 0;
    for (size_t i = 0; i < ring.count; i++) {
        const struct kept_receipt *entry = entry_at(&ring, i);
        if (entry->issued_at_us < previous_us || entry->until_us > slot->expires_at_us ||
            !is_valid(entry))
            return fail_damaged(error, "a key's receipts are out of order");
        previous_us = entry->issued_at_us;
    }
    return RATION_OK;
}
