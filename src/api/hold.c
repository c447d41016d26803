#include "api/hold.h"

#include "api/amend.h"
#include "api/crew.h"
#include "api/make.h"

#include <stdlib.h>

/* So several extensions can fail before a lease runs out. */
#define EXTENSIONS_PER_LEASE 4

struct hold {
    struct group *leases;
    unsigned generation;
    bool is_let_go; /* while the crew was at it, which then frees it */
    _Atomic bool is_gone;
    _Atomic int64_t lasts_until_us;
};

static void hold_free(struct hold *hold)
{
    group_release(hold->leases);
    free(hold);
}

static void extend(struct group *leases)
{
    leases->view.status = RATION_OK;
    leases->given_up = RATION_OK;
    leases->next = amend_leases;
}

static void after_extending(struct group *leases)
{
    struct hold *hold = leases->owner;
    int64_t lease_us = leases->view.lease_us;
    if (hold->is_let_go) {
        hold_free(hold);
        return;
    }
    /* The first time it is only handed over. */
    if (leases->current != NULL && leases->view.status == RATION_OK) {
        hold->is_gone |= !leases->view.done;
        hold->lasts_until_us = leases->busy_since_us + lease_us;
    }
    leases->next = extend;
    crew_keep(leases->store->lobby, leases, lease_us / EXTENSIONS_PER_LEASE);
}

ration_status hold_start(struct group *group, ration_error *error)
{
    ration_store *store = group->store;
    if (group->view.lease_us == 0 || store_has_own_time(store) || store->is_borrowed)
        return RATION_OK;
    struct group *leases;
    TRY(group_copy_leases(group, &leases, error));
    if (leases->count == 0) {
        group_release(leases);
        return RATION_OK;
    }
    struct lobby *lobby = lobby_of(store);
    struct hold *hold = lobby != NULL ? calloc(1, sizeof *hold) : NULL;
    if (hold != NULL) {
        hold->leases = leases;
        hold->lasts_until_us = lobby_now_us() + leases->view.lease_us;
        leases->operation = RATION_EXTEND;
        leases->deliver = after_extending;
        leases->owner = hold;
        pthread_mutex_lock(&lobby->lock);
        hold->generation = lobby->generation;
        group->hold = crew_take_over(lobby, leases) ? hold : NULL;
        pthread_mutex_unlock(&lobby->lock);
    }
    if (group->hold != NULL)
        return RATION_OK;
    group_release(leases);
    free(hold);
    return fail(error, RATION_NO_MEMORY, "there is no memory or thread to extend the lease");
}

bool hold_is_lost(const struct hold *hold)
{
    return hold->is_gone || lobby_now_us() > hold->lasts_until_us;
}

void hold_stop(struct group *group)
{
    struct hold *hold = group->hold;
    if (hold == NULL)
        return;
    group->hold = NULL;
    group->is_lost |= hold->is_gone;
    struct lobby *lobby = group->store->lobby;
    pthread_mutex_lock(&lobby->lock);
    if (hold->generation != lobby->generation || crew_let_go(lobby, hold->leases))
        hold_free(hold);
    else
        hold->is_let_go = true;
    pthread_mutex_unlock(&lobby->lock);
}
