#include "request.h"

#include "rules.h"
#include "signals.h"

#include <stdio.h>
#include <strings.h>

size_t key_operand_count(void)
{
    return !has_option(OPTION_CLIENT);
}

static const ration_address *read_client(void)
{
    static ration_address client;
    /* 192.0.2.1 is kept for examples, so a file is unlikely to exempt or trust it. */
    const char *text = has_option(OPTION_CLIENT) ? option_value(OPTION_CLIENT) : "192.0.2.1";
    option_check(OPTION_CLIENT, ration_address_parse(text, strlen(text), &client, &last_error));
    return &client;
}

static const char *key_of_client(const ration_address *client)
{
    static char key[RATION_TEXT_SIZE];
    ration_request request = {.policy = session.policy, .client = client};
    ration_group *group;
    option_check(OPTION_CLIENT, ration_group_new(NULL, &request, 1, &group, &last_error));
    const ration_member *member = *group->members;
    snprintf(key, sizeof key, "%.*s", (int)member->key_len, (const char *)member->key);
    ration_group_free(group);
    return key;
}

void request_read_key(void)
{
    const ration_address *client = has_option(OPTION_CLIENT) ? read_client() : NULL;
    const char *key = client != NULL ? key_of_client(client) : options.operands[0];
    if (session.policy != NULL)
        session.request = ration_policy_request(session.policy, key, strlen(key));
    else if (session.limit_count > 0)
        session.request = rules_request(key, strlen(key));
    else
        session.request = (ration_request){.key = key, .key_len = strlen(key), .cost = 1};
    session.request.client = client;
}

static const ration_cost *read_costs(ration_operation operation)
{
    static char units[MAX_REPEATS][RATION_UNIT_SIZE + 1]; /* one too long stays unknown when cut */
    static ration_cost costs[MAX_REPEATS];
    for (size_t i = 0; i < options.repeat_count; i++) {
        const char *text = options.repeats[i];
        const char *equals = strchr(text, '=');
        if (equals == text)
            reject("--cost %s: the unit is missing", ESCAPED(text));
        if (equals != NULL)
            snprintf(units[i], sizeof *units, "%.*s", (int)(equals - text), text);
        int64_t least = equals != NULL || operation == RATION_SETTLE ? 0 : 1;
        costs[i].unit = units[i];
        costs[i].cost =
            option_number(OPTION_COST, equals != NULL ? equals + 1 : text, least, RATION_MAX_QUOTA);
    }
    return costs;
}

static void read_action(ration_operation operation)
{
    const char *wait = option_value(OPTION_WAIT);
    ration_action *action = &session.action;
    if (wait != NULL && has_option(OPTION_FORCE))
        reject("a forced take never waits; leave out --wait");
    if (wait != NULL)
        option_check(OPTION_WAIT, ration_duration_parse(wait, &action->wait_us, &last_error));
    action->operation = operation;
    action->flags = (has_option(OPTION_FORCE) ? RATION_FORCE : 0) |
                    (has_option(OPTION_WAIT) ? RATION_OWN_WAIT : 0) |
                    (has_option(OPTION_WANT_RECEIPT) ? RATION_RECEIPT : 0);
    action->receipt = option_value(OPTION_RECEIPT);
    action->costs = read_costs(operation);
    action->cost_count = options.repeat_count;
}

void request_read(ration_operation operation, size_t operand_count, bool rules_required)
{
    size_t key_words = key_operand_count();
    if (operand_count < key_words)
        reject("%s needs a key; see ration %s --help", options.command, options.command);
    session_load();
    if (session.policy == NULL && session.config != NULL)
        reject("--config needs --policy NAME; ration check lists the policies");
    if (session.policy == NULL && has_option(OPTION_TIER))
        reject("--tier needs --config FILE --policy NAME, the policy that has it");
    if (session.policy != NULL && key_words == 0 && operand_count > 0)
        reject("give a key or --client, not both");
    rules_read(options.operands + key_words, operand_count - key_words);
    rules_check(rules_required);
    request_read_key();
    read_action(operation);
}

ration_http_request request_read_http(void)
{
    static ration_header headers[MAX_REPEATS];
    ration_http_request request = {
        .peer = *read_client(), .headers = headers, .header_count = options.repeat_count};
    for (size_t i = 0; i < options.repeat_count; i++) {
        const char *text = options.repeats[i];
        size_t name_len = strcspn(text, ": \t");
        /* The value is not quoted, since it may be a secret. */
        if (name_len == 0 || text[name_len] != ':')
            reject("--header needs a name, a colon and a value: 'X-Api-Key: abc'");
        const char *value = text + name_len + 1;
        value += strspn(value, " \t");
        headers[i] = (ration_header){text, name_len, value, strlen(value)};
        if (strncasecmp(text, "Host:", strlen("Host:")) == 0)
            request.host = value;
    }
    return request;
}

void request_run(void)
{
    must(ration_group_new(session.store, &session.request, 1, &session.group, &last_error));
    must_run(session.group, session.action);
}

/* A take in memory finds every mistake that one in a new file would. */
static void rehearse(void)
{
    must(ration_open("memory:", NULL, &session.store, &last_error));
    must(ration_group_new(session.store, &session.request, 1, &session.group, &last_error));
    if (ration_group_run(session.group, &session.action) == RATION_INVALID)
        reject("%s", session.group->error.message);
    ration_group_free(session.group);
    ration_close(session.store);
}

void request_take(void)
{
    session.action.flags |= RATION_IN_STEPS;
    rehearse();
    session_open_own_store(CREATE_IT);
    request_run();
    while (session.group->sleep_us > 0) {
        int number = signals_wait_until(signals_now_us() + session.group->sleep_us).si_signo;
        if (number != 0) {
            ration_action cancel = {.operation = RATION_CANCEL};
            if (ration_group_run(session.group, &cancel) != RATION_OK)
                note("the turn was not given back: %s", session.group->error.message);
            session_end();
            signals_die_of(number);
        }
        must_run(session.group, (ration_action){.operation = RATION_RESUME});
    }
}
