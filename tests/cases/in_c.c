/* usage: cases_in_c POLICIES STORE. Answers the steps of table.py through ration.h. */
#include "ration.h"

#include <jansson.h>
#include <string.h>

static ration_config *config;
static ration_store *store;
static ration_error error;

static const char *text_in(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static ration_status read_request(const json_t *given, ration_request *request,
                                  ration_limit *limits)
{
    const char *key = text_in(given, "key");
    if (text_in(given, "rules") != NULL) {
        ration_rule rules[RATION_MAX_LIMITS];
        *request = (ration_request){.limits = limits};
        ration_status status =
            ration_rules_parse(text_in(given, "rules"), rules, &request->limit_count, &error);
        for (size_t i = 0; i < request->limit_count; i++)
            limits[i] = (ration_limit){key, strlen(key), rules[i]};
        return status;
    }
    const ration_policy *policy;
    ration_status status = ration_config_policy(config, text_in(given, "policy"), &policy, &error);
    if (status == RATION_OK && text_in(given, "tier") != NULL)
        status = ration_policy_tier(policy, text_in(given, "tier"), &policy, &error);
    *request = ration_policy_request(policy, key, strlen(key));
    return status;
}

static ration_action read_action(json_t *step, ration_cost *costs)
{
    static const char *const names[] = {
        [RATION_TAKE] = "take",     [RATION_PEEK] = "peek",     [RATION_GIVE_BACK] = "give_back",
        [RATION_SETTLE] = "settle", [RATION_EXTEND] = "extend", [RATION_RELEASE] = "release",
        [RATION_CLEAR] = "clear"};
    ration_action action = {.costs = costs, .receipt = text_in(step, "receipt")};
    while (names[action.operation] == NULL ||
           strcmp(names[action.operation], text_in(step, "do")) != 0)
        action.operation++;
    if (json_is_true(json_object_get(step, "receipt")))
        action.flags = RATION_RECEIPT;
    if (json_object_get(step, "cost") != NULL)
        costs[action.cost_count++] =
            (ration_cost){NULL, json_integer_value(json_object_get(step, "cost"))};
    const char *unit;
    json_t *cost;
    json_object_foreach(json_object_get(step, "costs"), unit, cost)
    {
        costs[action.cost_count++] = (ration_cost){unit, json_integer_value(cost)};
    }
    return action;
}

static json_t *figures(const ration_result *result)
{
    return json_pack("{s:b, s:I, s:I, s:I, s:b, s:b, s:b, s:i}", "accepted", result->accepted,
                     "limit", result->limit, "used", result->used, "remaining", result->remaining,
                     "blocked", result->blocked, "denied", result->denied, "shadow_refused",
                     result->shadow_refused, "binding", result->binding_request);
}

static json_t *answer_of(ration_group *group, ration_operation operation)
{
    if (operation > RATION_PEEK)
        return json_pack("{s:b}", "done", group->done);
    json_t *answer = figures(&group->result);
    json_t *each = json_array();
    for (size_t i = 0; i < group->count; i++)
        json_array_append_new(each, figures(&group->members[i]->result));
    json_object_update_new(
        answer, json_pack("{s:o, s:s?}", "each", each, "receipt", ration_group_receipt(group)));
    return answer;
}

static json_t *play(json_t *step)
{
    const json_t *given = json_object_get(step, "limits");
    ration_request requests[2];
    ration_limit limits[2][RATION_MAX_LIMITS];
    ration_cost costs[RATION_MAX_LIMITS];
    ration_action action = read_action(step, costs);
    ration_status status = RATION_OK;
    for (size_t i = 0; i < json_array_size(given) && status == RATION_OK; i++)
        status = read_request(json_array_get(given, i), &requests[i], limits[i]);
    ration_group *group = NULL;
    if (status == RATION_OK)
        status = ration_group_new(store, requests, json_array_size(given), &group, &error);
    if (status == RATION_OK)
        status = ration_group_run(group, &action);
    json_t *answer = status == RATION_OK ? answer_of(group, action.operation)
                                         : json_pack("{s:s}", "error", ration_status_name(status));
    ration_group_free(group);
    return answer;
}

int main(int argc, char **argv)
{
    if (argc != 3 || ration_config_load(argv[1], &config, &error) != RATION_OK ||
        ration_open(argv[2], NULL, &store, &error) != RATION_OK) {
        fprintf(stderr, "cases_in_c: %s\n", error.message);
        return 2;
    }
    for (json_t *step; (step = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL)) != NULL;) {
        json_t *answer = play(step);
        json_dumpf(answer, stdout, 0);
        puts("");
        fflush(stdout);
        json_decref(answer);
        json_decref(step);
    }
    ration_close(store);
    ration_config_free(config);
    return 0;
}
