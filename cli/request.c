#include "request.h"

#include "key.h"

#include <stdio.h>

int request_read(struct session *session, size_t operand_count, bool rules_required)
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
    STOP_UNLESS_DONE(key_read(session));

    ration_request *request = &session->request;
    request->each = session->each;
    const char *wait = session_option(session, OPTION_WAIT);
    if (wait != NULL &&
        ration_duration_parse(wait, &request->wait_us, &session->error) != RATION_OK)
        return report_bad_input("--wait: %s", session->error.message);
    return EXIT_DONE;
}

/* The request as it would be without a tier. */
static ration_request without_tier(const struct session *session)
{
    ration_request request = session->request;
    request.policy = session->base_policy;
    return request;
}

bool request_lease_is_waived(const struct session *session)
{
    ration_request base = without_tier(session);
    return ration_request_lease_us(&base) != 0 && ration_request_lease_us(&session->request) == 0;
}

/* The library would refuse more too, but only once a store has been created. */
static int64_t largest_plain_cost(const ration_request *request)
{
    for (size_t i = 0; i < ration_request_rule_count(request); i++)
        if (ration_request_rule(request, i)->algorithm == RATION_CALENDAR)
            return RATION_MAX_QUOTA;
    return RATION_MAX_COUNT;
}

int request_read_costs(struct session *session, int64_t usual_cost)
{
    const struct options *options = &session->options;
    ration_request *request = &session->request;
    /* One byte more than a unit, so that a name that is too long stays unknown when it is cut. */
    char units[MAX_REPEATS][RATION_UNIT_SIZE + 1];
    ration_cost named[MAX_REPEATS];
    size_t named_count = 0;
    request->cost = usual_cost;
    for (size_t i = 0; i < options->repeat_count; i++) {
        const char *text = options->repeats[i];
        const char *equals = strchr(text, '=');
        if (equals != NULL) {
            snprintf(units[i], sizeof *units, "%.*s", (int)(equals - text), text);
            named[named_count].unit = units[i];
            STOP_UNLESS_DONE(options_number_in(OPTION_COST, equals + 1, 0, RATION_MAX_QUOTA,
                                               &named[named_count++].cost));
        } else if (named_count < i) {
            return report_bad_input("--cost is given twice without a unit; keep one");
        } else {
            STOP_UNLESS_DONE(options_number_in(OPTION_COST, text, usual_cost != RATION_UNCHANGED,
                                               largest_plain_cost(request), &request->cost));
        }
    }
    if (ration_request_set_costs(request, named, named_count, session->costs, &session->error) !=
        RATION_OK)
        return report_bad_input("--cost UNIT=N: %s", session->error.message);
    return EXIT_DONE;
}

int request_read_receipt(struct session *session)
{
    const char *text = session_option(session, OPTION_RECEIPT);
    if (text == NULL)
        return report_bad_input("%s needs the take's receipt: --receipt TEXT", session->name);
    session->request.receipt = &session->receipt;
    return session_status(session, ration_receipt_parse(text, &session->receipt, &session->error));
}

int request_read_with_receipt(struct session *session)
{
    STOP_UNLESS_DONE(request_read(session, session->options.operand_count, true));
    return request_read_receipt(session);
}
