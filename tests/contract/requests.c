#include "contract/requests.h"

#include <string.h>

#define KEPT 16

/* A request with all that it points to. */
struct whole_request {
    ration_request request;
    ration_limit limits[RATION_MAX_LIMITS];
    int64_t costs[RATION_MAX_LIMITS];
    ration_result each[RATION_MAX_LIMITS];
    ration_receipt receipt;
};

static struct whole_request *make_whole(ration_request request)
{
    static _Thread_local struct whole_request kept[KEPT];
    static _Thread_local size_t next;
    struct whole_request *whole = &kept[next++ % KEPT];
    *whole = (struct whole_request){.request = request};
    whole->request.each = whole->each;
    whole->request.receipt = &whole->receipt;
    return whole;
}

ration_request *request_for(const char *key, const char *rules)
{
    ration_rule parsed[RATION_MAX_LIMITS];
    size_t count;
    assert_ok(ration_rules_parse(rules, parsed, &count, &test_error));
    struct whole_request *whole = make_whole((ration_request){.limit_count = count, .cost = 1});
    for (size_t i = 0; i < count; i++)
        whole->limits[i] = (ration_limit){.key = key, .key_len = strlen(key), .rule = parsed[i]};
    whole->request.limits = whole->limits;
    return &whole->request;
}

ration_request *request_under(const char *policy, const char *key)
{
    return &make_whole(ration_policy_request(policy_named(policy), key, strlen(key)))->request;
}

ration_request *request_in_tier(const char *policy, const char *tier, const char *key)
{
    return &make_whole(ration_policy_request(tier_named(policy, tier), key, strlen(key)))->request;
}

ration_request *with_costs(ration_request *request, const int64_t costs[RATION_MAX_LIMITS])
{
    struct whole_request *whole = (struct whole_request *)request;
    request->costs = memcpy(whole->costs, costs, sizeof whole->costs);
    return request;
}

ration_request *waiting(ration_request *request, int64_t wait_us)
{
    request->wait_us = wait_us;
    return request;
}

ration_request *forced(ration_request *request)
{
    request->flags |= RATION_FORCE;
    return request;
}

ration_result ask(const ration_request *request)
{
    ration_result result;
    assert_ok(ration_request_take(store, request, &result, &test_error));
    return result;
}

ration_result look(const ration_request *request)
{
    ration_result result;
    assert_ok(ration_request_peek(store, request, &result, &test_error));
    return result;
}

static bool is_done_by(ration_status (*operation)(ration_store *, const ration_request *, bool *,
                                                  ration_error *),
                       const ration_request *request)
{
    bool done;
    assert_ok(operation(store, request, &done, &test_error));
    return done;
}

bool refund(const ration_request *request)
{
    return is_done_by(ration_request_give_back, request);
}

bool settle(const ration_request *request)
{
    return is_done_by(ration_request_settle, request);
}

bool release(const ration_request *request)
{
    return is_done_by(ration_request_release, request);
}

bool extend(const ration_request *request)
{
    return is_done_by(ration_request_extend, request);
}

ration_group *group_of(const ration_request *requests, size_t count)
{
    ration_group *group;
    assert_ok(ration_group_new(store, requests, count, &group, &test_error));
    return group;
}

bool act(ration_group *group, ration_action action)
{
    ration_status status = ration_group_run(group, &action);
    test_error = group->error;
    assert_ok(status);
    return group->done;
}

bool forget(const ration_request *request)
{
    ration_group *group = group_of(request, 1);
    bool found = act(group, (ration_action){.operation = RATION_CLEAR});
    ration_group_free(group);
    return found;
}

int64_t block(const char *policy, const char *key, int64_t duration_us)
{
    int64_t ends_in_us;
    assert_ok(ration_block(store, policy_named(policy), key, strlen(key), duration_us, &ends_in_us,
                           &test_error));
    return ends_in_us;
}

bool unblock(const char *policy, const char *key)
{
    bool was_blocked;
    assert_ok(
        ration_unblock(store, policy_named(policy), key, strlen(key), &was_blocked, &test_error));
    return was_blocked;
}

static bool note_block(void *context, const ration_block_entry *entry)
{
    ration_block_entry *wanted = context;
    assert_string_equal(entry->policy, wanted->policy);
    assert_true(entry->ends_in_us > 0);
    if (entry->key_len == wanted->key_len && memcmp(entry->key, wanted->key, entry->key_len) == 0) {
        assert_int_equal(wanted->ends_in_us, 0);
        wanted->ends_in_us = entry->ends_in_us;
    }
    return true;
}

int64_t listed_block_us(const char *policy, const char *key)
{
    ration_block_entry wanted = {.policy = policy, .key = key, .key_len = strlen(key)};
    assert_ok(ration_list_blocks(store, policy_named(policy), note_block, &wanted, &test_error));
    return wanted.ends_in_us;
}
