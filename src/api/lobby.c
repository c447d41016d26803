#include "api/lobby.h"

#include <stdlib.h>

static void start_empty(void *owner)
{
    struct lobby *lobby = owner;
    lobby->generation++;
    lobby->lines = NULL;
    lobby->line_count = 0;
    memset(&lobby->crew, 0, sizeof lobby->crew);
    TAILQ_INIT(&lobby->crew.ready);
    pthread_mutex_init(&lobby->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&lobby->crew.has_work, &attributes);
    pthread_condattr_destroy(&attributes);
}

struct lobby *lobby_of(ration_store *store)
{
    struct lobby *lobby = atomic_load(&store->lobby);
    struct lobby *made = lobby == NULL ? calloc(1, sizeof *made) : NULL;
    if (made == NULL)
        return lobby;
    start_empty(made);
    if (fork_watch_start(&made->fork_watch, start_empty, made) &&
        atomic_compare_exchange_strong(&store->lobby, &lobby, made))
        return made;
    lobby_free(made);
    return lobby;
}

void lobby_free(struct lobby *lobby)
{
    fork_watch_stop(&lobby->fork_watch);
    pthread_cond_destroy(&lobby->crew.has_work);
    pthread_mutex_destroy(&lobby->lock);
    free(lobby->crew.timers);
    free(lobby);
}
