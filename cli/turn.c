#include "turn.h"

static _Noreturn void leave_queue(struct session *session, ration_turn *turn, ration_result *result,
                                  int signal_number)
{
    if (ration_turn_cancel(session->store, &session->request, 1, turn, result, &session->error) !=
        RATION_OK)
        report_note("the turn was not given back: %s", session->error.message);
    session_end(session);
    signals_die_of(signal_number);
}

int turn_take(struct session *session, const struct signals *signals, ration_result *result)
{
    ration_turn turn = {0};
    ration_status status;
    while ((status = ration_turn_step(session->store, &session->request, 1, &turn, result, NULL,
                                      &session->error)) == RATION_OK &&
           turn.sleep_us > 0) {
        int number = signals_wait_until(signals, signals_now_us() + turn.sleep_us).si_signo;
        if (number != 0)
            leave_queue(session, &turn, result, number);
    }
    return session_status(session, status);
}
