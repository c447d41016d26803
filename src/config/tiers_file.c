#include "config/tiers_file.h"

#include "base/glob.h"
#include "config/files.h"
#include "config/key_text.h"
#include "config/tiers_rows.h"

#define MAX_FILE_MIB 512

/* The kind of a network in the lookup is its prefix, 0 to 128. */
#define KIND_VALUE 129

/* A member's value is the index of its tier, and above that a hash of the scheme that it had. */
#define TIER_BITS 8
#define TIER_MASK ((1U << TIER_BITS) - 1)

struct named_tier {
    const char *name;
    int line;        /* the first that has it */
    bool has_values; /* and not only networks */
};

struct glob_row {
    struct span glob; /* in lower case */
    uint32_t tier;
};

/* A file as one kind of key part reads it, since each kind has its own spelling of a value. */
struct tiers_file {
    struct owned *owned;
    const ration_key_part *part; /* NULL if only its addresses are wanted */
    struct lookup members;       /* a secret is known by its digest */
    struct glob_row *globs;
    size_t glob_count;
    struct named_tier tiers[POLICY_MAX_TIERS];
    uint32_t tier_count;
    bool has_prefix[129];
    int first_unused_line; /* with a value that this part cannot have; 0 if there is none */
};

/* ---- Finding --------------------------------------------------------------------------------- */

static const ration_policy *find(const ration_policy *policy, uint64_t kind, struct span key)
{
    const struct tiers_file *file = policy->tiers_file;
    const struct lookup_entry *member = lookup_find(&file->members, kind, key);
    return member != NULL ? policy_find_tier(policy, file->tiers[member->value & TIER_MASK].name)
                          : NULL;
}

const ration_policy *tier_of_value(const ration_policy *policy, struct listed_value value)
{
    struct span key = span_is_empty(value.digest) ? value.text : value.digest;
    return span_is_empty(key) ? NULL : find(policy, KIND_VALUE, key);
}

bool tiers_file_is_empty(const struct tiers_file *file)
{
    return file->tier_count == 0;
}

static struct span bytes_of(const struct network *network)
{
    return span_at((const char *)network->first.bytes, sizeof network->first.bytes);
}

static const ration_policy *find_network(const ration_policy *policy, struct network client)
{
    /* ::/0 is all of IPv6, and none of the IPv4 that is held inside it. */
    int widest = address_is_ipv4(&client.first) ? IPV4_PREFIX : 0;
    const bool *has_prefix = policy->tiers_file->has_prefix;
    const ration_policy *tier = NULL;
    const bool *next = has_prefix + client.prefix + 1;
    while (tier == NULL && (next = memrchr(has_prefix + widest, true,
                                           (size_t)(next - has_prefix - widest))) != NULL) {
        struct network network = network_of(&client.first, (int)(next - has_prefix));
        tier = find(policy, (uint64_t)network.prefix, bytes_of(&network));
    }
    return tier;
}

static const ration_policy *tier_of_network(const ration_policy *policy, struct network client)
{
    struct network inner = {address_untranslated(&client.first), client.prefix};
    const ration_policy *tier = NULL;
    if (client.prefix == 128 && memcmp(&inner.first, &client.first, sizeof inner.first) != 0)
        tier = find_network(policy, inner);
    return tier != NULL ? tier : find_network(policy, client);
}

static const ration_policy *tier_of_glob(const ration_policy *policy, struct span value, char *room)
{
    const struct tiers_file *file = policy->tiers_file;
    if (file->glob_count == 0 || span_is_empty(value))
        return NULL;
    value = span_lower(value, room);
    struct span token = key_token(file->part, value);
    for (const struct glob_row *row = file->globs; row < file->globs + file->glob_count; row++)
        if (glob_fits(row->glob, token) ||
            (token.from != value.from && glob_fits(row->glob, value)))
            return policy_find_tier(policy, file->tiers[row->tier].name);
    return NULL;
}

/* Anyone can send a value that fits a *, so that never overrules a network's tier. */
const ration_policy *tier_listed(const ration_policy *policy, struct listed_value value,
                                 const struct network *client, char *room)
{
    if (policy->tiers_file == NULL)
        return NULL;
    const ration_policy *tier = tier_of_value(policy, value);
    if (tier == NULL && client != NULL)
        tier = tier_of_network(policy, *client);
    return tier != NULL ? tier : tier_of_glob(policy, value.text, room);
}

/* ---- Reading one file ------------------------------------------------------------------------ */

/* "Bearer abc" and "abc" are one key. If the two have different tiers, the first row holds. */
static ration_status add_member(struct tiers_file *file, uint64_t kind, struct span key,
                                struct lookup_entry member, ration_error *error)
{
    struct lookup_entry first = member;
    TRY(lookup_add(&file->members, file->owned, kind, key, &first, error));
    if (first.value != member.value && first.value >> TIER_BITS == member.value >> TIER_BITS)
        return fail(error, RATION_INVALID, "line %d puts the same key in the tier %s; keep one",
                    first.line, file->tiers[first.value & TIER_MASK].name);
    return RATION_OK;
}

/* True also for a mistyped one, such as 10.0.0.256, which as a value would never match. */
static bool looks_like_a_network(const char *key)
{
    size_t dots = 0;
    const char *c = key;
    for (; is_digit(*c) || *c == '.' || *c == '*'; c++)
        dots += *c == '.';
    if (dots == 3 && strchr("/:-,; \t", *c) != NULL)
        return true;
    size_t len = strspn(key, "0123456789abcdefABCDEF:.");
    if (memchr(key, ':', len) == NULL || strchr("/,; \t", key[len]) == NULL)
        return false;
    return memmem(key, len, "::", 2) != NULL || address_read(key, len, &(ration_address){0});
}

static ration_status add_glob(struct tiers_file *file, struct span glob, uint32_t tier,
                              ration_error *error)
{
    char *lower = owned_copy(file->owned, glob);
    file->globs = owned_grow(file->owned, file->globs, file->glob_count, sizeof *file->globs);
    if (lower == NULL || file->globs == NULL)
        return fail_no_memory(error);
    glob = span_lower(glob, lower);
    /* The dots of .*bot.* are a regular expression's. */
    if (strncmp(lower, ".*", 2) == 0) {
        glob.from++;
        if (span_len(glob) > 2 && strcmp(glob.to - 2, ".*") == 0)
            lower[--glob.to - lower - 1] = '*';
    }
    file->globs[file->glob_count++] = (struct glob_row){glob, tier};
    return RATION_OK;
}

static ration_status add_value(struct tiers_file *file, char *text, struct lookup_entry member,
                               ration_error *error)
{
    const ration_key_part *part = file->part;
    struct span key = span_of(text);
    file->tiers[member.value].has_values = true;
    if (part != NULL && key_is_digest(part, key))
        return add_member(file, KIND_VALUE, key, member, error);
    if (part == NULL || (!key_cut_label(part, &key) && part == app_key_recipe.parts)) {
        if (file->first_unused_line == 0)
            file->first_unused_line = member.line;
        return RATION_OK;
    }
    key = span_trim(key);
    /* A path's spelling would put a slash before a star at its start. */
    if (*key.from == '*')
        TRY(add_glob(file, key, member.value, error));
    bool has_later_star = *key.from != '*' && span_has(key, '*');
    struct span value = key_spell(part, key, text + (key.from - text));
    if (has_later_star)
        TRY(add_glob(file, value, member.value, error));
    size_t scheme_len = (size_t)(key_token(part, value).from - value.from);
    if (scheme_len > 0)
        member.value |= (uint32_t)digest_of(value.from, scheme_len).word[0] << TIER_BITS;
    char room[KEY_DIGEST_SIZE];
    struct span digest = key_digest(part, value, room);
    return add_member(file, KIND_VALUE, span_is_empty(digest) ? value : digest, member, error);
}

static ration_status add_row(void *context, char *key, const ration_policy *tier, int line,
                             ration_error *error)
{
    struct tiers_file *file = context;
    struct lookup_entry member = {.line = line};
    while (member.value < file->tier_count && file->tiers[member.value].name != tier->tier_name)
        member.value++;
    if (member.value == file->tier_count)
        file->tiers[file->tier_count++] = (struct named_tier){tier->tier_name, .line = line};
    if (!looks_like_a_network(key))
        return add_value(file, key, member, error);
    struct network network;
    TRY(network_parse(key, &network, error));
    file->has_prefix[network.prefix] = true;
    return add_member(file, (uint64_t)network.prefix, bytes_of(&network), member, error);
}

static ration_status read_file(ration_policy *policy, const ration_key_part *part,
                               ration_config *config, ration_error *error)
{
    const char *path = policy->tiers_path;
    struct tiers_file *file = owned_zeroes(&config->owned, 1, sizeof *file);
    if (file == NULL)
        return fail_no_memory(error);
    *file = (struct tiers_file){.owned = &config->owned, .part = part};
    policy->tiers_file = file;
    char *text;
    ration_status status = file_read(config, "tiers file", path, MAX_FILE_MIB, &text, error);
    TRY(fail_within(error, status, "%s: ", SHOWN(path)));
    int line = 0;
    status = tiers_rows_read(text, policy, add_row, file, &line, error);
    owned_drop(text);
    return fail_within(error, status, "%s:%d: ", SHOWN(path), line);
}

/* ---- The files of all policies --------------------------------------------------------------- */

static ration_status check_tiers(ration_policy *policy, ration_error *error)
{
    const struct tiers_file *file = policy->tiers_file;
    for (const struct named_tier *own = file->tiers; own < file->tiers + file->tier_count; own++) {
        const ration_policy *tier = policy_find_tier(policy, own->name);
        if (tier == NULL) {
            ration_status status = fail_no_such_tier(policy, own->name, error);
            return fail_within(error, status, "%s:%d: ", SHOWN(policy->tiers_path), own->line);
        }
        policy->denies_values |=
            tier->denies && own->has_values && policy->key->sources & SECRET_SOURCES;
    }
    return RATION_OK;
}

/* `readers` has the first policy for each path and spelling, and under KIND_VALUE each path whose
 * values some policy uses. */
static ration_status load_for(ration_policy *policy, ration_config *config, struct lookup *readers,
                              ration_error *error)
{
    const ration_key_part *part = policy->sets_key ? policy->key->listed : app_key_recipe.listed;
    struct span path = span_of(policy->tiers_path);
    struct lookup_entry first = {.value = (uint32_t)policy->index, .line = policy->line};
    TRY(lookup_add(readers, &config->owned, part != NULL ? key_spelling_of(part) : 0, path, &first,
                   error));
    if (first.value == policy->index)
        TRY(read_file(policy, part, config, error));
    policy->tiers_file = config->policies[first.value]->tiers_file;
    if (policy->tiers_file->first_unused_line == 0)
        TRY(lookup_add(readers, &config->owned, KIND_VALUE, path, &first, error));
    return check_tiers(policy, error);
}

ration_status tiers_files_load(ration_config *config, ration_error *error)
{
    struct lookup readers = {0};
    for (size_t i = 0; i < config->policy_count; i++)
        if (config->policies[i]->tiers_path != NULL)
            TRY(load_for(config->policies[i], config, &readers, error));
    /* A value is a mistake in a file that only policies keyed by address read. */
    for (size_t i = 0; i < config->policy_count; i++) {
        const char *path = config->policies[i]->tiers_path;
        if (path != NULL && lookup_find(&readers, KIND_VALUE, span_of(path)) == NULL)
            return fail(error, RATION_INVALID,
                        "%s:%d: the key is not an address or a network, and the policy counts by "
                        "nothing else; correct it, set key = header:NAME, or write an "
                        "application's own key as app:KEY",
                        SHOWN(path), config->policies[i]->tiers_file->first_unused_line);
    }
    return RATION_OK;
}
