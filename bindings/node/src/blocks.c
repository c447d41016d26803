#include "blocks.h"

#include <stdlib.h>
#include <string.h>

#include "job.h"
#include "terms.h"

/* A copy of an entry, which points into `text`. */
struct listed {
    struct listed *next;
    ration_block_entry entry;
    char text[];
};

struct block_job {
    struct job job;
    const ration_policy *policy;
    char key[KEY_SIZE];
    size_t key_len;
    int64_t duration_us;
    const char *tier; /* in one of the job's arguments */
    bool existed;
    struct listed *list;
    bool out_of_memory;
};

static ration_status block(struct job *job)
{
    struct block_job *self = (struct block_job *)job;
    return ration_block(job->store, self->policy, self->key, self->key_len, self->duration_us,
                        &self->duration_us, &job->error);
}

static napi_value answer_block(napi_env env, struct job *job)
{
    return new_number(env, (double)ration_milliseconds(((struct block_job *)job)->duration_us));
}

static ration_status unblock(struct job *job)
{
    struct block_job *self = (struct block_job *)job;
    return ration_unblock(job->store, self->policy, self->key, self->key_len, &self->existed,
                          &job->error);
}

static ration_status override(struct job *job)
{
    struct block_job *self = (struct block_job *)job;
    return ration_override_tier(job->store, self->policy, self->key, self->key_len, self->tier,
                                self->duration_us, &self->existed, &job->error);
}

static napi_value answer_existed(napi_env env, struct job *job)
{
    return new_bool(env, ((struct block_job *)job)->existed);
}

static bool keep_entry(void *context, const ration_block_entry *entry)
{
    struct block_job *self = context;
    size_t name_size = entry->policy != NULL ? strlen(entry->policy) + 1 : 0;
    size_t tier_size = entry->tier != NULL ? strlen(entry->tier) + 1 : 0;
    struct listed *listed = malloc(sizeof *listed + name_size + entry->key_len + tier_size);
    self->out_of_memory = listed == NULL;
    if (listed == NULL)
        return false;
    listed->next = self->list;
    listed->entry = *entry;
    if (entry->policy != NULL)
        listed->entry.policy = memcpy(listed->text, entry->policy, name_size);
    if (entry->key != NULL)
        listed->entry.key = memcpy(listed->text + name_size, entry->key, entry->key_len);
    if (entry->tier != NULL)
        listed->entry.tier =
            memcpy(listed->text + name_size + entry->key_len, entry->tier, tier_size);
    self->list = listed;
    return true;
}

/* The overrides if the job has any tier, else the blocks. */
static ration_status list(struct job *job)
{
    struct block_job *self = (struct block_job *)job;
    ration_status status = (self->tier != NULL ? ration_list_overrides : ration_list_blocks)(
        job->store, self->policy, keep_entry, self, &job->error);
    if (!self->out_of_memory)
        return status;
    job->error = OUT_OF_MEMORY;
    return RATION_NO_MEMORY;
}

static napi_value answer_list(napi_env env, struct job *job)
{
    napi_value all = new_array(env);
    for (struct listed *at = ((struct block_job *)job)->list; at != NULL; at = at->next) {
        const ration_block_entry *entry = &at->entry;
        napi_value one = new_object(env);
        set_property(env, one, "policy", new_text(env, entry->policy));
        set_property(env, one, "key",
                     entry->key != NULL ? new_bytes(env, entry->key, entry->key_len)
                                        : new_text(env, NULL));
        set_property(env, one, "endsIn",
                     new_number(env, (double)ration_milliseconds(entry->ends_in_us)));
        if (entry->tier != NULL)
            set_property(env, one, "tier", new_text(env, entry->tier));
        append(env, all, one);
    }
    return all;
}

static void free_list(struct job *job)
{
    for (struct listed *at = ((struct block_job *)job)->list, *next; at != NULL; at = next) {
        next = at->next;
        free(at);
    }
}

/* NAME(store, terms, key, durationUs, tier): a promise. Each job reads the arguments that it needs.
 */
static napi_value start(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    struct block_job *self = allocate(env, 1, sizeof *self);
    if (self == NULL)
        return NULL;
    self->job = *(const struct job *)arguments.data;
    self->policy = read_policy(env, arguments.at[1]);
    self->key_len = read_key(env, arguments.at[2], self->key);
    self->duration_us = read_integer(env, arguments.at[3]);
    self->tier = read_bytes(env, arguments.at[4], NULL);
    return job_start(env, &self->job, &arguments);
}

void blocks_export(napi_env env, napi_value exports)
{
    static struct job blocking = {.run = block, .answer = answer_block};
    static struct job unblocking = {.run = unblock, .answer = answer_existed};
    static struct job overriding = {.run = override, .answer = answer_existed};
    static struct job listing = {.run = list, .answer = answer_list, .clear = free_list};
    export_function(env, exports, "block", start, &blocking);
    export_function(env, exports, "unblock", start, &unblocking);
    export_function(env, exports, "override", start, &overriding);
    export_function(env, exports, "list", start, &listing);
}
