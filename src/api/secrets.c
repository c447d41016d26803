#include "api/secrets.h"

#include "config/config.h"
#include "http/http.h"

struct sweep {
    ration_store *store;
    const ration_policy *policy;
    const void *only; /* NULL for every key */
    size_t only_len;
    bool has_moved;
    ration_status status;
    ration_error *error;
};

static ration_status run(const struct sweep *sweep, enum verb verb, struct call call,
                         int64_t *blocked_us)
{
    struct answer answer = {0};
    struct job job = {verb, &call, 1, *blocked_us, &answer, sweep->error};
    call.scope = &sweep->policy->scope;
    call.peek = verb == VERB_TAKE;
    sweep->store->methods->run(sweep->store, &job, 1);
    *blocked_us = answer.blocked_us;
    return answer.status;
}

/* A look at the digest moves the state. If the digest has counts already, as from another spelling
 * of the secret, Redis leaves the old state alone, and only its block is carried over. */
static ration_status move(const struct sweep *sweep, struct call plain, struct call digest)
{
    int64_t moved_us = 0;
    int64_t left_behind_us = 0;
    digest.former_key = plain.key;
    digest.former_key_len = plain.key_len;
    TRY(run(sweep, VERB_TAKE, digest, &moved_us));
    TRY(run(sweep, VERB_TAKE, plain, &left_behind_us));
    if (left_behind_us > moved_us)
        TRY(run(sweep, VERB_BLOCK, digest, &left_behind_us));
    plain.limits = &(struct limit){.key = plain.key, .key_len = plain.key_len};
    plain.count = 1;
    return run(sweep, VERB_CLEAR, plain, &(int64_t){0});
}

static bool visit(void *context, const ration_block_entry *entry)
{
    struct sweep *sweep = context;
    char stored[RATION_MAX_KEY_LEN];
    size_t len =
        entry->key != NULL ? key_as_stored(sweep->policy, entry->key, entry->key_len, stored) : 0;
    if (len == 0 ||
        (sweep->only != NULL && (len != sweep->only_len || memcmp(stored, sweep->only, len) != 0)))
        return true;
    sweep->status = move(sweep, (struct call){.key = entry->key, .key_len = entry->key_len},
                         (struct call){.key = stored, .key_len = len});
    sweep->has_moved = sweep->status == RATION_OK;
    return sweep->has_moved;
}

static ration_status sweep_policy(struct sweep *sweep)
{
    if (sweep->policy->has_secret_key)
        TRY(sweep->store->methods->list_former_keys(sweep->store, &sweep->policy->scope, visit,
                                                    sweep, sweep->error));
    return sweep->status;
}

ration_status secrets_digest_all(ration_store *store, const ration_config *config,
                                 ration_error *error)
{
    for (size_t i = 0; i < config->policy_count; i++) {
        struct sweep sweep = {.store = store, .policy = config->policies[i], .error = error};
        TRY(store_blame(store, sweep_policy(&sweep), error));
    }
    return RATION_OK;
}

bool secrets_digest_key(ration_store *store, const ration_policy *policy, const void *key,
                        size_t key_len)
{
    ration_error unused;
    struct sweep sweep = {store, policy, key, key_len, .error = &unused};
    (void)sweep_policy(&sweep);
    return sweep.has_moved;
}
