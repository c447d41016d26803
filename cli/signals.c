#include "signals.h"

#include "ration.h"

#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static sigset_t held;
static sigset_t mask_before;

void signals_hold(void)
{
    static const int ending[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigprocmask(SIG_BLOCK, NULL, &mask_before);
    sigemptyset(&held);
    for (size_t i = 0; i < sizeof ending / sizeof *ending; i++) {
        struct sigaction action;
        sigaction(ending[i], NULL, &action);
        if (action.sa_handler != SIG_IGN && !sigismember(&mask_before, ending[i]))
            signals_hold_also(ending[i]);
    }
}

void signals_hold_also(int number)
{
    sigaddset(&held, number);
    sigprocmask(SIG_BLOCK, &held, NULL);
}

void signals_let_go(void)
{
    sigprocmask(SIG_SETMASK, &mask_before, NULL);
}

int64_t signals_now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * RATION_SECOND + now.tv_nsec / 1000;
}

siginfo_t signals_wait_until(int64_t deadline_us)
{
    /* Being stopped and continued ends a wait early. */
    for (int64_t left_us; (left_us = deadline_us - signals_now_us()) > 0;) {
        struct timespec left = {left_us / RATION_SECOND, left_us % RATION_SECOND * 1000};
        siginfo_t signal;
        if (sigtimedwait(&held, &signal, &left) > 0)
            return signal;
    }
    return (siginfo_t){0};
}

void signals_die_of(int number)
{
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    /* The first process of a container is immune to its own signals. */
    _exit(128 + number);
}
