/* Keys that an operator or a program gives: as they are shown, in plain text, or as a bare value.
 */
#include "config/key_text.h"
#include "config/tiers_file.h"
#include "http/client.h"
#include "http/keys.h"

/* A key cut into the texts of its parts. One that does not have the policy's parts is one value. */
struct given {
    const ration_key_part *parts;
    struct span texts[KEY_MAX_PARTS];
    size_t count;
};

static void split(const struct key_recipe *recipe, struct span key, struct given *given)
{
    size_t count = 1;
    for (const char *c = key.from; c < key.to && recipe->part_count > 1; c++)
        count += *c == '+';
    bool has_parts = count == recipe->part_count || recipe->listed == NULL;
    given->parts = has_parts ? recipe->parts : recipe->listed;
    given->count = has_parts ? recipe->part_count : 1;
    for (size_t i = 0; i + 1 < given->count; i++)
        given->texts[i] = span_cut(&key, '+');
    given->texts[given->count - 1] = key;
}

/* Empty for an address, and without a digest for what is no secret. */
static struct listed_value value_of(const struct given *given, size_t index,
                                    char room[SPELLING_ROOM(RATION_MAX_KEY_LEN)],
                                    char digest[KEY_DIGEST_SIZE])
{
    const ration_key_part *part = &given->parts[index];
    struct span text = given->texts[index];
    struct listed_value none = {span_of(""), span_of("")};
    struct network network;
    if (key_is_digest(part, text))
        return (struct listed_value){none.text, text};
    if (span_is_empty(text) || network_read(text.from, span_len(text), &network))
        return none;
    if (!key_cut_label(part, &text) && part == app_key_recipe.parts)
        return none;
    if (given->count > 1)
        text = span_decode(text, '+', room);
    /* A path in a key is decoded already. */
    if (part->source != RATION_KEY_PATH)
        text = key_spell(part, text, room);
    return (struct listed_value){text, key_digest(part, text, digest)};
}

static const struct key_recipe *recipe_of(const ration_policy *policy)
{
    return policy->sets_key ? policy->key : &app_key_recipe;
}

/* The parts that a key's labels speak of. If a "+" lies in a value, the key is that one part. */
static const struct key_recipe *guess_recipe(struct span key, struct key_recipe *recipe)
{
    *recipe = (struct key_recipe){0};
    while (!span_is_empty(key) && recipe->part_count < KEY_MAX_PARTS) {
        struct span text = span_cut(&key, '+');
        ration_key_part *part = &recipe->parts[recipe->part_count++];
        *part = (ration_key_part){RATION_KEY_HEADER, "Authorization"};
        while (part->source > RATION_KEY_IP && !key_cut_label(part, &text))
            part->source--;
        if (part->source >= RATION_KEY_QUERY && recipe->listed == NULL)
            recipe->listed = part;
        struct network network;
        if (part->source == RATION_KEY_IP && !span_is(text, "global") &&
            !network_read(text.from, span_len(text), &network)) {
            recipe->part_count = 1;
            break;
        }
    }
    return recipe;
}

static bool is_shortened(struct span key)
{
    return span_len(key) == SHORT_KEY_LEN && span_skip(&key, "digest:") && span_is_name(key);
}

size_t key_as_stored(const ration_policy *policy, const void *key, size_t len,
                     char out[RATION_MAX_KEY_LEN])
{
    struct span whole = span_at(key, len);
    if ((policy != NULL && !key_may_be_secret(policy, key, len)) || len > RATION_MAX_KEY_LEN ||
        is_shortened(whole))
        return 0;
    struct given given;
    struct key_recipe guess;
    split(policy != NULL ? recipe_of(policy) : guess_recipe(whole, &guess), whole, &given);
    char text[RATION_MAX_KEY_LEN + KEY_MAX_PARTS * KEY_DIGEST_SIZE];
    struct page page = {.text = text, .size = sizeof text};
    for (size_t i = 0; i < given.count; i++) {
        char room[SPELLING_ROOM(RATION_MAX_KEY_LEN)];
        char digest[KEY_DIGEST_SIZE];
        struct listed_value value = value_of(&given, i, room, digest);
        page_put(&page, i > 0 ? "+" : "");
        if (!span_is_empty(value.digest)) {
            page_put_span(&page, value.digest);
            continue;
        }
        /* A short variable is stored in plain text, but with its label. */
        struct span rest = given.texts[i];
        if (given.parts[i].source == RATION_KEY_VARIABLE && !span_is_empty(value.text) &&
            !key_cut_label(&given.parts[i], &rest))
            page_put(&page, "variable:");
        page_put_span(&page, given.texts[i]);
    }
    struct span stored = span_at(text, page.len);
    if (spans_are_equal(stored, whole))
        return 0;
    if (page.len > RATION_MAX_KEY_LEN) {
        key_shorten(stored, out);
        return SHORT_KEY_LEN;
    }
    memcpy(out, text, page.len);
    return page.len;
}

const ration_policy *tier_of_key(const ration_policy *policy, const void *key, size_t len,
                                 const ration_address *client)
{
    if (policy->tiers_file == NULL || len > RATION_MAX_KEY_LEN)
        return NULL;
    const struct key_recipe *recipe = recipe_of(policy);
    struct given given;
    split(recipe, span_at(key, len), &given);
    char room[SPELLING_ROOM(RATION_MAX_KEY_LEN)];
    char digest[KEY_DIGEST_SIZE];
    struct listed_value value = {0};
    struct network network = {.prefix = 128};
    bool has_network = client != NULL;
    if (has_network)
        network.first = *client;
    for (size_t i = 0; i < given.count; i++) {
        if (&given.parts[i] == recipe->listed)
            value = value_of(&given, i, room, digest);
        has_network =
            has_network || network_read(given.texts[i].from, span_len(given.texts[i]), &network);
    }
    char lower[RATION_MAX_KEY_LEN];
    return tier_listed(policy, value, has_network ? &network : NULL, lower);
}

ration_status key_of_client(const ration_policy *policy, const ration_address *client,
                            char out[RATION_TEXT_SIZE], size_t *len, ration_error *error)
{
    if (policy != NULL && !policy->counts_by_address &&
        !(policy->has_secret_key && policy->key->part_count == 1))
        return fail(error, RATION_INVALID,
                    "policy %s has key = %s, which a client's address alone does not make; give "
                    "the key that ration explain shows",
                    policy->scope.name, policy->key->text);
    *len = policy != NULL ? client_key(client, client_prefix(policy, client), out)
                          : ration_address_key(client, 0, out);
    return RATION_OK;
}
