#include "answer.h"
#include "command.h"

#include <errno.h>
#include <unistd.h>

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

static int take_turn(struct session *session, size_t own_count)
{
    STOP_UNLESS_DONE(session_read_request(session, own_count, true));
    STOP_UNLESS_DONE(session_open_store(session));
    ration_request *request = &session->request;
    if (request->wait_us == 0 && session_option(session, OPTION_WAIT) == NULL)
        request->wait_us = RATION_MAX_DURATION;
    ration_result result;
    STOP_UNLESS_DONE(session_status(
        session, ration_request_take(session->store, request, &result, &session->error)));
    answer_warn_if_degraded(session, &result);
    char text[ANSWER_SIZE];
    if (!result.accepted || result.shadow_refused)
        report_note("%s", answer_in_words(request, &result, text));
    return result.accepted ? EXIT_DONE : EXIT_REFUSED;
}

static int run(struct session *session)
{
    size_t own_count;
    char **program;
    STOP_UNLESS_DONE(find_program(&session->options, &own_count, &program));
    STOP_UNLESS_DONE(take_turn(session, own_count));
    session_end(session);
    execvp(*program, program);
    int cause = errno;
    report_note("cannot run %s: %s", ESCAPED(*program), strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

const struct command run_command = {
    .name = "run",
    .operands = "KEY RULE... -- COMMAND...",
    .summary = "wait for a turn, then become the command",
    .help = "It waits up to --wait, else the policy's wait, else as long as it takes. The exit\n"
            "status is the command's, or 126 or 127 if that cannot be run or found. When ration\n"
            "itself exits with 1, 2 or 3, it says why on stderr.\n"
            "\n"
            "  xargs -n 1 -P 20 ration run api '5/s sliding' -- curl -sO < urls\n"
            "  ration run alerts 1/h --wait 0 -- ./page-the-admin\n",
    .options = KEY_OPTIONS | OPTION_BIT(OPTION_COST) | OPTION_BIT(OPTION_WAIT),
    .run = run,
};
