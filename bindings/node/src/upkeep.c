#include "upkeep.h"

#include "job.h"
#include "terms.h"

struct upkeep {
    struct job job;
    uint64_t keys; /* to resize to, or that were released or cleared */
    uint64_t log_space;
    ration_stats stats;
    size_t policy_count;
    const ration_policy **policies;
    uint64_t *live_keys; /* of each policy */
};

static ration_status purge(struct job *job)
{
    return ration_purge(job->store, &((struct upkeep *)job)->keys, &job->error);
}

static ration_status verify(struct job *job)
{
    return ration_verify(job->store, &job->error);
}

static ration_status measure(struct job *job)
{
    return ration_measure(job->store, &((struct upkeep *)job)->stats, &job->error);
}

static ration_status resize(struct job *job)
{
    struct upkeep *self = (struct upkeep *)job;
    return ration_resize(job->store, self->keys, self->log_space, &job->error);
}

static ration_status clear_policy(struct job *job)
{
    struct upkeep *self = (struct upkeep *)job;
    return ration_clear_policy(job->store, self->policies[0], &self->keys, &job->error);
}

static ration_status count_keys(struct job *job)
{
    struct upkeep *self = (struct upkeep *)job;
    return ration_count_keys(job->store, self->policies, self->policy_count, self->live_keys,
                             &job->error);
}

static napi_value answer_keys(napi_env env, struct job *job)
{
    return new_number(env, (double)((struct upkeep *)job)->keys);
}

static napi_value answer_live_keys(napi_env env, struct job *job)
{
    struct upkeep *self = (struct upkeep *)job;
    napi_value counts = new_array(env);
    for (size_t i = 0; i < self->policy_count; i++)
        append(env, counts, new_number(env, (double)self->live_keys[i]));
    return counts;
}

static napi_value answer_stats(napi_env env, struct job *job)
{
    const ration_stats *stats = &((struct upkeep *)job)->stats;
    napi_value all = new_object(env);
    set_property(env, all, "capacity", new_number(env, (double)stats->capacity));
    set_property(env, all, "liveKeys", new_number(env, (double)stats->live_keys));
    set_property(env, all, "logSpace", new_number(env, (double)stats->log_space));
    set_property(env, all, "logSpaceUsed", new_number(env, (double)stats->log_space_used));
    set_property(env, all, "size", new_number(env, (double)stats->size));
    set_property(env, all, "maxSize", new_number(env, (double)stats->max_size));
    set_property(env, all, "format", new_number(env, (double)stats->format));
    set_property(env, all, "unattributedKeys", new_number(env, (double)stats->unattributed_keys));
    return all;
}

static struct chore {
    const char *name;
    ration_status (*run)(struct job *job);
    napi_value (*answer)(napi_env env, struct job *job);
} chores[] = {
    {"purge", purge, answer_keys},
    {"verify", verify, answer_keys},
    {"measure", measure, answer_stats},
    {"resize", resize, answer_keys},
    {"clearPolicy", clear_policy, answer_keys},
    {"countKeys", count_keys, answer_live_keys},
};

/* NAME(store, [terms], keys, logSpace): a promise. Each chore reads the arguments that it needs. */
static napi_value start(napi_env env, napi_callback_info info)
{
    struct arguments arguments = arguments_of(env, info);
    const struct chore *chore = arguments.data;
    size_t count = length_of(env, arguments.at[1]);
    struct upkeep *self =
        allocate(env, 1, sizeof *self + count * (sizeof(uint64_t) + sizeof(void *)));
    if (self == NULL)
        return NULL;
    self->job = (struct job){.run = chore->run, .answer = chore->answer};
    self->keys = (uint64_t)read_integer(env, arguments.at[2]);
    self->log_space = (uint64_t)read_integer(env, arguments.at[3]);
    self->policy_count = count;
    self->live_keys = (uint64_t *)(self + 1);
    self->policies = (const ration_policy **)(self->live_keys + count);
    for (size_t i = 0; i < count; i++)
        self->policies[i] = read_policy(env, element(env, arguments.at[1], i));
    return job_start(env, &self->job, &arguments);
}

void upkeep_export(napi_env env, napi_value exports)
{
    for (size_t i = 0; i < sizeof chores / sizeof *chores; i++)
        export_function(env, exports, chores[i].name, start, &chores[i]);
}
