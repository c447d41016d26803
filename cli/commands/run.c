#include "answer.h"
#include "command.h"
#include "program.h"
#include "request.h"

/* Where the program's words start: after the "--" that follows the key. A key that starts with a
 * dash needs a "--" of its own before it. */
static int find_program(const struct options *options, size_t *own_count, char ***program)
{
    *own_count = options->before_dashes;
    *program = options->operands + *own_count;
    if (*own_count == 0) {
        while (**program != NULL && strcmp(*(*program)++, "--") != 0)
            ++*own_count;
    }
    if (**program == NULL)
        return report_bad_input("run needs a command after --: ration run KEY RULE -- COMMAND...");
    return EXIT_DONE;
}

/* A shadow policy or a failure policy can accept without giving a lease. */
static bool holds_lease(ration_group *group)
{
    ration_receipt receipt;
    return group->lease_us != 0 &&
           ration_receipt_parse(ration_group_receipt(group), &receipt, NULL) == RATION_OK &&
           memcmp(&receipt, &(ration_receipt){0}, sizeof receipt) != 0;
}

static int run(struct session *session)
{
    size_t own_count;
    char **program;
    STOP_UNLESS_DONE(find_program(&session->options, &own_count, &program));
    STOP_UNLESS_DONE(request_read(session, RATION_TAKE, own_count, true));
    if (session->request.wait_us == 0)
        session->request.wait_us = RATION_MAX_DURATION;
    struct signals signals;
    signals_hold(&signals);
    STOP_UNLESS_DONE(request_take(session, &signals));
    const ration_result *result = &session->group->result;
    answer_warn_if_degraded(session->group);
    char text[ANSWER_SIZE];
    if ((!result->accepted || result->shadow_refused) &&
        session_option(session, OPTION_QUIET) == NULL)
        report_note("%s", answer_in_words(session->group, text));
    if (!result->accepted)
        return EXIT_REFUSED;
    if (holds_lease(session->group))
        return program_run_under_lease(session, &signals, program);
    session_end(session);
    signals_let_go(&signals);
    return program_become(program);
}

const struct command run_command = {
    .name = "run",
    .operands = "KEY RULE... -- COMMAND...",
    .summary = "wait for a turn, then run the command",
    .help = "It waits up to --wait, else the policy's wait, else as long as it takes. The exit\n"
            "status is the command's, or 126 or 127 if that cannot be run or found. When ration\n"
            "itself exits with 1, 2 or 3, it says why on stderr. Under a concurrent rule it\n"
            "holds the lease for as long as the command runs.\n"
            "\n"
            "  xargs -n 1 -P 20 ration run api '5/s sliding' -- curl -sO < urls\n"
            "  ration run exports 3 concurrent -- ./export\n"
            "  ration run alerts 1/h --wait 0 -- ./page-the-admin\n",
    .options =
        RULE_OPTIONS | OPTION_BIT(OPTION_QUIET) | OPTION_BIT(OPTION_COST) | OPTION_BIT(OPTION_WAIT),
    .run = run,
};
