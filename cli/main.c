/* The ration command: finds the subcommand, runs it, and makes sure that its output arrived. */
#include "session.h"
#include "usage.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool is_command(const char *word)
{
    return usage_find(word) != NULL;
}

static int dispatch(int argc, char **argv)
{
    int at = options_find_name(argc, argv, is_command);
    const struct command *command = NULL;
    if (at != 0 && strcmp(argv[at], "help") == 0) {
        usage_print_help(at + 1 < argc ? usage_find(argv[at + 1]) : NULL);
        return EXIT_DONE;
    }
    if (at != 0) {
        reject_url(argv[at]);
        command = usage_find(argv[at]);
        if (command == NULL)
            reject("there is no command \"%s\"; see ration --help", ESCAPED(argv[at]));
        options.command = command->name;
        memmove(argv + at, argv + at + 1, (size_t)(argc - at) * sizeof *argv);
    }
    options_read(argv + 1, command != NULL ? command->options : 0);

    if (has_option(OPTION_HELP)) {
        usage_print_help(command);
        return EXIT_DONE;
    }
    if (has_option(OPTION_VERSION)) {
        printf("ration %s\n", ration_version());
        return EXIT_DONE;
    }
    if (command == NULL) {
        usage_print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    if (command->operands == NULL && options.operand_count > 0)
        reject("%s takes only options; see ration %s --help", command->name, command->name);
    return command->run();
}

int main(int argc, char **argv)
{
    /* The store's file must not open as descriptor 1, and be printed into. These stand-ins fail
     * when used, as closed streams do, and are gone for a command that ration becomes. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) != fd)
            return EXIT_BAD_INPUT;
    int status = argc > 0 ? dispatch(argc, argv) : EXIT_BAD_INPUT;
    if (fflush(stdout) != 0 || ferror(stdout))
        reject("cannot write the output: %s", strerror(errno));
    session_end();
    return status;
}
