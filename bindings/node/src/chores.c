/* A Limiter's own operations, which the queue does not offer. They may have to wait, so they run on
 * a thread of libuv's pool. Node waits for those before it frees a worker's heap. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "addon.h"

_Static_assert(sizeof(ration_stats) == 8 * sizeof(uint64_t), "lib/limiter.js names each figure");

struct chore {
    const char *name;
    ration_store *store;
    ration_config_info config;
    const ration_policy *policy;
    const char *key, *tier;
    size_t key_len;
    int64_t duration_us;
    uint64_t keys, log_space;
    size_t count; /* of a batch's groups and actions */
    ration_group **groups;
    ration_action *actions;

    uint64_t *numbers; /* the answer goes to this array of lib/'s */
    char *list;        /* from print_entry() */
    size_t list_len;
    bool is_done;
    ration_error error;

    napi_ref given; /* keeps what the pointers above are into */
    napi_async_work work;
    napi_deferred deferred;
};

/* Its policy, tier, milliseconds and key in hexadecimal. Each ends with a NUL, and may be empty. */
static bool print_entry(void *list, const ration_block_entry *entry)
{
    fprintf(list, "%s%c%s%c%" PRId64 "%c", entry->policy != NULL ? entry->policy : "", 0,
            entry->tier != NULL ? entry->tier : "", 0, ration_milliseconds(entry->ends_in_us), 0);
    for (size_t i = 0; entry->key != NULL && i < entry->key_len; i++)
        fprintf(list, "%02x", ((const uint8_t *)entry->key)[i]);
    return fputc(0, list) != EOF;
}

static ration_status run(struct chore *self, FILE *list, ration_error *error)
{
    ration_store *store = self->store;
    if (strcmp(self->name, "purge") == 0)
        return ration_purge(store, self->numbers, error);
    if (strcmp(self->name, "verify") == 0)
        return ration_verify(store, error);
    if (strcmp(self->name, "stats") == 0)
        return ration_measure(store, (ration_stats *)self->numbers, error);
    if (strcmp(self->name, "resize") == 0)
        return ration_resize(store, self->keys, self->log_space, error);
    if (strcmp(self->name, "clearPolicy") == 0)
        return ration_clear_policy(store, self->policy, self->numbers, error);
    if (strcmp(self->name, "countKeys") == 0)
        return ration_count_keys(store, self->config.policies, self->config.policy_count,
                                 self->numbers, error);
    if (strcmp(self->name, "block") == 0)
        return ration_block(store, self->policy, self->key, self->key_len, self->duration_us,
                            (int64_t *)self->numbers, error);
    if (strcmp(self->name, "unblock") == 0)
        return ration_unblock(store, self->policy, self->key, self->key_len, (bool *)self->numbers,
                              error);
    if (strcmp(self->name, "override") == 0)
        return ration_override_tier(store, self->policy, self->key, self->key_len, self->tier,
                                    self->duration_us, (bool *)self->numbers, error);
    if (strcmp(self->name, "blocks") == 0)
        return ration_list_blocks(store, self->policy, print_entry, list, error);
    if (strcmp(self->name, "overrides") == 0)
        return ration_list_overrides(store, self->policy, print_entry, list, error);
    /* "takeBatch". The queue would not keep the order of its takes. */
    ration_group_run_batch(self->groups, self->actions, self->count);
    return RATION_OK;
}

/* On the pool, so without Node-API. */
static void execute(napi_env env, void *data)
{
    struct chore *self = data;
    FILE *list = open_memstream(&self->list, &self->list_len);
    if (list == NULL)
        return;
    bool is_done = run(self, list, &self->error) == RATION_OK && !ferror(list);
    self->is_done = fclose(list) == 0 && is_done;
}

static void chore_free(napi_env env, struct chore *self)
{
    for (size_t i = 0; i < self->count; i++)
        action_clear(&self->actions[i]);
    free(self->actions);
    free(self->groups);
    free(self->list);
    napi_delete_reference(env, self->given);
    napi_delete_async_work(env, self->work);
    free(self);
}

static void complete(napi_env env, napi_status status, void *data)
{
    struct chore *self = data;
    if (self->is_done)
        napi_resolve_deferred(env, self->deferred, new_bytes(env, self->list, self->list_len));
    else
        napi_reject_deferred(env, self->deferred, new_error(env, &self->error));
    chore_free(env, self);
}

/* `batch` has actions, each with its `group`. */
static bool read_batch(napi_env env, napi_value batch, struct chore *self)
{
    size_t count = length_of(env, batch);
    self->groups = calloc(count + 1, sizeof(ration_group *));
    self->actions = calloc(count + 1, sizeof *self->actions);
    bool is_read = self->groups != NULL && self->actions != NULL;
    for (; is_read && self->count < count; self->count++) {
        napi_value action = element(env, batch, self->count);
        const struct group *group = read_group(env, property(env, action, "group"));
        if (group == NULL)
            return false;
        self->groups[self->count] = group->handle;
        is_read = read_action(env, action, group->handle, &self->actions[self->count]);
    }
    return is_read;
}

/* chore(store, {name, numbers, config, terms, key, tier, durationUs, keys, logSpace, batch}): a
 * promise of the list. */
static napi_value start(napi_env env, const napi_value *args, ration_error *error)
{
    napi_value given = args[1];
    const ration_config *config = read_external(env, property(env, given, "config"));
    struct chore *self = malloc(sizeof *self);
    if (self == NULL)
        return NULL;
    *self = (struct chore){
        .store = ((struct store *)read_external(env, args[0]))->handle,
        .name = read_bytes(env, property(env, given, "name"), NULL),
        .numbers = (void *)read_bytes(env, property(env, given, "numbers"), NULL),
        .config = config != NULL ? *ration_config_describe(config) : (ration_config_info){0},
        .policy = read_policy(env, property(env, given, "terms")),
        .tier = read_bytes(env, property(env, given, "tier"), NULL),
        .duration_us = read_integer(env, property(env, given, "durationUs")),
        .keys = (uint64_t)read_integer(env, property(env, given, "keys")),
        .log_space = (uint64_t)read_integer(env, property(env, given, "logSpace")),
    };
    self->key = read_bytes(env, property(env, given, "key"), &self->key_len);
    napi_value name = new_text(env, "ration"), promise;
    if (read_batch(env, property(env, given, "batch"), self) &&
        napi_create_reference(env, given, 1, &self->given) == napi_ok &&
        napi_create_promise(env, &self->deferred, &promise) == napi_ok &&
        napi_create_async_work(env, NULL, name, execute, complete, self, &self->work) == napi_ok &&
        napi_queue_async_work(env, self->work) == napi_ok)
        return promise;
    chore_free(env, self);
    return NULL;
}

const struct function chore_functions[] = {{"chore", start}, {0}};
