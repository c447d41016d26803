#include "request.h"

#include "key.h"

#include <stdio.h>
#include <strings.h>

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

bool request_needs_receipt(const struct session *session)
{
    ration_request base = without_tier(session);
    return ration_request_lease_us(&base) != 0 || ration_request_lease_us(&session->request) != 0;
}

/* The library would refuse more too, but only once a store has been created. */
static int64_t largest_plain_cost(const ration_request *request)
{
    for (size_t i = 0; i < ration_request_rule_count(request); i++)
        if (ration_request_rule(request, i)->algorithm == RATION_CALENDAR)
            return RATION_MAX_QUOTA;
    return RATION_MAX_COUNT;
}

/* A settle leaves leases alone. */
static bool has_use_for_plain_cost(const ration_request *request, enum cost_purpose purpose)
{
    const ration_rule *rule;
    for (size_t i = 0; (rule = ration_request_rule(request, i)) != NULL; i++)
        if (*rule->unit == '\0' && (purpose != TO_SETTLE || rule->algorithm != RATION_CONCURRENT))
            return true;
    return ration_request_rule_count(request) == 0;
}

/* A tier may lack a rule that its policy's callers give a cost for, whatever the tier. */
static int read_plain_cost(struct session *session, const char *text, enum cost_purpose purpose)
{
    ration_request *request = &session->request;
    ration_request base = without_tier(session);
    if (!has_use_for_plain_cost(request, purpose) && !has_use_for_plain_cost(&base, purpose))
        return report_bad_input(
            "--cost %s: no rule counts requests%s; write --cost UNIT=N, or leave it out",
            ESCAPED(text),
            ration_request_lease_us(request) != 0 ? ", and a lease is not settled" : "");
    return options_number_in(OPTION_COST, text, purpose != TO_SETTLE, largest_plain_cost(request),
                             &request->cost);
}

/* Appends a cost of 1 for each unit that has none, and returns the new count. At a cost of 0, a
 * peek would accept a key that has nothing left. */
static size_t name_other_units(const ration_request *request, ration_cost *named, size_t count)
{
    const ration_rule *rule;
    for (size_t i = 0; (rule = ration_request_rule(request, i)) != NULL; i++) {
        bool has_cost = *rule->unit == '\0';
        for (size_t j = 0; j < count; j++)
            has_cost |= strcasecmp(named[j].unit, rule->unit) == 0;
        if (!has_cost)
            named[count++] = (ration_cost){.unit = rule->unit, .cost = 1};
    }
    return count;
}

int request_read_costs(struct session *session, enum cost_purpose purpose)
{
    const struct options *options = &session->options;
    ration_request *request = &session->request;
    /* One byte more than a unit, so that a name that is too long stays unknown when it is cut. */
    char units[MAX_REPEATS][RATION_UNIT_SIZE + 1];
    ration_cost named[MAX_REPEATS + RATION_MAX_LIMITS];
    size_t named_count = 0;
    request->cost = purpose == TO_SETTLE ? RATION_UNCHANGED : 1;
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
            STOP_UNLESS_DONE(read_plain_cost(session, text, purpose));
        }
    }
    if (purpose == TO_PEEK)
        named_count = name_other_units(request, named, named_count);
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
