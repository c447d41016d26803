#include "edition.h"

#include "fields.h"

#include <pthread.h>
#include <stdlib.h>

/* The lock keeps the current edition alive from finding it to holding it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct edition *_Atomic current;

struct edition *edition_make(ration_config *config, size_t worker_count)
{
    size_t count = 0;
    while (ration_config_policy_at(config, count) != NULL)
        count++;
    struct edition *edition = calloc(1, sizeof *edition + count * sizeof *edition->policies);
    if (edition == NULL) {
        ration_config_free(config);
        return NULL;
    }
    edition->holders = 1;
    edition->config = config;
    edition->settings = ration_config_server(config);
    edition->policy_count = count;

    for (size_t i = 0; i < count; i++) {
        struct served_policy *served = &edition->policies[i];
        served->policy = ration_config_policy_at(config, i);
        served->meter = meter_named(ration_policy_name(served->policy), worker_count);
        served->quotas = fields_quotas(served->policy);
        if (served->meter == NULL || served->quotas == NULL) {
            edition_release(edition);
            return NULL;
        }
    }
    return edition;
}

void edition_publish(struct edition *edition)
{
    if (edition != NULL)
        edition->holders++;
    pthread_mutex_lock(&lock);
    struct edition *former = atomic_exchange(&current, edition);
    pthread_mutex_unlock(&lock);
    edition_release(former);
}

void edition_refresh(struct edition **held)
{
    if (*held == current)
        return;
    edition_release(*held);
    pthread_mutex_lock(&lock);
    *held = current;
    (*held)->holders++;
    pthread_mutex_unlock(&lock);
}

void edition_release(struct edition *edition)
{
    if (edition == NULL || --edition->holders > 0)
        return;
    for (size_t i = 0; i < edition->policy_count; i++)
        free(edition->policies[i].quotas);
    ration_config_free(edition->config);
    free(edition);
}

const struct served_policy *edition_policy(const struct edition *edition, const char *name,
                                           ration_error *error)
{
    const ration_policy *policy;
    if (ration_config_policy(edition->config, name, &policy, error) != RATION_OK)
        return NULL;
    const struct served_policy *served = edition->policies;
    while (served->policy != policy)
        served++;
    return served;
}
