/* Making a group from requests: all in one block of memory, with copies of what they point to. */
#include "api/make.h"

#include "api/receipt.h"
#include "api/routes.h"
#include "api/spare.h"
#include "rule/lanes.h"

static const struct scope plain_scope;

void member_set_policy(struct member *member, const ration_policy *policy)
{
    member->view.policy = policy;
    member->view.rule_count = member->call.count = policy->rule_count;
    for (size_t i = 0; i < policy->rule_count; i++) {
        member->view.rules[i] = &policy->rules[i];
        member->limits[i] = (struct limit){member->call.key, member->call.key_len,
                                           &policy->rules[i], policy->lanes[i], 1};
    }
}

void group_note_leases(struct group *group)
{
    int64_t lease_us = 0;
    for_each_member (member, group)
        for (const struct limit *own = member->limits; own < member->limits + member->call.count;
             own++)
            if (is_lease(own) && (lease_us == 0 || own->rule->period_us < lease_us))
                lease_us = own->rule->period_us;
    group->view.lease_us = lease_us;
}

/* ---- The block of memory --------------------------------------------------------------------- */

struct block {
    struct group *group;
    char *rest;
};

static size_t padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

static void *carve(struct block *block, size_t size)
{
    block->rest += padded(size);
    return block->rest - padded(size);
}

/* A call to libc. gcc would write memset() as `rep stos`, which is slow for a few hundred bytes. */
static void zero(void *bytes, size_t size)
{
    explicit_bzero(bytes, size);
}

static void *keep(struct block *block, const void *bytes, size_t size)
{
    return memcpy(carve(block, size), bytes, size);
}

static ration_status block_open(struct block *block, ration_store *store, size_t count,
                                size_t more_bytes, struct group_room *room, ration_error *error)
{
    size_t member_size = sizeof(struct member) + sizeof(struct job) + sizeof(struct call) +
                         sizeof(struct answer) + 2 * sizeof(void *) +
                         RATION_MAX_LIMITS * sizeof(ration_result) + padded(RECEIPT_TEXT_SIZE);
    size_t size = sizeof(struct group) + count * member_size + more_bytes + padded(1);
    bool fits = room != NULL && size <= sizeof *room;
    block->rest = fits ? room->bytes : spare_take(size);
    if (block->rest == NULL)
        return fail_no_memory(error);
    struct group *group = block->group = carve(block, sizeof *group);
    memset(group, 0, offsetof(struct group, view.error.message) + 1);
    zero(&group->view.error + 1,
         offsetof(struct group, costs) - offsetof(struct group, view.error) - sizeof *error);
    group->is_allocated = !fits;
    group->store = store;
    group->members = carve(block, count * sizeof *group->members);
    group->jobs = carve(block, count * sizeof *group->jobs);
    group->calls = carve(block, count * sizeof *group->calls);
    group->answers = carve(block, count * sizeof *group->answers);
    group->askers = carve(block, count * sizeof(void *));
    group->receipt_text = carve(block, count * RECEIPT_TEXT_SIZE + 1);
    const ration_member **views = carve(block, count * sizeof(void *));
    for (size_t i = 0; i < count; i++)
        views[i] = &group->members[i].view;
    group->view.members = views;
    return RATION_OK;
}

static struct member *add_member(struct block *block, const void *key, size_t key_len)
{
    struct group *group = block->group;
    struct member *member = &group->members[group->count];
    group->view.count = ++group->count;
    zero(member, offsetof(struct member, limits));
    member->view.key = key;
    member->view.key_len = key_len;
    member->view.each = member->each = carve(block, RATION_MAX_LIMITS * sizeof *member->each);
    member->call.scope = &plain_scope;
    member->call.limits = member->limits;
    forget_payment(member);
    member->on_failure = group->store != NULL ? group->store->on_failure : RATION_ON_FAILURE_UNSET;
    return member;
}

static struct member *add_policy(struct block *block, const ration_policy *policy, const void *key,
                                 size_t key_len)
{
    struct member *member = add_member(block, key, key_len);
    member->call.scope = &policy->scope;
    member->call.key = key;
    member->call.key_len = key_len;
    if (policy->on_failure != RATION_ON_FAILURE_UNSET)
        member->on_failure = policy->on_failure;
    member_set_policy(member, policy);
    return member;
}

void group_release(struct group *group)
{
    if (group->is_allocated)
        spare_give(group);
}

/* ---- From requests --------------------------------------------------------------------------- */

static ration_status limits_check(const ration_request *request, size_t *bytes, ration_error *error)
{
    if (request->limit_count == 0)
        return fail(error, RATION_INVALID, "the request has neither limits nor a policy");
    if (request->limit_count > RATION_MAX_LIMITS)
        return fail(error, RATION_INVALID, "%zu limits at once are too many; the most is %d",
                    request->limit_count, RATION_MAX_LIMITS);
    if (request->key != NULL)
        return fail(error, RATION_INVALID,
                    "a request's key is for a policy; limits have their own");
    for (const ration_limit *limit = request->limits;
         limit < request->limits + request->limit_count; limit++) {
        TRY(key_check(limit->key, limit->key_len, error));
        TRY(rule_check(&limit->rule, error));
        *bytes += padded(limit->key_len) + sizeof limit->rule;
    }
    return RATION_OK;
}

/* Adds to `*bytes` what the copies of its keys and rules need. */
static ration_status request_check(const ration_request *request, size_t *bytes,
                                   ration_error *error)
{
    const ration_policy *policy = request->policy;
    TRY(failure_policy_check(request->on_failure, error));
    TRY(wait_check(request->wait_us, error));
    if (policy != NULL && (request->limits != NULL || request->limit_count != 0))
        return fail(error, RATION_INVALID, "a request has limits or a policy, not both");
    if (request->limits != NULL)
        return limits_check(request, bytes, error);
    if (request->key == NULL && request->client != NULL) {
        *bytes += RATION_TEXT_SIZE;
        return RATION_OK;
    }
    if (request->key == NULL && policy == NULL)
        return fail(error, RATION_INVALID, "the request has neither limits nor a policy");
    TRY(key_check(request->key, request->key_len, error));
    *bytes += padded(request->key_len);
    if (policy != NULL && key_may_be_secret(policy, request->key, request->key_len))
        *bytes += RATION_MAX_KEY_LEN;
    return RATION_OK;
}

static struct member *add_limits(struct block *block, const ration_request *request)
{
    struct member *member = add_member(block, NULL, request->limits->key_len);
    member->view.rule_count = member->call.count = request->limit_count;
    for (size_t i = 0; i < request->limit_count; i++) {
        const ration_limit *given = &request->limits[i];
        member->view.rules[i] = keep(block, &given->rule, sizeof given->rule);
        member->limits[i] = (struct limit){keep(block, given->key, given->key_len), given->key_len,
                                           member->view.rules[i], 0, 0};
    }
    member->view.key = member->limits->key;
    return member;
}

static struct member *add_key(struct block *block, const ration_policy *policy, const char *key,
                              size_t len)
{
    if (policy == NULL) {
        struct member *member = add_member(block, key, len);
        member->limits[0] = (struct limit){.key = key, .key_len = len};
        member->call.count = 1;
        return member;
    }
    size_t stored_len =
        key_may_be_secret(policy, key, len) ? key_as_stored(policy, key, len, block->rest) : 0;
    if (stored_len == 0)
        return add_policy(block, policy, key, len);
    struct member *member = add_policy(block, policy, carve(block, stored_len), stored_len);
    member->call.former_key = key;
    member->call.former_key_len = len;
    return member;
}

static ration_status add_request(struct block *block, const ration_request *request,
                                 ration_error *error)
{
    struct member *member;
    if (request->limits != NULL) {
        member = add_limits(block, request);
    } else if (request->key != NULL) {
        member = add_key(block, request->policy, keep(block, request->key, request->key_len),
                         request->key_len);
    } else {
        char *key = carve(block, RATION_TEXT_SIZE);
        size_t len;
        TRY(key_of_client(request->policy, request->client, key, &len, error));
        member = request->policy != NULL ? add_policy(block, request->policy, key, len)
                                         : add_key(block, NULL, key, len);
    }
    member->view.wait_us = request->wait_us;
    if (request->on_failure != RATION_ON_FAILURE_UNSET)
        member->on_failure = request->on_failure;
    if (request->policy != NULL && request->policy->tier_name != NULL)
        member->view.tier_source = RATION_TIER_NAMED;
    member->has_client = request->client != NULL;
    /* Another tier has other rules, for which the caller's arrays and receipt would not do. */
    member->may_be_overridden = member->has_client && request->policy != NULL &&
                                request->policy != request->policy->base->denial &&
                                request->each == NULL && request->costs == NULL &&
                                request->receipt == NULL;
    if (member->has_client)
        member->client = *request->client;
    return RATION_OK;
}

/* Plain rules on one key are told apart among all the members that have it. */
static ration_status assign_lane(const struct group *group, struct limit *own, ration_error *error)
{
    const ration_rule *on_key[RATION_MAX_LIMITS];
    size_t found = 0;
    size_t index = 0;
    for_each_member (member, group) {
        for (size_t i = 0; member->view.policy == NULL && i < member->view.rule_count; i++) {
            if (!same_key(own, &member->limits[i]))
                continue;
            if (found == RATION_MAX_LIMITS)
                return fail(error, RATION_INVALID, "a key has at most %d rules in one take",
                            RATION_MAX_LIMITS);
            index = own == &member->limits[i] ? found : index;
            on_key[found++] = member->limits[i].rule;
        }
    }
    own->lane = lane_of(on_key, found, index);
    return RATION_OK;
}

static ration_status tell_apart(struct group *group, ration_error *error)
{
    for_each_member (member, group) {
        const struct call *call = &member->call;
        for (size_t i = 0; call->key == NULL && i < member->view.rule_count; i++)
            TRY(assign_lane(group, &member->limits[i], error));
        for (const struct member *earlier = group->members; call->key != NULL && earlier < member;
             earlier++)
            if (earlier->call.key_len == call->key_len &&
                memcmp(earlier->call.scope->salt, call->scope->salt, sizeof call->scope->salt) ==
                    0 &&
                memcmp(earlier->call.key, call->key, call->key_len) == 0)
                return fail(error, RATION_INVALID,
                            "two requests have the same key and policy; make them one");
    }
    return RATION_OK;
}

ration_status group_make(ration_store *store, const ration_request *requests, size_t count,
                         struct group_room *room, struct group **group, ration_error *error)
{
    *group = NULL;
    if (requests == NULL && count > 0)
        return fail(error, RATION_INVALID, "the request is NULL");
    if (count > RATION_MAX_REQUESTS)
        return fail(error, RATION_INVALID, "%zu requests at once are too many; the most is %d",
                    count, RATION_MAX_REQUESTS);
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        TRY(request_check(&requests[i], &bytes, error));
    struct block block;
    TRY(block_open(&block, store, count, bytes, room, error));
    ration_status status = RATION_OK;
    for (size_t i = 0; i < count && status == RATION_OK; i++)
        status = add_request(&block, &requests[i], error);
    if (status == RATION_OK)
        status = tell_apart(block.group, error);
    if (status != RATION_OK) {
        group_release(block.group);
        return status;
    }
    group_note_leases(block.group);
    *group = block.group;
    return RATION_OK;
}

/* ---- From an HTTP request -------------------------------------------------------------------- */

ration_status group_make_matched(ration_store *store, const struct matched *matched,
                                 struct group **group, ration_error *error)
{
    size_t exempt_size = matched->exempt_count * sizeof(void *);
    struct block block;
    TRY(block_open(&block, store, matched->count,
                   padded(matched->text.len) + sizeof matched->client + exempt_size, NULL, error));
    *group = block.group;
    const char *text = keep(&block, matched->text.bytes, matched->text.len);
    uint32_t needs = 0;
    for (const struct matched_key *key = matched->keys; key < matched->keys + matched->count;
         key++) {
        const ration_policy *policy = key->policy;
        struct member *member =
            add_policy(&block, policy, text + (key->key - matched->text.bytes), key->key_len);
        if (key->former_key != NULL)
            member->call.former_key = text + (key->former_key - matched->text.bytes);
        member->call.former_key_len = key->former_key_len;
        member->view.tier_source = key->tier_source;
        member->wait_us = member->view.wait_us = policy->wait_us;
        member->has_client = true;
        member->client = matched->client;
        member->may_be_overridden = policy != policy->base->denial;
        member->sees_response = policy->refunds || policy->counts;
        /* Better counted under its network than penalized for successes that were not refunded. */
        member->call.needs_receipt = policy->refunds && policy->counts_by_address;
        if (policy->shadow)
            member->on_failure = RATION_ON_FAILURE_ACCEPT;
        member->wants_receipt = policy->refunds;
        member_set_stance(member, RATION_TAKE);
        needs |= policy->info.needs;
    }
    block.group->is_http = true;
    block.group->is_ready = (needs & (RATION_NEEDS_COSTS | RATION_NEEDS_END)) == 0;
    block.group->view.client = keep(&block, &matched->client, sizeof matched->client);
    block.group->view.exempt_count = matched->exempt_count;
    if (matched->exempt_count > 0)
        block.group->view.exempt = keep(&block, matched->exempt, exempt_size);
    if (needs & RATION_NEEDS_END)
        group_note_leases(block.group);
    return RATION_OK;
}

/* ---- From another group ---------------------------------------------------------------------- */

ration_status group_copy_leases(const struct group *from, struct group **group, ration_error *error)
{
    size_t bytes = 0;
    for_each_member (member, from) {
        bytes += sizeof(struct scope) + padded(POLICY_MAX_NAME_LEN + 1) + sizeof member->network;
        for (size_t i = 0; i < member->call.count; i++)
            bytes += padded(member->limits[i].key_len) + sizeof(ration_rule);
    }
    struct block block;
    TRY(block_open(&block, from->store, from->count, bytes, NULL, error));
    for_each_member (member, from) {
        if (leases_of(member) == 0 || member->receipt.nonce == 0)
            continue;
        struct member *copy = add_member(&block, NULL, 0);
        for (size_t i = 0; i < member->call.count; i++) {
            struct limit limit = member->limits[i];
            limit.key = keep(&block, limit.key, limit.key_len);
            limit.rule = keep(&block, limit.rule, sizeof *limit.rule);
            if (is_lease(&limit))
                copy->limits[copy->call.count++] = limit;
        }
        if (member->call.key != NULL) {
            struct scope *scope = keep(&block, member->call.scope, sizeof *scope);
            scope->name = keep(&block, scope->name, strlen(scope->name) + 1);
            copy->call.scope = scope;
            copy->call.key = copy->limits->key;
            copy->call.key_len = copy->limits->key_len;
        }
        copy->receipt = member->receipt;
        copy->knows_route = true;
        copy->receipt_route = member->receipt_route;
    }
    block.group->has_receipt = true;
    group_note_leases(block.group);
    *group = block.group;
    return RATION_OK;
}
