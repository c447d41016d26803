#include "request.h"

#include <stdio.h>
#include <strings.h>

static int read_client(struct session *session)
{
    /* 192.0.2.1 is kept for examples, so a file is unlikely to exempt or trust it. */
    const char *text = session_option(session, OPTION_CLIENT);
    text = text != NULL ? text : "192.0.2.1";
    if (ration_address_parse(text, strlen(text), &session->client, &session->error) != RATION_OK)
        return report_bad_input("--client: %s", session->error.message);
    return EXIT_DONE;
}

int request_read_key(struct session *session)
{
    if (key_operand_count(session) != 0) {
        session_aim(session, session->options.operands[0], strlen(session->options.operands[0]));
        return EXIT_DONE;
    }
    STOP_UNLESS_DONE(read_client(session));
    ration_request request = {.policy = session->policy, .client = &session->client};
    ration_group *group;
    if (ration_group_new(NULL, &request, 1, &group, &session->error) != RATION_OK)
        return report_bad_input("--client: %s", session->error.message);
    const ration_member *member = *group->members;
    snprintf(session->client_key, sizeof session->client_key, "%.*s", (int)member->key_len,
             (const char *)member->key);
    session_aim(session, session->client_key, strlen(session->client_key));
    session->request.client = &session->client;
    ration_group_free(group);
    return EXIT_DONE;
}

static int read_costs(struct session *session)
{
    const struct options *options = &session->options;
    for (size_t i = 0; i < options->repeat_count; i++) {
        const char *text = options->repeats[i];
        const char *equals = strchr(text, '=');
        if (equals == text)
            return report_bad_input("--cost %s: the unit is missing", ESCAPED(text));
        snprintf(session->units[i], sizeof *session->units, "%.*s",
                 equals != NULL ? (int)(equals - text) : 0, text);
        session->costs[i].unit = session->units[i];
        bool may_be_zero = equals != NULL || session->action.operation == RATION_SETTLE;
        STOP_UNLESS_DONE(options_number_in(OPTION_COST, equals != NULL ? equals + 1 : text,
                                           !may_be_zero, RATION_MAX_QUOTA,
                                           &session->costs[i].cost));
    }
    session->action.costs = session->costs;
    session->action.cost_count = options->repeat_count;
    return EXIT_DONE;
}

static int read_action(struct session *session, ration_operation operation)
{
    ration_action *action = &session->action;
    const char *wait = session_option(session, OPTION_WAIT);
    bool forces = session_option(session, OPTION_FORCE) != NULL;
    *action = (ration_action){
        .operation = operation,
        .flags = (forces ? RATION_FORCE : 0) | (wait != NULL ? RATION_OWN_WAIT : 0) |
                 (session_option(session, OPTION_WANT_RECEIPT) != NULL ? RATION_RECEIPT : 0),
        .receipt = session_option(session, OPTION_RECEIPT)};
    if (wait != NULL && forces)
        return report_bad_input("a forced take never waits; leave out --wait");
    if (wait != NULL && ration_duration_parse(wait, &action->wait_us, &session->error) != RATION_OK)
        return report_bad_input("--wait: %s", session->error.message);
    return read_costs(session);
}

int request_read(struct session *session, ration_operation operation, size_t operand_count,
                 bool rules_required)
{
    size_t key_words = key_operand_count(session);
    if (operand_count < key_words)
        return report_bad_input("%s needs a key; see ration %s --help", session->name,
                                session->name);
    STOP_UNLESS_DONE(session_load_policy(session));
    if (key_words == 0 && operand_count > 0 && session->policy != NULL)
        return report_bad_input("give a key or --client, not both");
    STOP_UNLESS_DONE(rules_read(session->options.operands + key_words, operand_count - key_words,
                                &session->rules));
    STOP_UNLESS_DONE(session_check_rules(session, rules_required));
    STOP_UNLESS_DONE(request_read_key(session));
    return read_action(session, operation);
}

int request_read_blocked(struct session *session)
{
    STOP_UNLESS_DONE(session_load_any_policy(session));
    STOP_UNLESS_DONE(request_read_key(session));
    const char *key = session->request.key;
    if (session->policy == NULL &&
        ration_address_parse(key, strcspn(key, "/"), &(ration_address){0}, NULL) != RATION_OK)
        return report_bad_input("%s needs a policy for a key that is no address or network: add "
                                "--config FILE --policy NAME",
                                session->name);
    return EXIT_DONE;
}

int request_read_http(struct session *session, ration_http_request *request)
{
    const struct options *options = &session->options;
    STOP_UNLESS_DONE(read_client(session));
    *request = (ration_http_request){.peer = session->client,
                                     .headers = session->headers,
                                     .header_count = options->repeat_count};
    for (size_t i = 0; i < options->repeat_count; i++) {
        const char *text = options->repeats[i];
        size_t name_len = strcspn(text, ": \t");
        /* The value is not quoted, since it may be a secret. */
        if (name_len == 0 || text[name_len] != ':')
            return report_bad_input("--header needs a name, a colon and a value: 'X-Api-Key: abc'");
        const char *value = text + name_len + 1;
        value += strspn(value, " \t");
        session->headers[i] = (ration_header){text, name_len, value, strlen(value)};
        if (strncasecmp(text, "Host:", strlen("Host:")) == 0)
            request->host = value;
    }
    return EXIT_DONE;
}

int request_status(const struct session *session)
{
    return report_status(session->group->status, &session->group->error);
}

static int make_group(struct session *session, ration_store *store)
{
    return session_status(
        session, ration_group_new(store, &session->request, 1, &session->group, &session->error));
}

int request_run(struct session *session)
{
    STOP_UNLESS_DONE(make_group(session, session->store));
    return report_status(ration_group_run(session->group, &session->action),
                         &session->group->error);
}

/* A take in memory finds every mistake that one in a new file would. */
static int rehearse(struct session *session)
{
    ration_store *scratch;
    STOP_UNLESS_DONE(
        session_status(session, ration_open("memory:", NULL, &scratch, &session->error)));
    int status = make_group(session, scratch);
    if (status == EXIT_DONE && ration_group_run(session->group, &session->action) == RATION_INVALID)
        status = request_status(session);
    ration_group_free(session->group);
    session->group = NULL;
    ration_close(scratch);
    return status;
}

int request_take(struct session *session, const struct signals *signals)
{
    session->action.flags |= RATION_IN_STEPS;
    STOP_UNLESS_DONE(rehearse(session));
    STOP_UNLESS_DONE(session_open_own_store(session, CREATE_IT));
    STOP_UNLESS_DONE(request_run(session));
    ration_group *group = session->group;
    while (group->sleep_us > 0) {
        int number = signals_wait_until(signals, signals_now_us() + group->sleep_us).si_signo;
        ration_action next = {.operation = number == 0 ? RATION_RESUME : RATION_CANCEL};
        if (ration_group_run(group, &next) != RATION_OK && number != 0)
            report_note("the turn was not given back: %s", group->error.message);
        if (number != 0) {
            session_end(session);
            signals_die_of(number);
        }
    }
    return request_status(session);
}

int request_amend(struct session *session, ration_operation operation)
{
    STOP_UNLESS_DONE(request_read(session, operation, session->options.operand_count, true));
    if (session->action.receipt == NULL)
        return report_bad_input("%s needs the take's receipt: --receipt TEXT", session->name);
    if (operation == RATION_SETTLE && session->action.cost_count == 0)
        return report_bad_input("settle needs the real cost: --cost UNIT=N, or --cost N");
    STOP_UNLESS_DONE(session_open_own_store(session, TAKE_IT_FOR_EMPTY));
    return request_run(session);
}
