#include "config/tiers_file.h"

#include "base/glob.h"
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
    const char *path;
    const ration_key_part *part; /* NULL if only its addresses are wanted */
    struct lookup members;       /* a secret is known by its digest */
    struct glob_row *globs;
    size_t glob_count;
    struct named_tier tiers[POLICY_MAX_TIERS];
    uint32_t tier_count;
    bool has_prefix[129];
    int first_unused_line; /* with a value that this part cannot have; 0 if there is none */
    struct tiers_file *next;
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

struct reader {
    struct tiers_file *file;
    struct owned *owned;
    struct tiers_rows rows;
    struct buffer scratch;
};

static uint32_t index_of_tier(const struct reader *reader, const ration_policy *tier)
{
    struct tiers_file *file = reader->file;
    uint32_t index = 0;
    while (index < file->tier_count && file->tiers[index].name != tier->tier_name)
        index++;
    if (index == file->tier_count)
        file->tiers[file->tier_count++] =
            (struct named_tier){.name = tier->tier_name, .line = reader->rows.line};
    return index;
}

/* "Bearer abc" and "abc" are one key. If the two have different tiers, the first row holds. */
static ration_status add_member(const struct reader *reader, uint64_t kind, struct span key,
                                uint32_t value, ration_error *error)
{
    struct tiers_file *file = reader->file;
    const struct lookup_entry *first;
    TRY(lookup_add(&file->members, kind, key, value, reader->rows.line, &first, error));
    if (first->value != value && first->value >> TIER_BITS == value >> TIER_BITS)
        return fail(error, RATION_INVALID, "line %d puts the same key in the tier %s; keep one",
                    first->line, file->tiers[first->value & TIER_MASK].name);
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
    ration_address address;
    return memmem(key, len, "::", 2) != NULL || address_read(key, len, &address);
}

static ration_status add_network(const struct reader *reader, const char *key, uint32_t tier,
                                 ration_error *error)
{
    struct network network;
    TRY(network_parse(key, &network, error));
    reader->file->has_prefix[network.prefix] = true;
    return add_member(reader, (uint64_t)network.prefix, bytes_of(&network), tier, error);
}

static ration_status add_glob(const struct reader *reader, struct span glob, uint32_t tier,
                              ration_error *error)
{
    struct tiers_file *file = reader->file;
    char *lower = owned_zeroes(reader->owned, span_len(glob) + 1, 1);
    struct glob_row *globs = array_grow(file->globs, file->glob_count, sizeof *globs);
    file->globs = globs != NULL ? globs : file->globs;
    if (lower == NULL || globs == NULL)
        return fail_no_memory(error);
    glob = span_lower(glob, lower);
    /* The dots of .*bot.* are a regular expression's. */
    if (strncmp(lower, ".*", 2) == 0) {
        glob.from++;
        if (span_len(glob) > 2 && strcmp(glob.to - 2, ".*") == 0)
            lower[--glob.to - lower - 1] = '*';
    }
    globs[file->glob_count++] = (struct glob_row){glob, tier};
    return RATION_OK;
}

static ration_status add_value(struct reader *reader, struct span key, uint32_t tier,
                               ration_error *error)
{
    struct tiers_file *file = reader->file;
    const ration_key_part *part = file->part;
    file->tiers[tier].has_values = true;
    if (part != NULL && key_is_digest(part, key))
        return add_member(reader, KIND_VALUE, key, tier, error);
    if (part == NULL || (!key_cut_label(part, &key) && part == app_key_recipe.parts)) {
        if (file->first_unused_line == 0)
            file->first_unused_line = reader->rows.line;
        return RATION_OK;
    }
    char *room = buffer_room(&reader->scratch, SPELLING_ROOM(span_len(key)));
    if (room == NULL)
        return fail_no_memory(error);
    key = span_trim(key);
    struct span value = key_spell(part, key, room);
    /* A path's spelling would put a slash before its star. */
    if (span_has(key, '*'))
        TRY(add_glob(reader, *key.from == '*' ? key : value, tier, error));
    char text[KEY_DIGEST_SIZE];
    struct span digest = key_digest(part, value, text);
    size_t scheme_len = (size_t)(key_token(part, value).from - value.from);
    uint32_t scheme = scheme_len > 0 ? (uint32_t)digest_of(value.from, scheme_len).word[0] : 0;
    return add_member(reader, KIND_VALUE, span_is_empty(digest) ? value : digest,
                      scheme << TIER_BITS | tier, error);
}

static ration_status read_rows(struct reader *reader, ration_error *error)
{
    for (;;) {
        const char *key;
        const ration_policy *tier;
        TRY(tiers_rows_next(&reader->rows, &key, &tier, error));
        if (key == NULL)
            return RATION_OK;
        uint32_t index = index_of_tier(reader, tier);
        TRY(looks_like_a_network(key) ? add_network(reader, key, index, error)
                                      : add_value(reader, span_of(key), index, error));
    }
}

static ration_status read_file(struct tiers_file *file, const ration_policy *policy,
                               ration_config *config, ration_error *error)
{
    char *text;
    ration_status status =
        file_read("tiers file", file->path, MAX_FILE_MIB, &config->files, &text, error);
    if (status != RATION_OK) {
        error_prepend(error, "%s: ", SHOWN(file->path));
        return status;
    }
    struct reader reader = {
        .file = file, .owned = &config->owned, .rows = {.rest = text, .policy = policy}};
    buffer_init(&reader.scratch);
    buffer_init(&reader.rows.cells);
    status = read_rows(&reader, error);
    if (status != RATION_OK)
        error_prepend(error, "%s:%d: ", SHOWN(file->path), reader.rows.line);
    buffer_free(&reader.rows.cells);
    buffer_free(&reader.scratch);
    free(text);
    return status;
}

/* ---- The files of all policies --------------------------------------------------------------- */

static ration_status check_tiers(ration_policy *policy, ration_error *error)
{
    const struct tiers_file *file = policy->tiers_file;
    for (uint32_t i = 0; i < file->tier_count; i++) {
        const ration_policy *tier = policy_find_tier(policy, file->tiers[i].name);
        if (tier == NULL) {
            fail_no_such_tier(policy, file->tiers[i].name, error);
            error_prepend(error, "%s:%d: ", SHOWN(file->path), file->tiers[i].line);
            return RATION_INVALID;
        }
        policy->denies_values |=
            tier->denies && file->tiers[i].has_values && policy->key->sources & SECRET_SOURCES;
    }
    return RATION_OK;
}

/* `readers` has the first policy for each path and spelling. */
static ration_status load_for(ration_policy *policy, ration_config *config, struct lookup *readers,
                              ration_error *error)
{
    const ration_key_part *part = policy->sets_key ? policy->key->listed : app_key_recipe.listed;
    const struct lookup_entry *first;
    TRY(lookup_add(readers, part != NULL ? key_spelling_of(part) : 0, span_of(policy->tiers_path),
                   (uint32_t)policy->index, policy->line, &first, error));
    if (first->value != policy->index) {
        policy->tiers_file = config->policies[first->value]->tiers_file;
        return check_tiers(policy, error);
    }
    struct tiers_file *file = owned_zeroes(&config->owned, 1, sizeof *file);
    if (file == NULL)
        return fail_no_memory(error);
    *file =
        (struct tiers_file){.path = policy->tiers_path, .part = part, .next = config->tiers_files};
    policy->tiers_file = config->tiers_files = file;
    TRY(read_file(file, policy, config, error));
    return check_tiers(policy, error);
}

/* A value is a mistake in a file that only policies keyed by address read. */
static ration_status check_values_are_used(const ration_config *config,
                                           const struct tiers_file *file, ration_error *error)
{
    if (file->first_unused_line == 0)
        return RATION_OK;
    for (const struct tiers_file *other = config->tiers_files; other != NULL; other = other->next)
        if (other->first_unused_line == 0 && strcmp(other->path, file->path) == 0)
            return RATION_OK;
    return fail(error, RATION_INVALID,
                "%s:%d: the key is not an address or a network, and the policy counts by nothing "
                "else; correct it, set key = header:NAME, or write an application's own key as "
                "app:KEY",
                SHOWN(file->path), file->first_unused_line);
}

ration_status tiers_files_load(ration_config *config, ration_error *error)
{
    struct lookup readers = {0};
    ration_status status = RATION_OK;
    for (size_t i = 0; i < config->policy_count && status == RATION_OK; i++)
        if (config->policies[i]->tiers_path != NULL)
            status = load_for(config->policies[i], config, &readers, error);
    for (const struct tiers_file *file = config->tiers_files; file != NULL && status == RATION_OK;
         file = file->next)
        status = check_values_are_used(config, file, error);
    lookup_free(&readers);
    return status;
}

void tiers_files_free(ration_config *config)
{
    for (struct tiers_file *file = config->tiers_files; file != NULL; file = file->next) {
        lookup_free(&file->members);
        free(file->globs);
    }
}
