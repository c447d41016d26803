#include "config/tiers_file.h"

#include "base/buffer.h"
#include "config/lines.h"
#include "http/key_values.h"

#define MAX_FILE_MIB 512
#define LONGEST_SHOWN_NAME 16

/* The kind of a network in the lookup is its prefix, 0 to 128. */
#define KIND_VALUE 129

struct named_tier {
    char name[POLICY_MAX_NAME_LEN + 1];
    int line; /* the first that has it */
};

/* A file as one kind of key part reads it, since each kind has its own spelling of a value. */
struct tiers_file {
    const char *path;
    const struct key_part *part; /* NULL if only its addresses are wanted */
    struct lookup members;       /* each with its index in `tiers` */
    struct named_tier *tiers;
    uint32_t tier_count;
    bool has_prefix[129];
    int first_value_line; /* 0 if there are only addresses */
    struct tiers_file *next;
};

/* ---- Finding --------------------------------------------------------------------------------- */

static const ration_policy *find(const ration_policy *policy, uint64_t kind, struct span key)
{
    const struct tiers_file *file = policy->tiers_file;
    const struct lookup_entry *member = lookup_find(&file->members, kind, key);
    return member != NULL ? policy_find_tier(policy, file->tiers[member->value].name) : NULL;
}

const ration_policy *tier_of_value(const ration_policy *policy, struct span value)
{
    return span_is_empty(value) ? NULL : find(policy, KIND_VALUE, value);
}

bool tiers_file_is_empty(const struct tiers_file *file)
{
    return file->tier_count == 0;
}

static struct span bytes_of(const struct network *network)
{
    return span_at((const char *)network->first.bytes, sizeof network->first.bytes);
}

static const ration_policy *find_network(const ration_policy *policy, const ration_address *address)
{
    /* ::/0 is all of IPv6, and none of the IPv4 that is held inside it. */
    int widest = address_is_ipv4(address) ? IPV4_PREFIX : 0;
    const bool *has_prefix = policy->tiers_file->has_prefix;
    const ration_policy *tier = NULL;
    const bool *next = has_prefix + 129;
    while (tier == NULL && (next = memrchr(has_prefix + widest, true,
                                           (size_t)(next - has_prefix - widest))) != NULL) {
        struct network network = network_of(address, (int)(next - has_prefix));
        tier = find(policy, (uint64_t)network.prefix, bytes_of(&network));
    }
    return tier;
}

const ration_policy *tier_of_address(const ration_policy *policy, const ration_address *client)
{
    ration_address inner = address_untranslated(client);
    const ration_policy *tier = find_network(policy, &inner);
    if (tier == NULL && memcmp(&inner, client, sizeof inner) != 0)
        return find_network(policy, client);
    return tier;
}

/* ---- Reading one file ------------------------------------------------------------------------ */

struct reader {
    struct tiers_file *file;
    const ration_policy *policy; /* the first that names the file */
    int line;
    struct buffer scratch;
};

static ration_status no_such_tier(const ration_policy *policy, const char *name,
                                  ration_error *error)
{
    struct page known = {.text = (char[SHOWN_SIZE]){0}, .size = SHOWN_SIZE};
    for (const ration_policy *tier = policy->tiers; tier != NULL; tier = tier->next_tier) {
        page_put(&known, known.len > 0 ? ", " : "");
        page_put(&known, tier->tier_name);
    }
    /* On a line that lacks its tier, the last word is part of a secret. */
    bool could_be_secret = strlen(name) > LONGEST_SHOWN_NAME || !span_is_name(span_of(name)) ||
                           strpbrk(name, "0123456789") != NULL;
    return fail(error, RATION_INVALID,
                "[policy %s] has no tier \"%s\"; end the line with one of its tiers (%s), or add "
                "tier.NAME there",
                policy->scope.name, could_be_secret ? MASK : name,
                known.len > 0 ? page_end(&known) : "it has none");
}

static ration_status read_tier(struct reader *reader, const char *name, uint32_t *index,
                               ration_error *error)
{
    struct tiers_file *file = reader->file;
    struct span wanted = span_of(name);
    for (*index = 0; *index < file->tier_count; ++*index)
        if (span_is(wanted, file->tiers[*index].name))
            return RATION_OK;
    const ration_policy *tier = policy_find_tier(reader->policy, name);
    if (tier == NULL)
        return no_such_tier(reader->policy, name, error);
    struct named_tier *tiers = array_grow(file->tiers, file->tier_count, sizeof *tiers);
    if (tiers == NULL)
        return fail_no_memory(error);
    file->tiers = tiers;
    tiers[*index].line = reader->line;
    memcpy(tiers[*index].name, tier->tier_name, strlen(tier->tier_name) + 1);
    file->tier_count++;
    return RATION_OK;
}

static ration_status add_member(struct reader *reader, uint64_t kind, struct span key,
                                uint32_t tier, ration_error *error)
{
    struct tiers_file *file = reader->file;
    const struct lookup_entry *first;
    TRY(lookup_add(&file->members, kind, key, tier, reader->line, &first, error));
    if (first->value != tier)
        return fail(error, RATION_INVALID, "line %d puts the same key in the tier %s; keep one",
                    first->line, file->tiers[first->value].name);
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

static ration_status add_network(struct reader *reader, const char *key, uint32_t tier,
                                 ration_error *error)
{
    struct network network;
    TRY(network_parse(key, &network, error));
    reader->file->has_prefix[network.prefix] = true;
    return add_member(reader, (uint64_t)network.prefix, bytes_of(&network), tier, error);
}

static ration_status add_value(struct reader *reader, const char *key, uint32_t tier,
                               ration_error *error)
{
    const struct key_part *part = reader->file->part;
    if (reader->file->first_value_line == 0)
        reader->file->first_value_line = reader->line;
    if (part == NULL)
        return RATION_OK;
    /* It may be written as a whole key, "header:abc", the way that blocks are listed. */
    const char *source = key_source_names[part->source];
    size_t source_len = strlen(source);
    if (strncmp(key, source, source_len) == 0 && key[source_len] == ':')
        key += source_len + 1;
    struct key_value value = {.text = span_trim(span_of(key))};
    char *room = buffer_room(&reader->scratch, KEY_VALUE_ROOM(value));
    if (room == NULL)
        return fail_no_memory(error);
    /* A parameter's value is written as it is, not percent-encoded. */
    if (part->source != FROM_QUERY)
        value.text = key_value_spell(part, value, room);
    return add_member(reader, KIND_VALUE, value.text, tier, error);
}

/* "abc, pro" and "abc = pro" would list a value that no client sends. */
static bool ends_in_a_separator(const char *key)
{
    size_t len = strlen(key);
    return strchr(",;:", key[len - 1]) != NULL ||
           (len >= 2 && key[len - 1] == '=' && is_blank(key[len - 2]));
}

static ration_status read_line(struct reader *reader, char *line, ration_error *error)
{
    if (*line == '\0' || *line == '#')
        return RATION_OK;
    *find_comment(line, "#") = '\0';
    use_plain_spaces(line);
    char *name = cut_last_word(trim(line));
    if (name == NULL)
        return fail(error, RATION_INVALID,
                    "the line has one word; write a key, a space and a tier, as in 10.0.0.0/8 pro");
    name[strcspn(name, "#")] = '\0';
    uint32_t tier;
    TRY(read_tier(reader, unquote(name), &tier, error));
    char *written = trim(line);
    const char *key = unquote(written);
    if (looks_like_a_network(key))
        return add_network(reader, key, tier, error);
    if (*key == '\0')
        return fail(error, RATION_INVALID, "the key is empty");
    if (key == written && ends_in_a_separator(key))
        return fail(error, RATION_INVALID,
                    "only spaces part a key from its tier; remove the %c, or put the key in quotes",
                    key[strlen(key) - 1]);
    return add_value(reader, key, tier, error);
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
    struct reader reader = {.file = file, .policy = policy};
    buffer_init(&reader.scratch);
    for (char *line, *rest = text; status == RATION_OK && (line = next_line(&rest)) != NULL;) {
        reader.line++;
        status = read_line(&reader, line, error);
    }
    if (status != RATION_OK)
        error_prepend(error, "%s:%d: ", SHOWN(file->path), reader.line);
    buffer_free(&reader.scratch);
    free(text);
    return status;
}

/* ---- The files of all policies --------------------------------------------------------------- */

/* Parts of one number spell their values alike. */
static uint64_t spelling_of(const struct key_part *part)
{
    return part != NULL ? 2 * (uint64_t)part->source + part->is_credentials : 0;
}

static ration_status check_tiers(const ration_policy *policy, ration_error *error)
{
    const struct tiers_file *file = policy->tiers_file;
    for (uint32_t i = 0; i < file->tier_count; i++) {
        if (policy_find_tier(policy, file->tiers[i].name) == NULL) {
            no_such_tier(policy, file->tiers[i].name, error);
            error_prepend(error, "%s:%d: ", SHOWN(file->path), file->tiers[i].line);
            return RATION_INVALID;
        }
    }
    return RATION_OK;
}

/* `readers` has the first policy for each path and spelling. */
static ration_status load_for(ration_policy *policy, ration_config *config, struct lookup *readers,
                              ration_error *error)
{
    const struct lookup_entry *first;
    TRY(lookup_add(readers, spelling_of(policy->key->listed), span_of(policy->tiers_path),
                   (uint32_t)policy->index, policy->line, &first, error));
    if (first->value != policy->index) {
        policy->tiers_file = config->policies[first->value]->tiers_file;
        return check_tiers(policy, error);
    }
    struct tiers_file *file = owned_zeroes(&config->owned, 1, sizeof *file);
    if (file == NULL)
        return fail_no_memory(error);
    *file = (struct tiers_file){
        .path = policy->tiers_path, .part = policy->key->listed, .next = config->tiers_files};
    policy->tiers_file = config->tiers_files = file;
    return read_file(file, policy, config, error);
}

/* A value is a mistake in a file that only policies keyed by address read. */
static ration_status check_values_are_used(const struct tiers_file *file,
                                           const struct lookup *readers, ration_error *error)
{
    if (file->first_value_line == 0)
        return RATION_OK;
    uint64_t last = spelling_of(&(struct key_part){.source = FROM_HEADER, .is_credentials = true});
    for (uint64_t spelling = 1; spelling <= last; spelling++)
        if (lookup_find(readers, spelling, span_of(file->path)) != NULL)
            return RATION_OK;
    return fail(error, RATION_INVALID,
                "%s:%d: the key is not an address or a network, and the policy counts by nothing "
                "else; correct it, or set key = header:NAME",
                SHOWN(file->path), file->first_value_line);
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
        status = check_values_are_used(file, &readers, error);
    lookup_free(&readers);
    return status;
}

void tiers_files_free(ration_config *config)
{
    for (struct tiers_file *file = config->tiers_files; file != NULL; file = file->next) {
        lookup_free(&file->members);
        free(file->tiers);
    }
}
