#include "loaded_config.h"

#include <pthread.h>
#include <stdlib.h>

/* The lock keeps the current one alive from finding it to holding it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct loaded_config *_Atomic current;

static struct meter *meter_for(const ration_policy *policy, size_t worker_count)
{
    const struct loaded_config *former = current;
    const ration_policy *namesake;
    if (former != NULL && ration_config_policy(former->config, ration_policy_name(policy),
                                               &namesake, NULL) == RATION_OK)
        return meter_hold(former->meters[ration_policy_index(namesake)]);
    return meter_make(worker_count);
}

static bool list_policies(struct loaded_config *loaded, size_t worker_count)
{
    size_t count = 0;
    while (ration_config_policy_at(loaded->config, count) != NULL)
        count++;
    loaded->policies = calloc(count + 1, sizeof(const ration_policy *));
    loaded->meters = calloc(count + 1, sizeof(struct meter *));
    if (loaded->policies == NULL || loaded->meters == NULL)
        return false;
    loaded->policy_count = count;
    for (size_t i = 0; i < count; i++) {
        loaded->policies[i] = ration_config_policy_at(loaded->config, i);
        loaded->meters[i] = meter_for(loaded->policies[i], worker_count);
        if (loaded->meters[i] == NULL)
            return false;
    }
    return true;
}

struct loaded_config *loaded_config_make(ration_config *config, size_t worker_count)
{
    struct loaded_config *loaded = calloc(1, sizeof *loaded);
    if (loaded == NULL) {
        ration_config_free(config);
        return NULL;
    }
    loaded->holders = 1;
    loaded->config = config;
    loaded->settings = ration_config_server(config);
    if (list_policies(loaded, worker_count))
        return loaded;
    loaded_config_drop(loaded);
    return NULL;
}

void loaded_config_publish(struct loaded_config *loaded)
{
    if (loaded != NULL)
        loaded->holders++;
    pthread_mutex_lock(&lock);
    struct loaded_config *former = atomic_exchange(&current, loaded);
    pthread_mutex_unlock(&lock);
    loaded_config_drop(former);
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
    for (size_t i = 0; i < loaded->policy_count; i++)
        meter_drop(loaded->meters[i]);
    free(loaded->meters);
    free(loaded->policies);
    ration_config_free(loaded->config);
    free(loaded);
}
