/* A ring of receipts, in the order of their issue. It lies beside its state, or is a lease's state.
 *
 * A receipt is good while its take still counts, and only then can it be refunded. Under a rule
 * with a unit it is kept for longer, so that a take that has lapsed can still be settled upwards.
 */
#include "store/local/kinds/kind.h"

#define SIFT_SAMPLES 128

static bool is_cancelled(const struct kept_receipt *receipt)
{
    return receipt->nonce <= RECEIPT_NO_GAP;
}

static bool is_valid(const struct kept_receipt *receipt)
{
    return (uint64_t)receipt->cost <= RATION_MAX_QUOTA && is_plausible_time(receipt->moment_us) &&
           is_plausible_time(receipt->until_us);
}

static int64_t kept_until_us(const struct state *list, const struct kept_receipt *receipt)
{
    bool may_be_settled = rule_has_unit(list->rule) && receipt->until_us != 0 &&
                          !is_cancelled(receipt) && is_plausible_time(receipt->moment_us);
    return most(receipt->until_us, may_be_settled ? receipt->moment_us + SETTLE_TIME_US : 0);
}

static bool is_kept(const struct state *list, const void *receipt)
{
    return kept_until_us(list, receipt) > list->locked->now_us;
}

/* Judges by every `step`th receipt. With a quarter to spare, the next sifting is as far away as
 * this one was long. */
static size_t wanted_after_sifting(const struct state *list, const struct ring *ring, size_t step)
{
    size_t kept = 0;
    for (size_t i = 0; i < ring->count; i += step)
        kept += is_kept(list, receipt_at(ring, i)) ? step : 0;
    return kept + kept / 4 + 1;
}

ration_status receipts_reserve(struct state *list)
{
    if (!state_is_live(list))
        return ring_start(list, sizeof(struct kept_receipt));
    struct ring ring;
    TRY(receipts_open(list, &ring));
    size_t first = 0;
    while (first < ring.count && !is_kept(list, receipt_at(&ring, first)))
        first++;
    if (first > 0) {
        ring_keep(list->locked, &ring, first, ring.count);
        shard_commit(list->locked);
    }
    if (ring.count < ring.capacity) {
        ring_shrink(list, &ring);
        return RATION_OK;
    }
    /* Receipts that were spent behind one that is still good go when they would make it grow. A
     * long ring is not read through, take after take, to learn that no chunk will hold it. */
    size_t step = (ring.count / SIFT_SAMPLES) | 1;
    if (step > 1)
        TRY(chunk_allocate(list, sizeof *ring.header +
                                     wanted_after_sifting(list, &ring, step) * ring.width));
    return ring_move(list, &ring, wanted_after_sifting(list, &ring, 1), is_kept);
}

ration_status receipts_add(const struct state *list, struct kept_receipt receipt)
{
    if (list->slot == NULL)
        return report_damage(list->locked, "a key is not where a search for it ends");
    struct ring ring;
    TRY(receipts_open(list, &ring));
    receipt.until_us = most(receipt.until_us, 1);
    *receipt_at(&ring, ring.count) = receipt;
    ring_keep(list->locked, &ring, 0, ring.count + 1);
    slot_set_expiry(list->locked, list->slot,
                    most(list->slot->expires_at_us, kept_until_us(list, &receipt)));
    shard_commit(list->locked);
    return RATION_OK;
}

void receipts_void(struct locked_shard locked, struct state_id id)
{
    struct state list = state_beside(&(struct state){&locked, .id = id});
    struct ring ring;
    /* A damaged list refunds nothing as it is. */
    if (state_is_live(&list) && receipts_open(&list, &ring) == RATION_OK) {
        ring_keep(&locked, &ring, 0, 0);
        shard_commit(&locked);
    }
}

ration_status receipt_find(struct state state, struct receipt receipt, struct found_receipt *found)
{
    bool is_lease = rule_kind(state.rule) == KIND_LEASE;
    *found = (struct found_receipt){state, .list = is_lease ? state : state_beside(&state)};
    if (!state_is_live(&found->list))
        return RATION_OK;
    struct ring *ring = &found->ring;
    TRY(receipts_open(&found->list, ring));
    size_t first = 0;
    for (size_t end = ring->count; first < end;) {
        size_t middle = (first + end) / 2;
        if (receipt_at(ring, middle)->issued_at_us < receipt.issued_at_us)
            first = middle + 1;
        else
            end = middle;
    }
    for (found->index = first; found->index < ring->count; found->index++) {
        struct kept_receipt entry = *receipt_at(ring, found->index);
        if (entry.issued_at_us != receipt.issued_at_us)
            break;
        if ((entry.nonce | RECEIPT_NO_GAP) != receipt.nonce || is_cancelled(&entry) ||
            !is_kept(&state, &entry))
            continue;
        if (!is_valid(&entry))
            return report_damage(state.locked, "a receipt is not valid; clear the key");
        found->paid = entry;
        break;
    }
    return RATION_OK;
}

void receipt_spend(struct found_receipt *found, int64_t sooner_us)
{
    const struct locked_shard *locked = found->list.locked;
    struct ring *ring = &found->ring;
    word_store(&receipt_at(ring, found->index)->until_us, 0);
    for (size_t i = found->index + 1; sooner_us > 0 && i < ring->count; i++) {
        struct kept_receipt *later = receipt_at(ring, i);
        if (later->until_us > 0)
            word_store(&later->until_us, (uint64_t)most(later->until_us - sooner_us, 1));
    }
    size_t end = ring->count;
    while (end > 0 && !is_kept(&found->list, receipt_at(ring, end - 1)))
        end--;
    ring_keep(locked, ring, 0, end);
    if (end == 0)
        slot_set_expiry(locked, found->list.slot, locked->now_us);
    shard_commit(locked);
}

bool receipt_find_last_cancelled(struct found_receipt *found)
{
    for (found->index = found->ring.count; found->index-- > 0;) {
        found->paid = *receipt_at(&found->ring, found->index);
        if (found->paid.until_us > found->list.locked->now_us)
            return is_cancelled(&found->paid) && is_valid(&found->paid);
    }
    return false;
}

ration_status receipts_verify(const struct locked_shard *locked, const struct slot *slot)
{
    struct ring ring;
    TRY(ring_open(locked, slot, sizeof(struct kept_receipt), &ring));
    int64_t previous_us = 0;
    for (size_t i = 0; i < ring.count; i++) {
        const struct kept_receipt *entry = receipt_at(&ring, i);
        if (entry->issued_at_us < previous_us || entry->until_us > slot->expires_at_us ||
            !is_valid(entry))
            return report_damage(locked, "a key's receipts are out of order");
        previous_us = entry->issued_at_us;
    }
    return RATION_OK;
}
