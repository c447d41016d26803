#include "api/line.h"

#include "api/lobby.h"
#include "base/siphash.h"

#include <search.h>
#include <stdlib.h>

struct line {
    struct digest id;
    struct group_list groups;
    int64_t cost;        /* of them all */
    int64_t moves_at_us; /* when the first expects to pass, or the one before it did */
};

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct digest));
}

/* Tiers share a state, but wait for different numbers. */
static struct digest id_of(const struct member *member, const struct limit *limit)
{
    const uint64_t *salt = member->call.scope->salt;
    const uint64_t secret[2] = {salt[0] ^ limit->lane,
                                salt[1] ^
                                    ((uint64_t)limit->rule->limit << 3 | rule_kind(limit->rule))};
    return siphash(secret, limit->key, limit->key_len);
}

static struct line *find(struct lobby *lobby, struct digest id)
{
    struct line **found = tfind(&id, &lobby->lines, compare_ids);
    return found != NULL ? *found : NULL;
}

/* NULL if it has no line at all, which is the usual case and needs no lock. */
static struct lobby *lock_if_any_line(const struct group *group)
{
    struct lobby *lobby = atomic_load(&group->store->lobby);
    if (lobby == NULL || lobby->line_count == 0)
        return NULL;
    pthread_mutex_lock(&lobby->lock);
    return lobby;
}

static void wake(struct group *group)
{
    if (!group->is_woken) {
        group->is_woken = true;
        group->wake(group);
    }
}

static void enter(struct lobby *lobby, struct line *line, struct group *group, int64_t cost)
{
    TAILQ_INSERT_TAIL(&line->groups, group, in_line);
    group->cost_in_line = least(cost, RATION_MAX_COUNT);
    line->cost += group->cost_in_line;
    group->line = line;
    group->line_generation = lobby->generation;
}

static void leave(struct lobby *lobby, struct group *group, int64_t room)
{
    struct line *line = group->line;
    group->line = NULL;
    if (line == NULL || group->line_generation != lobby->generation)
        return;
    bool was_first = TAILQ_FIRST(&line->groups) == group;
    TAILQ_REMOVE(&line->groups, group, in_line);
    line->cost -= group->cost_in_line;
    struct group *next = TAILQ_FIRST(&line->groups);
    if (next == NULL) {
        tdelete(line, &lobby->lines, compare_ids);
        lobby->line_count--;
        free(line);
        return;
    }
    for (int woken = 0; was_first && next != NULL && woken < STORE_BATCH; woken++) {
        room -= next->cost_in_line;
        if (woken > 0 && room < 0)
            break;
        wake(next);
        next = TAILQ_NEXT(next, in_line);
    }
}

/* The first makes way when the line moves. No more than the rule allows can follow it. */
static int64_t least_wait_in(const struct line *line, const struct limit *limit)
{
    const ration_rule *rule = limit->rule;
    if (is_lease(limit))
        return 0;
    int64_t cost = line->cost + least(limit->cost, RATION_MAX_COUNT);
    wide after_us;
    if (rule_kind(rule) == KIND_BUCKET)
        after_us = product(cost - TAILQ_FIRST(&line->groups)->cost_in_line, rule->period_us) /
                   (uint64_t)rule->limit;
    else
        after_us = product((cost - 1) / rule->limit, rule->period_us);
    /* A month may be a tenth shorter than its period. */
    if (rule->algorithm == RATION_CALENDAR)
        after_us -= after_us / 10;
    return most(line->moves_at_us - lobby_now_us() +
                    (after_us < RATION_MAX_DURATION ? (int64_t)after_us : RATION_MAX_DURATION),
                0);
}

struct member *line_join(struct group *group, int64_t *least_wait_us)
{
    struct lobby *lobby = lock_if_any_line(group);
    if (lobby == NULL)
        return NULL;
    struct member *found = NULL;
    for_each_member (member, group) {
        bool may_wait = member->call.patience_us != 0 && !is_shadow(member);
        for (size_t i = 0; may_wait && found == NULL && i < member->call.count; i++) {
            struct line *line = find(lobby, id_of(member, &member->limits[i]));
            if (line == NULL)
                continue;
            found = member;
            *least_wait_us = least_wait_in(line, &member->limits[i]);
            if (*least_wait_us <= member->call.patience_us)
                enter(lobby, line, group, member->limits[i].cost);
        }
    }
    pthread_mutex_unlock(&lobby->lock);
    return found;
}

static struct line *start_line(struct lobby *lobby, struct digest id)
{
    struct line *line = calloc(1, sizeof *line);
    if (line == NULL)
        return NULL;
    line->id = id;
    TAILQ_INIT(&line->groups);
    if (tsearch(line, &lobby->lines, compare_ids) == NULL) {
        free(line);
        return NULL;
    }
    lobby->line_count++;
    return line;
}

bool line_stand(struct group *group, int64_t wait_us)
{
    const struct member *member = &group->members[group->view.result.binding_request];
    const struct limit *limit = &member->limits[group->view.result.binding];
    struct lobby *lobby = lobby_of(group->store);
    /* Such a block is not one of the limit's key, so it must not hold up that limit's line. */
    bool waits_apart =
        member->held_off_us != 0 || (group->view.result.blocked && !has_one_key(member));
    if (lobby == NULL || member->call.count == 0 || waits_apart) {
        line_leave(group);
        return true;
    }
    struct digest id = id_of(member, limit);
    pthread_mutex_lock(&lobby->lock);
    struct line *line = find(lobby, id);
    if (line == NULL || line != group->line) {
        leave(lobby, group, 0);
        line = line != NULL ? line : start_line(lobby, id);
        if (line != NULL)
            enter(lobby, line, group, limit->cost);
    }
    bool is_first = line == NULL || TAILQ_FIRST(&line->groups) == group;
    if (line != NULL && is_first)
        line->moves_at_us = lobby_now_us() + wait_us;
    pthread_mutex_unlock(&lobby->lock);
    return is_first;
}

bool line_is_first(const struct group *group)
{
    struct lobby *lobby = group->line != NULL ? lock_if_any_line(group) : NULL;
    if (lobby == NULL)
        return false;
    bool is_first =
        group->line_generation == lobby->generation && TAILQ_FIRST(&group->line->groups) == group;
    pthread_mutex_unlock(&lobby->lock);
    return is_first;
}

void line_leave(struct group *group)
{
    if (group->line == NULL)
        return;
    const ration_result *result = &group->view.result;
    struct lobby *lobby = atomic_load(&group->store->lobby);
    pthread_mutex_lock(&lobby->lock);
    leave(lobby, group, result->accepted && result->delay_us == 0 ? result->remaining : 0);
    pthread_mutex_unlock(&lobby->lock);
}

static void wake_first(const void *node, VISIT visit, int depth)
{
    (void)depth;
    if (visit == leaf || visit == postorder)
        wake(TAILQ_FIRST(&(*(struct line *const *)node)->groups));
}

/* A key's other rules are not known here, so what holds for the whole key wakes every line. */
void line_nudge(const struct group *group)
{
    struct lobby *lobby = lock_if_any_line(group);
    if (lobby == NULL)
        return;
    if (group->view.done &&
        (group->operation == RATION_CLEAR || group->operation == RATION_UNBLOCK ||
         (group->count == 1 && group->members->view.rule_count == 0)))
        twalk(lobby->lines, wake_first);
    for_each_member (member, group) {
        for (size_t i = 0; i < member->view.rule_count; i++) {
            struct line *line = find(lobby, id_of(member, &member->limits[i]));
            if (line != NULL)
                wake(TAILQ_FIRST(&line->groups));
        }
    }
    pthread_mutex_unlock(&lobby->lock);
}
