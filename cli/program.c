#include "program.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* So that a lease survives two extensions that fail. */
#define EXTENSIONS_PER_LEASE 4

static int refuse_program(const char *name, int cause)
{
    report_note("cannot run %s: %s", ESCAPED(name), strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int program_become(char **words)
{
    execvp(*words, words);
    return refuse_program(*words, errno);
}

/* Returns as fork() does in the parent. */
static pid_t start(const struct signals *signals, char **words)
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
    signals_let_go(signals);
    _exit(program_become(words));
}

/* What has been said about the lease, so that it is said once. */
struct notes {
    bool failing;
    bool lost;
};

static void extend(struct session *session, struct notes *notes)
{
    ration_group *group = session->group;
    bool failing =
        ration_group_run(group, &(ration_action){.operation = RATION_EXTEND}) != RATION_OK;
    if (failing && !notes->failing)
        report_note("cannot extend the lease, and will try again: %s", group->error.message);
    notes->failing = failing;
    if (failing || group->done || notes->lost)
        return;
    report_note("the lease was lost; the command runs on, but no longer counts against the limit");
    notes->lost = true;
}

/* A terminal sends Ctrl-C and Ctrl-\ to the program as well as to ration. */
static bool is_for_passing_on(siginfo_t signal)
{
    bool typed =
        signal.si_code == SI_KERNEL && (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
    return signal.si_signo != SIGCHLD && !typed;
}

/* Returns the child's wait status. */
static int stay_beside(struct session *session, const struct signals *signals, pid_t child)
{
    int64_t interval_us = session->group->lease_us / EXTENSIONS_PER_LEASE;
    int64_t extend_at_us = signals_now_us() + interval_us;
    struct notes notes = {0};
    int status;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t signal = signals_wait_until(signals, extend_at_us);
        if (signal.si_signo == 0) {
            extend_at_us = signals_now_us() + interval_us;
            extend(session, &notes);
        } else if (is_for_passing_on(signal)) {
            kill(child, signal.si_signo);
        }
    }
    return status;
}

int program_run_under_lease(struct session *session, struct signals *signals, char **words)
{
    signals_hold_also(signals, SIGCHLD);
    pid_t child = start(signals, words);
    int cause = errno;
    /* A note to a stderr that nobody reads any more must not end the program. */
    signal(SIGPIPE, SIG_IGN);
    int status = child > 0 ? stay_beside(session, signals, child) : 0;
    if (ration_group_run(session->group, &(ration_action){.operation = RATION_FINISH}) != RATION_OK)
        report_note("cannot release the lease, which will end by itself: %s",
                    session->group->error.message);
    session_end(session);
    if (child < 0)
        return refuse_program(*words, cause);
    if (WIFSIGNALED(status))
        signals_die_of(WTERMSIG(status));
    return WEXITSTATUS(status);
}
