/* What a Limiter does to its whole store, or to a policy's blocks and overrides. Each is a job. */
#include <stdlib.h>
#include <string.h>

#include "exports.h"
#include "job.h"
#include "terms.h"

enum kind {
    PURGE,
    VERIFY,
    MEASURE,
    RESIZE,
    CLEAR,
    COUNT,
    BLOCK,
    UNBLOCK,
    OVERRIDE,
    BLOCKS,
    OVERRIDES
};
static const char *names[] = {"purge", "verify",  "measure",  "resize", "clearPolicy", "countKeys",
                              "block", "unblock", "override", "blocks", "overrides"};

/* A copy of an entry, which points into `text`. */
struct listed {
    struct listed *next;
    ration_block_entry entry;
    char text[];
};

struct chore {
    struct job job;
    enum kind kind;
    char key[KEY_SIZE];
    size_t key_len;
    const char *tier; /* in one of the job's arguments */
    int64_t duration_us;
    uint64_t keys; /* to resize to, or that were released or cleared */
    uint64_t log_space;
    bool existed;
    ration_stats stats;
    struct listed *list;
    bool out_of_memory;
    size_t policy_count;
    const ration_policy **policies; /* and then NULL */
    uint64_t live_keys[];           /* of each */
};

static const void *copy(char **end, const void *bytes, size_t size)
{
    *end += size;
    return bytes != NULL ? memcpy(*end - size, bytes, size) : NULL;
}

static bool keep_entry(void *context, const ration_block_entry *entry)
{
    struct chore *self = context;
    size_t name_size = entry->policy != NULL ? strlen(entry->policy) + 1 : 0;
    size_t tier_size = entry->tier != NULL ? strlen(entry->tier) + 1 : 0;
    struct listed *listed = malloc(sizeof *listed + name_size + tier_size + entry->key_len);
    self->out_of_memory = listed == NULL;
    if (listed == NULL)
        return false;
    char *end = listed->text;
    listed->entry = *entry;
    listed->entry.policy = copy(&end, entry->policy, name_size);
    listed->entry.tier = copy(&end, entry->tier, tier_size);
    listed->entry.key = copy(&end, entry->key, entry->key_len);
    listed->next = self->list;
    self->list = listed;
    return true;
}

static ration_status run(struct job *job)
{
    struct chore *self = (struct chore *)job;
    ration_store *store = job->store;
    ration_error *error = &job->error;
    const ration_policy *policy = self->policies[0];
    switch (self->kind) {
    case PURGE:
        return ration_purge(store, &self->keys, error);
    case VERIFY:
        return ration_verify(store, error);
    case MEASURE:
        return ration_measure(store, &self->stats, error);
    case RESIZE:
        return ration_resize(store, self->keys, self->log_space, error);
    case CLEAR:
        return ration_clear_policy(store, policy, &self->keys, error);
    case COUNT:
        return ration_count_keys(store, self->policies, self->policy_count, self->live_keys, error);
    case BLOCK:
        return ration_block(store, policy, self->key, self->key_len, self->duration_us,
                            &self->duration_us, error);
    case UNBLOCK:
        return ration_unblock(store, policy, self->key, self->key_len, &self->existed, error);
    case OVERRIDE:
        return ration_override_tier(store, policy, self->key, self->key_len, self->tier,
                                    self->duration_us, &self->existed, error);
    default:
        break;
    }
    ration_status status = self->kind == BLOCKS
                               ? ration_list_blocks(store, policy, keep_entry, self, error)
                               : ration_list_overrides(store, policy, keep_entry, self, error);
    return self->out_of_memory ? (*error = OUT_OF_MEMORY).status : status;
}

static napi_value new_entry(napi_env env, const ration_block_entry *entry)
{
    napi_value one = new_object(env);
    set_property(env, one, "policy", new_text(env, entry->policy));
    set_property(env, one, "key",
                 entry->key != NULL ? new_bytes(env, entry->key, entry->key_len)
                                    : new_text(env, NULL));
    set_number(env, one, "endsIn", (double)ration_milliseconds(entry->ends_in_us));
    if (entry->tier != NULL)
        set_property(env, one, "tier", new_text(env, entry->tier));
    return one;
}

static napi_value new_stats(napi_env env, const ration_stats *stats)
{
    napi_value all = new_object(env);
    set_number(env, all, "capacity", (double)stats->capacity);
    set_number(env, all, "liveKeys", (double)stats->live_keys);
    set_number(env, all, "logSpace", (double)stats->log_space);
    set_number(env, all, "logSpaceUsed", (double)stats->log_space_used);
    set_number(env, all, "size", (double)stats->size);
    set_number(env, all, "maxSize", (double)stats->max_size);
    set_number(env, all, "format", (double)stats->format);
    set_number(env, all, "unattributedKeys", (double)stats->unattributed_keys);
    return all;
}

static napi_value answer(napi_env env, struct job *job)
{
    const struct chore *self = (struct chore *)job;
    if (self->kind == MEASURE)
        return new_stats(env, &self->stats);
    if (self->kind == BLOCK)
        return new_number(env, (double)ration_milliseconds(self->duration_us));
    if (self->kind == UNBLOCK || self->kind == OVERRIDE)
        return new_bool(env, self->existed);
    if (self->kind < COUNT)
        return new_number(env, (double)self->keys);
    napi_value all = new_array(env);
    for (size_t i = 0; self->kind == COUNT && i < self->policy_count; i++)
        append(env, all, new_number(env, (double)self->live_keys[i]));
    for (const struct listed *at = self->list; at != NULL; at = at->next)
        append(env, all, new_entry(env, &at->entry));
    return all;
}

static void free_list(struct job *job)
{
    for (struct listed *at = ((struct chore *)job)->list, *next; at != NULL; at = next) {
        next = at->next;
        free(at);
    }
}

/* NAME(store, [terms], key, durationUs, tier), or resize(store, [], keys, logSpace): a promise. */
static napi_value start(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    size_t count = length_of(env, arguments.at[1]);
    struct chore *self =
        allocate(env, 1, sizeof *self + (count + 1) * (sizeof(uint64_t) + sizeof(void *)));
    if (self == NULL)
        return NULL;
    self->job = (struct job){.run = run, .answer = answer, .clear = free_list};
    self->kind = (enum kind)((const char **)arguments.data - names);
    self->policy_count = count;
    self->policies = (const ration_policy **)(self->live_keys + count);
    for (size_t i = 0; i < count; i++)
        self->policies[i] = read_policy(env, element(env, arguments.at[1], i));
    self->key_len = read_key(env, arguments.at[2], self->key);
    self->keys = (uint64_t)read_integer(env, arguments.at[2]);
    self->duration_us = read_integer(env, arguments.at[3]);
    self->log_space = (uint64_t)self->duration_us;
    self->tier = read_bytes(env, arguments.at[4], NULL);
    return job_start(env, &self->job, &arguments);
}

void chores_export(napi_env env, napi_value exports)
{
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        export_function(env, exports, names[i], start, &names[i]);
}
