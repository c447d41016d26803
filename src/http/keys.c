#include "http/keys.h"

#include "config/tiers_file.h"
#include "http/key_values.h"

/* Of one policy's choices of a value for each part, the same or not. */
#define MAX_CHOICES 256

#define LONGEST_LABEL (sizeof "+header:")

void key_list_init(struct key_list *list)
{
    list->count = 0;
    list->address_prefix = 0;
    buffer_init(&list->text);
    buffer_init(&list->scratch);
}

void key_list_free(struct key_list *list)
{
    buffer_free(&list->text);
    buffer_free(&list->scratch);
}

/* One policy's keys, while they are being made. */
struct maker {
    struct key_list *list;
    const ration_policy *policy;
    const struct visit *visit;
    size_t first; /* the list's count before them */
    size_t end;   /* the most that it may come to */
    bool overflowed;
    ration_error *error;
};

static struct span address_key(const struct maker *maker)
{
    struct key_list *list = maker->list;
    if (list->address_prefix != maker->policy->ipv6_prefix) {
        list->address_prefix = maker->policy->ipv6_prefix;
        list->address_len =
            ration_address_key(&maker->visit->client, list->address_prefix, list->address);
    }
    return span_at(list->address, list->address_len);
}

/* Where the request has no value for a part, the client's address stands in. */
static ration_status write_part(const struct maker *maker, const struct key_part *part,
                                struct span value)
{
    const struct key_recipe *recipe = maker->policy->key;
    struct buffer *text = &maker->list->text;
    struct page page = {.size = LONGEST_LABEL + RATION_TEXT_SIZE + 3 * span_len(value)};
    page.text = buffer_room(text, page.size);
    if (page.text == NULL)
        return fail_no_memory(maker->error);
    if (part != recipe->parts)
        page_put_char(&page, '+');
    if (part->source == FROM_GLOBAL) {
        page_put(&page, "global");
    } else if (span_is_empty(value)) {
        page_put_span(&page, address_key(maker));
    } else {
        page_put(&page, key_source_names[part->source]);
        page_put_char(&page, ':');
        if (recipe->part_count == 1)
            page_put_span(&page, value);
        else
            page_put_encoded(&page, value, "+%");
    }
    text->len += page.len;
    return RATION_OK;
}

/* Lists the text from `offset` on as a key, unless the policy has that key already. */
static void keep(struct maker *maker, const ration_policy *tier, size_t offset)
{
    struct key_list *list = maker->list;
    struct span key = span_at(list->text.bytes + offset, list->text.len - offset);
    bool is_new = true;
    for (size_t i = maker->first; i < list->count; i++)
        is_new &= !spans_are_equal(
            key, span_at(list->text.bytes + list->keys[i].offset, list->keys[i].len));
    maker->overflowed |= is_new && list->count == maker->end;
    if (is_new && !maker->overflowed)
        list->keys[list->count++] = (struct listed_key){tier, offset, span_len(key), false};
    else
        list->text.len = offset;
}

static ration_status add_address(struct maker *maker, const ration_policy *tier)
{
    struct buffer *text = &maker->list->text;
    struct span address = address_key(maker);
    char *room = buffer_room(text, span_len(address));
    if (room == NULL)
        return fail_no_memory(maker->error);
    memcpy(room, address.from, span_len(address));
    text->len += span_len(address);
    keep(maker, tier, text->len - span_len(address));
    return RATION_OK;
}

/* Replaces the text from `offset` on, which is too long for a key, by its digest. */
static void shorten(struct buffer *text, size_t offset)
{
    struct digest digest = digest_of(text->bytes + offset, text->len - offset);
    struct page page = {.text = text->bytes + offset, .size = text->len - offset};
    page_put(&page, "digest:");
    for (size_t i = 0; i < sizeof digest; i++)
        page_put_hex(&page, (uint8_t)(digest.word[i / 8] >> 8 * (i % 8)));
    text->len = offset + page.len;
}

static ration_status add_key(struct maker *maker, const struct key_value *values)
{
    struct key_list *list = maker->list;
    const ration_policy *policy = maker->policy;
    const ration_policy *tier = NULL;
    size_t offset = list->text.len;
    for (size_t i = 0; i < policy->key->part_count; i++) {
        const struct key_part *part = &policy->key->parts[i];
        char *room = buffer_room(&list->scratch, KEY_VALUE_ROOM(values[i]));
        if (room == NULL)
            return fail_no_memory(maker->error);
        struct span value = key_value_spell(part, values[i], room);
        TRY(write_part(maker, part, value));
        if (policy->tiers_file != NULL && part == policy->key->listed)
            tier = tier_of_value(policy, value);
    }
    if (policy->tiers_file != NULL && tier == NULL)
        tier = tier_of_address(policy, &maker->visit->client);
    if (tier == NULL)
        tier = policy;

    if (list->text.len - offset <= RATION_MAX_KEY_LEN) {
        keep(maker, tier, offset);
        return RATION_OK;
    }
    /* A site may read only the start of so long a value, so its sender is counted as well. */
    shorten(&list->text, offset);
    keep(maker, tier, offset);
    return add_address(maker, tier);
}

/* Steps through the choices of a value for each part, as an odometer does. */
static bool next_choice(const struct key_recipe *recipe, const struct visit *visit,
                        struct key_value *values)
{
    for (size_t i = 0; i < recipe->part_count; i++) {
        if (key_value_next(&recipe->parts[i], visit, &values[i]))
            return true;
        if (i + 1 < recipe->part_count)
            values[i] = key_value_first(&recipe->parts[i], visit);
    }
    return false;
}

/* Leaving a key out would be a way round its limit, and an error one round a gateway that fails
 * open. So a request with too many is refused. */
static ration_status deny(struct maker *maker)
{
    maker->list->count = maker->first;
    maker->overflowed = false;
    TRY(add_address(maker, maker->policy));
    maker->list->keys[maker->first].denied = true;
    return RATION_OK;
}

ration_status key_list_add(struct key_list *list, const ration_policy *policy,
                           const struct visit *visit, size_t room, ration_error *error)
{
    struct maker maker = {list, policy, visit, list->count, list->count + room, false, error};
    const struct key_recipe *recipe = policy->key;
    struct key_value values[KEY_MAX_PARTS];
    for (size_t i = 0; i < recipe->part_count; i++)
        values[i] = key_value_first(&recipe->parts[i], visit);
    for (size_t choices = 0; choices < MAX_CHOICES && !maker.overflowed; choices++) {
        TRY(add_key(&maker, values));
        if (!maker.overflowed && !next_choice(recipe, visit, values))
            return RATION_OK;
    }
    return deny(&maker);
}
