#include "store/local/table/tags.h"

#include "store/local/table/slots.h"

void tags_add(const struct place *place)
{
    if (place->shard->tagging > TAGS_UNDER_WAY)
        return;
    word_store(&place->shard->tagging, TAGS_UNDER_WAY);
    for (struct slot *slot = place->slots; slot < place->slots + place->slot_count; slot++)
        if (slot_is_taken(slot) && slot_tag(place, slot) != TAG_UNKNOWN)
            word_store(&slot->id[1], id_with_tag(TAG_UNKNOWN, id_fold(slot->id[1])));
    word_store(&place->shard->tagging, place->shard->filled > 0 ? TAGS_SOME_UNKNOWN : TAGS_ALL);
}

static bool was_cleared(const struct table *table, uint32_t tag)
{
    for (size_t i = 0; table_is_file(table) && i < MAX_CLEARED_SCOPES; i++) {
        uint32_t cleared = table->header->cleared_tags[i];
        if (cleared == 0 || cleared == tag)
            return cleared != 0;
    }
    return false;
}

void tags_claim(struct place place, struct key_hash hash)
{
    struct key_hash unknown = {{hash.word[0], hash.word[1]}, TAG_UNKNOWN};
    for (struct slot *slot = NULL; (slot = slot_of_key(&place, unknown, slot)) != NULL;) {
        if (was_cleared(place.table, hash.tag))
            slot_set_expiry(&place, slot, 0);
        place_write(&place, &slot->id[1], id_with_tag(hash.tag, (uint32_t)slot->id[1]));
        place_commit(&place);
    }
}

ration_status tags_note_cleared(struct table *table, uint32_t tag, ration_error *error)
{
    for (size_t i = 0; i < MAX_CLEARED_SCOPES; i++) {
        uint32_t found = 0;
        if (atomic_compare_exchange_strong(&table->header->cleared_tags[i], &found, tag) ||
            found == tag)
            return RATION_OK;
    }
    return fail(error, RATION_FULL,
                "%d policies have been cleared while keys from format 1 were left; wait until "
                "those have expired, and purge",
                MAX_CLEARED_SCOPES);
}
