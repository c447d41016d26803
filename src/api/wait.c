#include "api/wait.h"

#include "api/engine.h"
#include "api/line.h"
#include "api/lobby.h"
#include "api/orders.h"
#include "api/result.h"
#include "api/take.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How often the first waiter for a lease looks whether another process has released it. */
#define LEASE_POLL_US (25 * RATION_MILLISECOND)

/* A line books no further ahead than this and one turn, which is all that a process that dies
 * leaves behind. */
#define BOOK_AHEAD_US (2 * RATION_SECOND)

#define INTERRUPTION_POLL_US (250 * RATION_MILLISECOND)

/* The sum of the sleeps ends a wait even if an injected clock stands still. */
static int64_t waited_us(const struct group *group)
{
    const struct progress *progress = &group->progress;
    if (!progress->has_begun)
        return 0;
    return most(clock_now_us(&group->store->clock) - progress->began_at_us, progress->slept_us);
}

static void begin_waiting(struct group *group)
{
    if (!group->progress.has_begun)
        group->progress.began_at_us = clock_now_us(&group->store->clock);
    group->progress.has_begun = true;
}

static void sleep_for(struct group *group, int64_t sleep_us)
{
    begin_waiting(group);
    group->view.sleep_us = most(sleep_us, 1);
    if (!group->uses_line) /* where a sleep may end early */
        group->progress.slept_us += sleep_us;
}

static void finish(struct group *group)
{
    line_leave(group);
    group->progress.is_booked = false;
    if (group->operation != RATION_TAKE)
        return;
    ration_result *result = &group->view.result;
    result->waited_us = group->uses_line ? waited_us(group) : group->progress.slept_us;
    result->delay_us = 0;
    if (!result->accepted)
        result->retry_after_us = most(result->retry_after_us, group->least_wait_us);
    for_each_member (member, group) {
        member->view.result.waited_us = result->waited_us;
        member->view.result.delay_us = 0;
    }
}

/* ---- After an attempt ------------------------------------------------------------------------ */

/* When a waiter that got this refusal should ask again; 0 if it cannot pass in time. */
static int64_t ask_again_us(const struct member *member)
{
    const struct call *call = &member->call;
    const struct answer *answer = &member->answer;
    if (is_denied(member) || answer->blocked_us > call->patience_us ||
        answer_is_hopeless(call, answer))
        return 0;
    int64_t sleep_us = answer->blocked_us;
    for (size_t i = 0; i < call->count; i++) {
        int64_t wait_us = answer->verdicts[i].wait_us;
        if (is_lease(&call->limits[i]))
            wait_us = least(wait_us, least(LEASE_POLL_US, call->patience_us));
        sleep_us = most(sleep_us, wait_us);
    }
    return sleep_us;
}

static void sleep_until_booked(struct group *group)
{
    int64_t left_us = group->booked_for_us - lobby_now_us();
    if (left_us <= BOOK_AHEAD_US)
        line_leave(group);
    sleep_for(group, group->line != NULL ? left_us - BOOK_AHEAD_US : left_us);
}

static void note_booking(struct group *group)
{
    const ration_result *result = &group->view.result;
    const struct member *member = &group->members[result->binding_request];
    group->progress.is_booked = true;
    group->progress.booked = result->binding_request;
    group->progress.route = member->route;
    group->progress.booking = member->receipt;
    if (group->line == NULL) {
        sleep_for(group, result->delay_us);
        return;
    }
    group->booked_for_us = lobby_now_us() + result->delay_us;
    line_stand(group, result->delay_us);
    sleep_until_booked(group);
}

static step attempt;

static void wait_for_another_attempt(struct group *group)
{
    int64_t sleep_us = 0;
    int64_t patience_us = RATION_MAX_DURATION;
    size_t voters = 0;
    for_each_member (member, group) {
        voters += !is_shadow(member);
        if (member->view.result.accepted)
            continue;
        if (ask_again_us(member) == 0 || (group->flags & RATION_NO_WAIT) != 0) {
            group->view.overloaded |= ask_again_us(member) != 0;
            finish(group);
            return;
        }
        sleep_us = most(sleep_us, ask_again_us(member));
        patience_us = least(patience_us, member->call.patience_us);
    }
    const ration_result *result = &group->view.result;
    if (group->uses_line && !line_stand(group, sleep_us)) {
        sleep_for(group, patience_us);
    } else if (!group->may_book && voters == 1 && !result->blocked &&
               take_can_book(&group->members[result->binding_request])) {
        group->may_book = true;
        group->next = attempt;
    } else {
        sleep_for(group, sleep_us);
    }
}

static void after_attempt(struct group *group)
{
    result_build(group, NULL);
    const ration_result *result = &group->view.result;
    if (group->operation != RATION_TAKE || (result->accepted && result->delay_us == 0))
        finish(group);
    else if (result->accepted)
        note_booking(group);
    else
        wait_for_another_attempt(group);
}

static void set_patience(struct group *group)
{
    int64_t so_far_us = waited_us(group);
    for_each_member (member, group)
        member->call.patience_us = most(member->wait_us - so_far_us, 0);
}

static void attempt(struct group *group)
{
    set_patience(group);
    group->is_woken = false;
    group->then = after_attempt;
    group->next = take_attempt;
}

/* ---- Beginning, and going on ----------------------------------------------------------------- */

/* What a take answers if it is cancelled before it has asked the store. */
static void refuse_unasked(struct group *group, const struct member *waiting, int64_t wait_us)
{
    for_each_member (member, group) {
        member->answer = (struct answer){0};
        member->cause = RATION_OK;
        member->call.horizon_us = 0;
        for (size_t i = 0; member == waiting && i < member->call.count; i++) {
            member->answer.verdicts[i] = verdict_of_refusal(member->limits[i].rule);
            member->answer.verdicts[i].wait_us = most(wait_us, RATION_SECOND);
        }
    }
    result_build(group, NULL);
}

static void sleep_in_line(struct group *group)
{
    refuse_unasked(group, group->waiting, group->least_wait_us);
    group->least_wait_us = 0;
    sleep_for(group, group->waiting->call.patience_us);
}

static void hear_of_other_limits(struct group *group)
{
    group->next = sleep_in_line;
    for_each_member (member, group)
        if (!is_shadow(member) && member->answer.status == RATION_OK &&
            (member->answer.blocked_us > member->call.patience_us ||
             answer_is_hopeless(&member->call, &member->answer)))
            group->next = attempt;
}

/* There is no use in standing in line for one limit if another will refuse. */
static void look_at_other_limits(struct group *group)
{
    group->is_looking = true;
    for_each_member (member, group) {
        member->route = ROUTE_OWN;
        struct call *call = engine_ask(group, member, VERB_TAKE, all_limits(member), false);
        call->peek = true;
        call->penalty = NULL;
        call->horizon_us = 0;
    }
    group->next = hear_of_other_limits;
}

/* Most takes pass at once and need no receipt, so only a second attempt books. One that could not
 * reach the front of its line in time asks as if it would not wait. */
void wait_begin(struct group *group)
{
    group->may_book = group->operation == RATION_BOOK;
    group->least_wait_us = 0;
    group->next = attempt;
    bool may_join = group->uses_line;
    for_each_member (member, group)
        may_join &= member->held_off_us == 0 && !is_denied(member);
    if (!may_join)
        return;
    set_patience(group);
    group->is_woken = false;
    group->waiting = line_join(group, &group->least_wait_us);
    if (group->line != NULL)
        group->next = group->count > 1 || group->members->call.count > 1 ? look_at_other_limits
                                                                         : sleep_in_line;
    else if (group->waiting != NULL)
        for_each_member (member, group)
            member->wait_us = 0;
}

static struct member *booked_member(const struct group *group)
{
    struct member *member = &group->members[group->progress.booked];
    member->route = group->progress.route;
    return member;
}

static void give_booking_back(struct group *group)
{
    struct member *member = booked_member(group);
    member->reply.status = RATION_OK;
    if (group->progress.booking.nonce != 0)
        engine_ask(group, member, VERB_GIVE_BACK, all_limits(member), false)->receipt =
            &group->progress.booking;
    group->next = group->then;
}

static void start_again(struct group *group)
{
    group->progress.is_booked = false;
    group->may_book = false;
    group->next = attempt;
}

/* If the store cannot tell, the booking stands: it was paid for. */
static void hear_of_block(struct group *group)
{
    const struct member *member = booked_member(group);
    group->then = start_again;
    if (member->held_off_us != 0 ||
        (member->answer.status == RATION_OK && member->answer.blocked_us != 0))
        group->next = give_booking_back;
    else
        finish(group);
}

/* A block that came while the waiter slept holds it up too. */
static void look_for_block(struct group *group)
{
    struct member *member = booked_member(group);
    group->is_looking = true;
    struct call *call = engine_ask(group, member, VERB_TAKE, all_limits(member), false);
    call->peek = true;
    call->penalty = NULL;
    group->next = hear_of_block;
}

void wait_resume(struct group *group)
{
    if (!orders_consult(group, false))
        return;
    if (!group->progress.is_booked) {
        group->may_book = line_is_first(group);
        group->next = attempt;
    } else if (group->line != NULL) {
        sleep_until_booked(group);
    } else {
        group->next = look_for_block;
    }
}

static void conclude_cancelling(struct group *group)
{
    const struct member *booked = booked_member(group);
    ration_result *result = &group->view.result;
    result->accepted = false;
    result->remaining = 0;
    result->retry_after_us = result->delay_us;
    result->reset_in_us += result->delay_us;
    group->has_receipt = group->view.needs_finish = false;
    for_each_member (member, group) {
        member->receipt = (struct receipt){0};
        forget_payment(member);
    }
    finish(group);
    engine_fails(group, booked->reply.status);
}

void wait_cancel(struct group *group)
{
    group->view.cancelled = true;
    group->then = conclude_cancelling;
    if (group->progress.is_booked)
        group->next = give_booking_back;
    else
        finish(group);
}

/* ---- Sleeping on the caller's thread --------------------------------------------------------- */

void wait_wake_thread(struct group *group)
{
    syscall(SYS_futex, &group->is_woken, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

bool wait_sleep(struct group *group, bool (*interrupted)(void *context), void *context)
{
    const struct clock_source *clock = &group->store->clock;
    if (clock->sleep_us != NULL) {
        clock->sleep_us(clock->context, group->view.sleep_us);
        return interrupted == NULL || !interrupted(context);
    }
    int64_t until_us = lobby_now_us() + 1 + group->view.sleep_us;
    for (;;) {
        uint32_t is_woken = group->is_woken;
        int64_t left_us = until_us - lobby_now_us();
        if (interrupted != NULL && interrupted(context))
            return false;
        if (left_us <= 0 || wait_is_over(group))
            return true;
        struct timespec most_sleep =
            timespec_of(interrupted != NULL ? least(left_us, INTERRUPTION_POLL_US) : left_us);
        syscall(SYS_futex, &group->is_woken, FUTEX_WAIT_PRIVATE, is_woken, &most_sleep, NULL, 0);
    }
}
