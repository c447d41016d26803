#include "store/local/kinds/receipt_list.h"

#include "store/local/table/slots.h"

static struct kept_receipt *entry_at(const struct ring *ring, size_t index)
{
    return ring_entry(ring, index);
}

static bool is_good(const struct place *place, const struct kept_receipt *entry)
{
    return entry->until_us > place->now_us;
}

static ration_status open_with_room(struct place *place, struct state_id id, struct slot **slot,
                                    struct ring *ring, ration_error *error)
{
    *slot = slot_find(place, receipt_list_id(id));
    TRY(ring_open_or_add(place, receipt_list_id(id), slot, ring, error));
    size_t first = 0;
    while (first < ring->count && !is_good(place, entry_at(ring, first)))
        first++;
    ring_keep(place, ring, first, ring->count);
    place_commit(place);
    return ring_fit(place, *slot, ring, ring->count + 1, error);
}

ration_status receipt_list_reserve(struct place *place, struct state_id id, ration_error *error)
{
    struct slot *slot;
    struct ring ring;
    return open_with_room(place, id, &slot, &ring, error);
}

ration_status receipt_list_add(struct place *place, struct state_id id, struct kept_receipt entry,
                               ration_error *error)
{
    struct slot *slot;
    struct ring ring;
    TRY(open_with_room(place, id, &slot, &ring, error));
    *entry_at(&ring, ring.count) = entry;
    ring_keep(place, &ring, 0, ring.count + 1);
    slot_set_expiry(place, slot, most(slot->expires_at_us, entry.until_us));
    place_commit(place);
    return RATION_OK;
}

void receipt_list_void(const struct place *place, struct state_id id)
{
    const struct slot *slot = slot_find_live(place, receipt_list_id(id));
    struct ring ring;
    /* A damaged receipt list refunds nothing as it is. */
    if (slot != NULL && ring_open(place, slot, &ring, NULL) == RATION_OK) {
        ring_keep(place, &ring, 0, 0);
        place_commit(place);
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

ration_status receipt_list_find(const struct place *place, struct state_id id,
                                struct receipt receipt, struct claim *claim, ration_error *error)
{
    claim->entry = (struct kept_receipt){0};
    const struct slot *slot = slot_find_live(place, receipt_list_id(id));
    if (slot == NULL)
        return RATION_OK;
    const struct ring *ring = &claim->ring;
    TRY(ring_open(place, slot, &claim->ring, error));
    for (size_t i = first_issued_at(ring, receipt.issued_at_us); i < ring->count; i++) {
        struct kept_receipt entry = *entry_at(ring, i);
        if (entry.issued_at_us != receipt.issued_at_us)
            break;
        if (entry.nonce != receipt.nonce || !is_good(place, &entry))
            continue;
        if (entry.cost < 1 || entry.cost > RATION_MAX_COUNT || entry.moment_us < 0)
            return fail_damaged(error, "a receipt is not valid; clear the key");
        claim->index = i;
        claim->entry = entry;
        break;
    }
    return RATION_OK;
}

void receipt_list_spend(const struct place *place, struct claim *claim, int64_t sooner_us)
{
    struct ring *ring = &claim->ring;
    word_store(&entry_at(ring, claim->index)->until_us, 0);
    for (size_t i = claim->index + 1; sooner_us > 0 && i < ring->count; i++) {
        struct kept_receipt *later = entry_at(ring, i);
        word_store(&later->until_us, (uint64_t)(most(later->until_us, sooner_us) - sooner_us));
    }
    size_t end = ring->count;
    while (end > 0 && !is_good(place, entry_at(ring, end - 1)))
        end--;
    ring_keep(place, ring, 0, end);
    place_commit(place);
}
