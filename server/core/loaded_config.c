#include "loaded_config.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The lock keeps the current one alive from finding it to holding it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct loaded_config *_Atomic current;

bool loaded_config_publish(ration_config *config)
{
    struct loaded_config *loaded = NULL;
    if (config != NULL) {
        loaded = malloc(sizeof *loaded);
        if (loaded == NULL)
            return false;
        *loaded = (struct loaded_config){1, config, &ration_config_describe(config)->server};
    }
    pthread_mutex_lock(&lock);
    struct loaded_config *former = atomic_exchange(&current, loaded);
    pthread_mutex_unlock(&lock);
    loaded_config_drop(former);
    return true;
}

void loaded_config_refresh(struct loaded_config **held)
{
    if (*held == current)
        return;
    loaded_config_drop(*held);
    pthread_mutex_lock(&lock);
    *held = current;
    (*held)->holders++;
    pthread_mutex_unlock(&lock);
}

void loaded_config_drop(struct loaded_config *loaded)
{
    if (loaded == NULL || --loaded->holders > 0)
        return;
    ration_config_free(loaded->config);
    free(loaded);
}
