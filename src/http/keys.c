#include "http/keys.h"

#include "config/key_text.h"
#include "config/tiers_file.h"
#include "http/client.h"
#include "http/path.h"
#include "http/values.h"

/* Of one policy's choices of a value for each part, the same or not. */
#define MAX_CHOICES 256

/* One policy's keys, while they are being made. */
struct maker {
    struct matched *matched;
    struct visit *visit;
    const ration_policy *policy;
    const struct key_recipe *recipe;
    unsigned alias;
    bool for_denials;
    size_t first; /* the count before them */
    size_t end;   /* the most that it may come to */
    bool overflowed;
    ration_error *error;
};

void key_shorten(struct span key, char out[SHORT_KEY_LEN])
{
    struct digest digest = digest_of(key.from, span_len(key));
    struct page page = {.text = out, .size = SHORT_KEY_LEN};
    page_put(&page, "digest:");
    for (size_t i = 0; i < sizeof digest; i++)
        page_put_hex(&page, (uint8_t)(digest.word[i / 8] >> 8 * (i % 8)));
}

/* Most of a request's policies have the same. */
static struct span address_key(struct visit *visit, const ration_policy *policy)
{
    int prefixes = policy->ipv4_prefix << 8 | policy->ipv6_prefix;
    if (visit->address_prefixes != prefixes) {
        visit->address_prefixes = prefixes;
        visit->address_in_text = SIZE_MAX;
        visit->address_len =
            client_key(&visit->client, client_prefix(policy, &visit->client), visit->address);
    }
    return span_at(visit->address, visit->address_len);
}

/* ---- The short ways, for the usual keys. Each is false if a key needs the long one. -----------
 */

/* It shares the text of an earlier policy's, and so a store need hash that only once. */
static bool add_address(struct matched *matched, const ration_policy *policy, struct visit *visit)
{
    struct buffer *text = &matched->text;
    if (policy->tiers_file != NULL || text->len + sizeof visit->address > text->size)
        return false;
    size_t len = span_len(address_key(visit, policy));
    if (visit->address_in_text == SIZE_MAX) {
        visit->address_in_text = text->len;
        memcpy(text->bytes + text->len, visit->address, sizeof visit->address);
        text->len += len;
    }
    matched->keys[matched->count++] = (struct matched_key){
        .policy = policy, .key = text->bytes + visit->address_in_text, .key_len = len};
    return true;
}

/* For a header that the request has once. */
static bool add_header(struct matched *matched, const ration_policy *policy, struct visit *visit)
{
    const ration_key_part *part = policy->key->parts;
    struct buffer *text = &matched->text;
    struct span value = header_given_once(visit->request, part->name);
    size_t room = sizeof "header:" + SPELLING_ROOM(span_len(value));
    if (span_is_empty(value) || room > RATION_MAX_KEY_LEN ||
        text->len + KEY_DIGEST_SIZE + 2 * room > text->size)
        return false;
    char *place = text->bytes + text->len;
    char *spelling = place + KEY_DIGEST_SIZE + room;
    value = key_spell(part, value, spelling);
    struct span digest = key_digest(part, value, place);
    char *former = place + span_len(digest);
    char *end = mempcpy(stpcpy(former, "header:"), value.from, span_len(value));
    const ration_policy *tier =
        tier_listed(policy, (struct listed_value){{end - span_len(value), end}, digest},
                    &(struct network){visit->client, 128}, spelling);
    matched->keys[matched->count++] =
        (struct matched_key){.policy = tier != NULL ? tier : policy,
                             .tier_source = tier != NULL ? RATION_TIER_FILE : RATION_TIER_NONE,
                             .key = place,
                             .key_len = span_len(digest),
                             .former_key = former,
                             .former_key_len = (size_t)(end - former)};
    text->len = (size_t)(end - text->bytes);
    return true;
}

/* ---- Keeping a key --------------------------------------------------------------------------- */

/* Makes room for more text, and takes the keys along if that moves it. */
static ration_status make_room(const struct maker *maker, size_t more)
{
    struct matched *matched = maker->matched;
    if (matched->text.len + more <= matched->text.size)
        return RATION_OK;
    size_t count = matched->count;
    ptrdiff_t offsets[RATION_MAX_REQUESTS];
    for (size_t i = 0; i < count; i++)
        offsets[i] = matched->keys[i].key - matched->text.bytes;
    if (buffer_room(&matched->text, more) == NULL)
        return fail_no_memory(maker->error);
    for (size_t i = 0; i < count; i++) {
        struct matched_key *key = &matched->keys[i];
        key->key = matched->text.bytes + offsets[i];
        if (key->former_key != NULL)
            key->former_key = key->key + key->key_len;
    }
    return RATION_OK;
}

static const char *append(struct buffer *text, struct span key, size_t *len)
{
    char *place = text->bytes + text->len;
    *len = span_len(key) <= RATION_MAX_KEY_LEN ? span_len(key) : SHORT_KEY_LEN;
    if (*len == span_len(key))
        memcpy(place, key.from, *len);
    else
        key_shorten(key, place);
    text->len += *len;
    return place;
}

/* Lists the key, unless the policy has it already. `listed` is its tier in the file, or NULL. */
static ration_status keep(struct maker *maker, const ration_policy *listed, struct span key,
                          struct span former)
{
    struct matched *matched = maker->matched;
    TRY(make_room(maker, span_len(key) + span_len(former)));
    size_t len_before = matched->text.len;
    struct matched_key kept = {.policy = listed != NULL ? listed : maker->policy,
                               .tier_source = listed != NULL ? RATION_TIER_FILE : RATION_TIER_NONE};
    /* An application chooses among limits, and cannot lift an operator's ban. */
    const char *name = maker->visit->request->tier;
    const ration_policy *named = name != NULL ? policy_find_tier(maker->policy, name) : NULL;
    if (named != NULL && !kept.policy->denies)
        kept = (struct matched_key){.policy = named, .tier_source = RATION_TIER_NAMED};
    kept.key = append(&matched->text, key, &kept.key_len);
    if (!span_is_empty(former))
        kept.former_key = append(&matched->text, former, &kept.former_key_len);

    bool is_new = true;
    for (size_t i = maker->first; i < matched->count; i++)
        is_new &= !spans_are_equal(span_at(kept.key, kept.key_len),
                                   span_at(matched->keys[i].key, matched->keys[i].key_len));
    maker->overflowed |= is_new && matched->count == maker->end;
    if (is_new && !maker->overflowed)
        matched->keys[matched->count++] = kept;
    else
        matched->text.len = len_before;
    return RATION_OK;
}

static ration_status keep_address(struct maker *maker, const ration_policy *listed)
{
    return keep(maker, listed, address_key(maker->visit, maker->policy), span_of(""));
}

/* ---- Making a key ---------------------------------------------------------------------------- */

static struct span spell(const struct maker *maker, const ration_key_part *part,
                         struct key_value value, char *room)
{
    if (span_is_empty(value.text))
        return value.text;
    if (part->source == RATION_KEY_QUERY)
        return span_trim(span_decode(value.text, ' ', room));
    if (part->source != RATION_KEY_PATH)
        return key_spell(part, value.text, room);
    struct span path = path_read(value.text, (unsigned)value.position, room);
    for (unsigned step = 1; step <= maker->alias; step *= 2)
        if (maker->alias & step)
            path = path_alias(path, step, maker->visit->method, room);
    path.to -= span_len(path) > 1;
    return path;
}

/* Where the request has no value for a part, the client's address stands in. */
static void put_plain_part(struct page *page, const struct maker *maker,
                           const ration_key_part *part, struct span value)
{
    if (part->source == RATION_KEY_GLOBAL) {
        page_put(page, "global");
    } else if (span_is_empty(value)) {
        page_put_span(page, address_key(maker->visit, maker->policy));
    } else {
        page_put(page, key_label(part));
        page_put_char(page, ':');
        if (maker->recipe->part_count == 1)
            page_put_span(page, value);
        else
            page_put_encoded(page, value, "+%");
    }
}

/* One key, as it is stored and with its secrets in it. */
struct texts {
    struct page stored;
    struct page plain;
    struct listed_value listed;
    char listed_digest[KEY_DIGEST_SIZE];
};

static void put_part(struct texts *texts, const struct maker *maker, const ration_key_part *part,
                     struct span value)
{
    if (part != maker->recipe->parts) {
        page_put_char(&texts->plain, '+');
        page_put_char(&texts->stored, '+');
    }
    size_t start = texts->plain.len;
    put_plain_part(&texts->plain, maker, part, value);
    bool is_listed = part == maker->recipe->listed;
    char other_digest[KEY_DIGEST_SIZE];
    struct span digest =
        span_is_empty(value)
            ? value
            : key_digest(part, value, is_listed ? texts->listed_digest : other_digest);
    page_put_span(&texts->stored, span_is_empty(digest)
                                      ? span_at(texts->plain.text + start, texts->plain.len - start)
                                      : digest);
    if (is_listed)
        texts->listed = (struct listed_value){value, digest};
}

static ration_status add_key(struct maker *maker, const struct key_value *values)
{
    const struct key_recipe *recipe = maker->recipe;
    size_t spelling_size = 0;
    for (size_t i = 0; i < recipe->part_count; i++)
        spelling_size += PATH_ROOM(span_len(values[i].text));
    size_t size = 3 * spelling_size + recipe->part_count * RATION_TEXT_SIZE;
    char *room = buffer_room(&maker->visit->scratch, 2 * size + 2 * spelling_size);
    if (room == NULL)
        return fail_no_memory(maker->error);
    struct texts texts = {.stored = {room, size, 0}, .plain = {room + size, size, 0}};
    room += 2 * size;
    for (size_t i = 0; i < recipe->part_count; i++) {
        put_part(&texts, maker, &recipe->parts[i],
                 spell(maker, &recipe->parts[i], values[i], room));
        room += PATH_ROOM(span_len(values[i].text));
    }

    struct network client = {maker->visit->client, 128};
    const ration_policy *tier = maker->for_denials
                                    ? tier_of_value(maker->policy, texts.listed)
                                    : tier_listed(maker->policy, texts.listed, &client, room);
    if (maker->for_denials && (tier == NULL || !tier->denies))
        return RATION_OK;
    struct span stored = span_at(texts.stored.text, texts.stored.len);
    struct span plain = span_at(texts.plain.text, texts.plain.len);
    bool has_former = (recipe->sources & (SOURCE(COOKIE) | SOURCE(VARIABLE))) == 0 &&
                      !spans_are_equal(stored, plain);
    TRY(keep(maker, tier, stored, has_former ? plain : span_of("")));
    /* A site may read so long a value or so odd a path otherwise, so its sender is counted too. */
    if (span_len(plain) > RATION_MAX_KEY_LEN ||
        (recipe->sources & SOURCE(PATH) && maker->visit->path_is_too_odd))
        return keep_address(maker, tier);
    return RATION_OK;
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

static ration_status add_every_key(struct matched *matched, struct found_policy found,
                                   const struct key_recipe *recipe, struct visit *visit,
                                   size_t room, bool for_denials, ration_error *error)
{
    const ration_policy *policy = found.policy;
    struct maker maker = {matched,     visit,       policy,         recipe,
                          found.alias, for_denials, matched->count, matched->count + room,
                          false,       error};
    if (policy->info.needs & RATION_NEEDS_VARIABLES && visit->request->variable == NULL)
        return policy_check_needs(policy, ~RATION_NEEDS_VARIABLES, error);

    struct key_value values[KEY_MAX_PARTS];
    for (size_t i = 0; i < recipe->part_count; i++)
        values[i] = key_value_first(&recipe->parts[i], visit);
    for (size_t choices = 0; choices < MAX_CHOICES && !maker.overflowed; choices++) {
        TRY(add_key(&maker, values));
        if (!maker.overflowed && !next_choice(recipe, visit, values))
            return RATION_OK;
    }
    /* Leaving a key out would be a way round its limit, and an error one round a gateway that fails
     * open. So a request with too many is refused. */
    matched->count = maker.first;
    maker.overflowed = false;
    TRY(keep_address(&maker, policy->denial));
    matched->keys[maker.first].tier_source = RATION_TIER_NAMED;
    return RATION_OK;
}

ration_status keys_add(struct matched *matched, struct found_policy found, struct visit *visit,
                       size_t room, bool for_denials, ration_error *error)
{
    const ration_policy *policy = found.policy;
    bool has_own_key = visit->request->key_len > 0 && !policy->sets_key;
    const struct key_recipe *recipe = has_own_key ? &app_key_recipe : policy->key;
    if (visit->request->tier == NULL && !for_denials &&
        ((recipe->sources == SOURCE(IP) && add_address(matched, policy, visit)) ||
         (recipe->sources == SOURCE(HEADER) && recipe->part_count == 1 &&
          add_header(matched, policy, visit))))
        return RATION_OK;
    return add_every_key(matched, found, recipe, visit, room, for_denials, error);
}
