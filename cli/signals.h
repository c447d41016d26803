/* Holding back the signals that would end ration, so that it can tidy up or pass them on. They are
 * blocked and waited for, never handled, so a command that ration runs inherits nothing. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <signal.h>
#include <stdint.h>

/* Those that ration was started to ignore or block, as by nohup, are left as they are. */
void signals_hold(void);
void signals_hold_also(int number);
/* One that has come meanwhile now has its effect. */
void signals_let_go(void);

/* On the monotonic clock. */
int64_t signals_now_us(void);
/* Returns the first held signal that comes before then, whose `si_signo` is 0 if none does. */
siginfo_t signals_wait_until(int64_t deadline_us);

/* Ends ration as that signal would, so that its parent sees the cause, but without a core dump. */
_Noreturn void signals_die_of(int number);

#endif
