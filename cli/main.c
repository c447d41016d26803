/* The ration command: finds the subcommand, runs it, and makes sure that its output arrived. */
#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &take_command,    &peek_command,    &give_back_command, &settle_command,
    &release_command, &extend_command,  &run_command,       &clear_command,
    &block_command,   &unblock_command, &blocks_command,    &tier_command,
    &status_command,  &explain_command, &replay_command,    &suggest_command,
    &check_command,   &serve_command,   &top_command,       &stats_command,
    &resize_command,  &verify_command,  &purge_command,     NULL,
};

static const struct command *find_command(const char *name)
{
    const struct command *const *command = commands;
    while (*command != NULL && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

static bool is_command(const char *word)
{
    return find_command(word) != NULL;
}

static void print_overview(FILE *out)
{
    fputs(
        "usage: ration COMMAND [OPTION...]\n\n"
        "Rate limits shared by the processes of a machine, or through Redis by many machines.\n\n",
        out);
    for (const struct command *const *each = commands; *each != NULL; each++) {
        const struct command *command = *each;
        fprintf(out, "  %s %-*s%s\n", command->name, 30 - (int)strlen(command->name),
                command->operands != NULL ? command->operands : "", command->summary);
    }
    fputs("\nRules:\n"
          "  100/min                  a window that opens at the first hit\n"
          "  '10/15m renew'           the same, but each hit moves its close\n"
          "  '100/min counter'        a window with one count, whatever its period\n"
          "  '2/s sliding'            never more than 2 in any second\n"
          "  '50/s bucket burst=100'  100 at once, then 50 a second\n"
          "  '1000/day calendar'      closes at midnight, in UTC or at tz=Europe/Berlin\n"
          "  '90000 tokens/min'       counts a unit, given as --cost tokens=N\n"
          "  '3 concurrent'           3 at a time, each until it is released\n"
          "\nExamples:\n"
          "  ration take alice 5/min && send-mail\n"
          "  xargs -n 1 -P 20 ration run api '5/s sliding' -- curl -sO < urls\n"
          "  ration replay 10/min /var/log/nginx/access.log\n"
          "\nThe store is --store URL, else the policy file's, else $RATION_STORE, else your\n"
          "default file, on disk. Exit status: 0 accepted or done, 1 refused, 2 bad usage or\n"
          "input, 3 the store failed. For more, see ration COMMAND --help and man ration.\n",
          out);
}

static void print_help(const struct command *command)
{
    if (command == NULL) {
        print_overview(stdout);
        return;
    }
    printf("ration %s: %s\n\nusage: ration %s [OPTION...]%s%s\n\n", command->name, command->summary,
           command->name, command->operands != NULL ? " " : "",
           command->operands != NULL ? command->operands : "");
    options_print_help(command->options);
    printf("\n%s", command->help);
}

static int refuse_command(const char *name)
{
    STOP_UNLESS_DONE(options_refuse_url(name));
    return report_bad_input("there is no command \"%s\"; see ration --help", ESCAPED(name));
}

static int dispatch(int argc, char **argv, struct session *session)
{
    int at = options_find_name(argc, argv, is_command);
    const struct command *command = NULL;
    if (at != 0 && strcmp(argv[at], "help") == 0) {
        print_help(at + 1 < argc ? find_command(argv[at + 1]) : NULL);
        return EXIT_DONE;
    }
    if (at != 0) {
        command = find_command(argv[at]);
        if (command == NULL)
            return refuse_command(argv[at]);
        session->name = command->name;
        memmove(argv + at, argv + at + 1, (size_t)(argc - at) * sizeof *argv);
    }
    STOP_UNLESS_DONE(options_read(argv + 1, session->name, command != NULL ? command->options : 0,
                                  &session->options));

    if (session_option(session, OPTION_HELP) != NULL) {
        print_help(command);
        return EXIT_DONE;
    }
    if (session_option(session, OPTION_VERSION) != NULL) {
        printf("ration %s\n", ration_version());
        return EXIT_DONE;
    }
    if (command == NULL) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    if (command->operands == NULL && session->options.operand_count > 0)
        return report_bad_input("%s takes only options; see ration %s --help", command->name,
                                command->name);
    return command->run(session);
}

/* Else the store's file could open as descriptor 1, and be printed into. The stand-ins fail when
 * used, as closed streams do, and are gone for a command that ration becomes. */
static bool occupy_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) != fd)
            return false;
    return true;
}

int main(int argc, char **argv)
{
    if (argc == 0 || !occupy_closed_streams())
        return EXIT_BAD_INPUT;
    struct session session = {0};
    int status = dispatch(argc, argv, &session);
    if (fflush(stdout) != 0 || ferror(stdout))
        status = report_bad_input("cannot write the output: %s", strerror(errno));
    session_end(&session);
    return status;
}
