/* ration run. The command that it is given is called the program here, and its words end in NULL.
 */
#include "answer.h"
#include "commands.h"
#include "request.h"
#include "signals.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* So that a lease survives two extensions that fail. */
#define EXTENSIONS_PER_LEASE 4

/* Returns the status that a shell would. */
static int refuse_program(const char *name, int cause)
{
    note("cannot run %s: %s", ESCAPED(name), strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* Returns only if that fails. */
static int become(char **program)
{
    signals_let_go();
    execvp(*program, program);
    return refuse_program(*program, errno);
}

/* Returns as fork() does in the parent. */
static pid_t start(char **program)
{
    /* A parent that ignores SIGCHLD cannot learn how its child ended. */
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child != 0)
        return child;
    /* If ration is killed, nobody extends the lease, so the program must not run on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_CANNOT_RUN);
    signal(SIGCHLD, on_child);
    _exit(become(program));
}

static void extend_lease(ration_group *group)
{
    /* So that each is said once. */
    static bool was_failing;
    static bool was_lost;
    bool fails = ration_group_run(group, &(ration_action){.operation = RATION_EXTEND}) != RATION_OK;
    if (fails && !was_failing)
        note("cannot extend the lease, and will try again: %s", group->error.message);
    was_failing = fails;
    if (fails || group->done || was_lost)
        return;
    note("the lease was lost; the command runs on, but no longer counts against the limit");
    was_lost = true;
}

/* Keeps the lease and passes signals on until the child ends. Returns its wait status. */
static int stay_beside(pid_t child)
{
    int64_t interval_us = session.group->lease_us / EXTENSIONS_PER_LEASE;
    int64_t extend_at_us = signals_now_us() + interval_us;
    int status;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t signal = signals_wait_until(extend_at_us);
        /* A terminal sends Ctrl-C and Ctrl-\ to the program as well as to ration. */
        bool was_typed = signal.si_code == SI_KERNEL &&
                         (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
        if (signal.si_signo == 0) {
            extend_at_us = signals_now_us() + interval_us;
            extend_lease(session.group);
        } else if (signal.si_signo != SIGCHLD && !was_typed) {
            kill(child, signal.si_signo);
        }
    }
    return status;
}

/* Returns the program's exit status, or dies of the signal that it died of. */
static int run_under_lease(char **program)
{
    signals_hold_also(SIGCHLD);
    pid_t child = start(program);
    int cause = errno;
    /* A note to a stderr that nobody reads any more must not end the program. */
    signal(SIGPIPE, SIG_IGN);
    int status = child > 0 ? stay_beside(child) : 0;
    if (ration_group_run(session.group, &(ration_action){.operation = RATION_FINISH}) != RATION_OK)
        note("cannot release the lease, which will end by itself: %s",
             session.group->error.message);
    session_end();
    if (child < 0)
        return refuse_program(*program, cause);
    if (WIFSIGNALED(status))
        signals_die_of(WTERMSIG(status));
    return WEXITSTATUS(status);
}

/* A shadow policy or a failure policy can accept without giving a lease. */
static bool holds_lease(ration_group *group)
{
    ration_receipt receipt;
    return group->lease_us != 0 &&
           ration_receipt_parse(ration_group_receipt(group), &receipt, NULL) == RATION_OK &&
           memcmp(&receipt, &(ration_receipt){0}, sizeof receipt) != 0;
}

int command_run(void)
{
    /* The program follows the "--" after the key. A key that starts with a dash needs a "--" of its
     * own before it. */
    size_t own_count = options.before_dashes;
    char **program = options.operands + own_count;
    if (own_count == 0) {
        while (*program != NULL && strcmp(*program++, "--") != 0)
            own_count++;
    }
    if (*program == NULL)
        reject("run needs a command after --: ration run KEY RULE -- COMMAND...");
    request_read(RATION_TAKE, own_count, true);
    if (session.request.wait_us == 0)
        session.request.wait_us = RATION_MAX_DURATION;
    signals_hold();
    request_take();

    const ration_result *result = &session.group->result;
    const char *words = result_in_words((char[ANSWER_SIZE]){0});
    if ((!result->accepted || result->shadow_refused) && !has_option(OPTION_QUIET))
        note("%s", words);
    if (!result->accepted)
        return EXIT_REFUSED;
    if (holds_lease(session.group))
        return run_under_lease(program);
    session_end();
    return become(program);
}
