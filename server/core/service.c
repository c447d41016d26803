#include "service.h"

#include <stdatomic.h>
#include <stdlib.h>

struct service service;

/* The lock keeps the current one alive from finding it to holding it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct loaded_config *_Atomic current;

bool take_place(_Atomic int64_t *count, int64_t limit)
{
    for (int64_t seen = *count; seen < limit;)
        if (atomic_compare_exchange_weak(count, &seen, seen + 1))
            return true;
    return false;
}

ration_status loaded_config_publish(ration_config *config, ration_error *error)
{
    struct loaded_config *loaded = malloc(sizeof *loaded);
    if (loaded == NULL)
        return out_of_memory(error);
    *loaded = (struct loaded_config){1, config, &ration_config_describe(config)->server};
    pthread_mutex_lock(&lock);
    struct loaded_config *former = atomic_exchange(&current, loaded);
    pthread_mutex_unlock(&lock);
    loaded_config_drop(former);
    return RATION_OK;
}

struct loaded_config *loaded_config_refresh(struct loaded_config *held)
{
    if (held == current)
        return held;
    loaded_config_drop(held);
    pthread_mutex_lock(&lock);
    held = current;
    held->holders++;
    pthread_mutex_unlock(&lock);
    return held;
}

void loaded_config_drop(struct loaded_config *held)
{
    if (held == NULL || --held->holders > 0)
        return;
    ration_config_free(held->config);
    free(held);
}
