/* Members that have a say, the voters, are one job if the store can take them at once. If it fails
 * for some, their failure policies answer for them or send them elsewhere, and the rest are asked
 * again. Only voters that lie apart, as in different Cluster slots, ever need undoing. */
#include "api/take.h"

#include "api/engine.h"
#include "api/orders.h"
#include "api/receipt.h"
#include "api/routes.h"

/* A booking holds up whoever comes next to any of its limits. On one key they would have waited
 * anyway; on a limit that many keys share they would not. */
bool take_can_book(const struct member *member)
{
    for (size_t i = 0; i < member->call.count; i++)
        if (!algorithms[member->limits[i].rule->algorithm].books)
            return false;
    return has_one_key(member) && !member->call.peek;
}

static bool refuses(const struct member *member)
{
    return is_denied(member) || member->held_off_us != 0 ||
           !answer_accepts(&member->call, &member->answer);
}

static bool is_doomed(const struct group *group)
{
    for_each_member (member, group)
        if (!is_shadow(member) && (member->has_failed || refuses(member)))
            return true;
    return false;
}

/* ---- What the store said of one member ------------------------------------------------------- */

static void refuse(struct member *member)
{
    member->call.horizon_us = 0;
    for (size_t i = 0; i < member->call.count; i++)
        member->answer.verdicts[i] = verdict_of_refusal(member->limits[i].rule);
}

/* A peek cannot tell that a new address would find no room. So for a while after one has not, a
 * policy that only looks before the response looks at its networks too. */
static bool may_be_counted_elsewhere(const struct group *group, const struct member *member)
{
    return member->call.peek && member->sees_response && group->store->crowded_until_us != 0 &&
           clock_now_us(&group->store->clock) < group->store->crowded_until_us;
}

static void note_crowding(ration_store *store, const struct member *member)
{
    int64_t now_us = clock_now_us(&store->clock);
    for (size_t i = 0; i < member->call.count; i++)
        store->crowded_until_us =
            most(store->crowded_until_us, now_us + member->limits[i].rule->period_us);
}

/* Decides for the member, or leaves it open to be asked for in another way. */
static void apply_failure_policy(struct group *group, struct member *member)
{
    const struct answer *answer = &member->answer;
    ration_on_failure policy = member->on_failure;
    if (member->cause == RATION_OK || !is_store_failure(answer->status))
        member->cause = answer->status;
    /* Also a live key that lacks room for more. Its own limits have let it pass. */
    if (answer->status == RATION_FULL && (!answer->must_refuse || answer->roomless != 0) &&
        route_to_spare_network(group, member)) {
        note_crowding(group->store, member);
        return;
    }
    if (answer->must_refuse)
        policy = RATION_ON_FAILURE_REFUSE;
    else if (!is_store_failure(answer->status) || member->route == ROUTE_FALLBACK)
        policy = RATION_ON_FAILURE_ERROR;

    if (policy == RATION_ON_FAILURE_LOCAL) {
        member->route = ROUTE_FALLBACK;
        if (!member->call.force)
            member->held_off_us = most(member->held_off_us, fallback_recall_block(group, member));
        return;
    }
    /* A take that is let through for want of room for one key still counts against its others.
     * Otherwise a flood of new users would turn off the limit that they all share. */
    member->wanted &= ~(limit_set)answer->roomless;
    member->is_open = policy == RATION_ON_FAILURE_ACCEPT && answer->roomless != 0 &&
                      member->wanted != 0 && !has_one_key(member);
    member->has_failed = policy <= RATION_ON_FAILURE_ERROR;
    member->receipt.nonce = group->operation <= RATION_BOOK ? 0 : member->receipt.nonce;
    if (policy == RATION_ON_FAILURE_REFUSE && !member->call.force)
        refuse(member);
}

/* A network's block is also the key's, if every request with that key comes from the network. */
static int64_t block_of_key_us(const struct member *member)
{
    struct network own;
    bool is_in_network = member->held_off_us != 0 &&
                         network_read(member->call.key, member->call.key_len, &own) &&
                         (!member->has_client || own.prefix == 128);
    return most(member->answer.blocked_us, is_in_network ? member->held_off_us : 0);
}

/* False unless the answer stands. */
static bool hear(struct group *group, struct member *member)
{
    const struct answer *answer = &member->answer;
    if (answer->status != RATION_OK) {
        apply_failure_policy(group, member);
        return false;
    }
    if (member->route == ROUTE_OWN && !member->call.force)
        fallback_note_block(group, member, block_of_key_us(member));
    bool is_unknown =
        answer->blocked_us == 0 && member->call.count != 0 && answer->verdicts->used == 0;
    if (is_unknown && may_be_counted_elsewhere(group, member) &&
        route_to_network(group->store, member))
        return false;
    if (member->cause == RATION_OK &&
        (answer->degraded || (member->route != ROUTE_OWN && !is_unknown))) {
        member->cause =
            fail(&group->view.error, RATION_FULL, "it has no room to count this key exactly");
        store_blame(group->store, RATION_FULL, &group->view.error);
    }
    if (member->cause == RATION_OK && member->view.policy != NULL)
        member->cause = orders_fault(group->store, &group->view.error);
    return true;
}

/* ---- Members that each stand alone ----------------------------------------------------------- */

static ration_status ask_for(struct group *group, struct member *member, bool needs_receipt,
                             bool joins)
{
    struct call *call = engine_ask(group, member, VERB_TAKE, member->wanted, joins);
    call->peek |= group->is_looking;
    if (call->peek || group->operation > RATION_BOOK)
        return RATION_OK;
    return receipt_renew(&member->receipt, member->wants_receipt || needs_receipt, call,
                         &group->view.error);
}

static void give_up_asking(struct group *group, ration_status status)
{
    if (engine_fails(group, status))
        group->job_count = 0;
}

static step hear_each;

static void ask_each(struct group *group)
{
    ration_status status = RATION_OK;
    for_each_member (member, group)
        if (member->is_open && status == RATION_OK)
            status = ask_for(group, member, false, false);
    group->next = group->job_count != 0 ? hear_each : group->then;
    /* Beside others a shadow has no way to fail the take, which may have been charged already. */
    if (group->count == 1 && group->members->has_failed && group->operation <= RATION_PEEK)
        status = group->members->cause;
    give_up_asking(group, status);
}

static void hear_each(struct group *group)
{
    for_each_member (member, group)
        if (member->is_open && hear(group, member))
            member->is_open = false;
    group->next = ask_each;
}

static void begin(struct member *member)
{
    member->route = ROUTE_OWN;
    member->cause = RATION_OK;
    member->has_failed = false;
    member->was_charged = false;
    memset(&member->answer, 0,
           offsetof(struct answer, verdicts) + member->call.count * sizeof(struct verdict));
}

void take_by_force(struct group *group)
{
    for_each_member (member, group) {
        begin(member);
        member->call.force = true;
        member->call.peek = false;
        member->call.penalty = NULL;
        member->call.horizon_us = 0;
        member->held_off_us = 0;
    }
    group->is_looking = false;
    group->next = ask_each;
}

/* ---- Voters ---------------------------------------------------------------------------------- */

/* A failure must not hide another's refusal, nor a refusal the caller's mistake. */
static ration_status failure_of(const struct group *group)
{
    ration_status status = RATION_OK;
    bool is_refused = false;
    for_each_member (member, group) {
        if (is_shadow(member))
            continue;
        if (member->has_failed && !is_store_failure(member->cause))
            return member->cause;
        status = member->has_failed ? member->cause : status;
        is_refused |= refuses(member);
    }
    return is_refused ? RATION_OK : status;
}

/* A shadow is charged when it would have been if it were enforced. */
static void after_voters(struct group *group)
{
    if (engine_fails(group, failure_of(group)))
        return;
    group->is_looking = group->operation == RATION_PEEK || is_doomed(group);
    for_each_member (member, group)
        member->is_open = is_shadow(member) && !is_denied(member);
    group->next = ask_each;
}

static step hear_voters;

static bool is_asked_in(const struct member *member, bool in_fallback)
{
    return member->is_open && (member->route == ROUTE_FALLBACK) == in_fallback;
}

/* Whether the open voters need several jobs. */
static bool lie_apart(const struct group *group)
{
    const struct store_methods *methods = group->store->methods;
    bool may_split = methods->are_together != NULL && group->given_up == RATION_OK;
    size_t in_store = 0;
    size_t in_fallback = 0;
    for_each_member (member, group) {
        if (may_split && is_asked_in(member, false)) {
            group->calls[in_store] = member->call;
            group->calls[in_store].at_once = group->at_once;
        }
        in_store += is_asked_in(member, false);
        in_fallback += is_asked_in(member, true);
    }
    return (in_store != 0 && in_fallback != 0) ||
           (in_store > 1 && may_split &&
            !methods->are_together(group->store, group->calls, in_store));
}

/* Voters that lie apart are looked at first, so that a refusal seldom has anything to undo. */
static void ask_voters(struct group *group)
{
    group->is_split = lie_apart(group);
    bool must_look = group->is_split;
    for_each_member (member, group)
        must_look |= member->is_open && may_be_counted_elsewhere(group, member);
    group->is_looking =
        group->operation == RATION_PEEK || is_doomed(group) || (must_look && !group->has_looked);
    ration_status status = RATION_OK;
    for (int in_fallback = 0; in_fallback <= 1; in_fallback++) {
        bool joins = false;
        for_each_member (member, group) {
            if (!is_asked_in(member, in_fallback) || status != RATION_OK)
                continue;
            bool may_cancel = member->call.horizon_us != 0 && group->operation == RATION_TAKE;
            status = ask_for(group, member, group->is_split || may_cancel, joins);
            joins = in_fallback || !group->is_split;
        }
    }
    group->next = group->job_count != 0 ? hear_voters : after_voters;
    give_up_asking(group, status);
}

/* If a refund fails, the key has less than its limit, never more. */
static void undo_or_confirm(struct group *group)
{
    bool is_over = !is_doomed(group);
    for_each_member (member, group)
        is_over &= !member->is_open;
    for_each_member (member, group)
        if (member->was_charged && member->receipt.nonce != 0 &&
            !(is_over && member->wants_receipt))
            engine_ask(group, member, is_over ? VERB_FINISH : VERB_GIVE_BACK, member->wanted, false)
                ->receipt = &member->receipt;
    group->next = ask_voters;
}

static void hear_voters(struct group *group)
{
    bool stands[RATION_MAX_REQUESTS];
    bool all_stand = true;
    for (size_t i = 0; i < group->count; i++) {
        struct member *member = &group->members[i];
        bool was_asked = member->is_open;
        stands[i] = was_asked && hear(group, member);
        all_stand &= stands[i] || !was_asked || (group->is_split && !member->is_open);
        member->was_charged =
            stands[i] && !group->is_looking && !member->call.peek && !refuses(member);
    }
    bool is_final =
        is_doomed(group) || group->operation == RATION_PEEK || (all_stand && !group->is_looking);
    bool any_open = false;
    for (size_t i = 0; i < group->count; i++) {
        group->members[i].is_open &= !(stands[i] && is_final);
        any_open |= group->members[i].is_open;
    }
    group->has_looked |= all_stand;
    group->next = group->is_split ? undo_or_confirm : any_open ? ask_voters : after_voters;
}

void take_attempt(struct group *group)
{
    size_t voters = 0;
    bool any_denied = false;
    for_each_member (member, group) {
        voters += !is_shadow(member);
        any_denied |= !is_shadow(member) && is_denied(member);
    }
    for_each_member (member, group) {
        struct call *call = &member->call;
        begin(member);
        member->wanted = all_limits(member);
        member->is_open = !is_shadow(member) && !is_denied(member);
        bool may_book = is_shadow(member) || (voters == 1 && group->may_book);
        call->horizon_us =
            call->patience_us != 0 && may_book && member->held_off_us == 0 && take_can_book(member)
                ? call->patience_us
                : 0;
        if (any_denied || member->held_off_us != 0)
            call->penalty = NULL;
    }
    group->has_looked = false;
    group->next = ask_voters;
}
