#include "os/random.h"

#include "base/error.h"
#include "base/siphash.h"
#include "os/fork.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static uint64_t secret[2];
static atomic_bool seeded;
static _Atomic uint64_t draws;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool watching;

static void forget_secret(void *unused)
{
    (void)unused;
    atomic_store(&seeded, false);
}

static void watch_forks(void)
{
    static struct fork_watch watch;
    watching = fork_watch_start(&watch, forget_secret, NULL);
}

static ration_status seed(ration_error *error)
{
    pthread_once(&once, watch_forks);
    if (!watching)
        return fail_no_memory(error);
    ration_status status = RATION_OK;
    fork_lock();
    if (!atomic_load(&seeded) && getentropy(secret, sizeof secret) != 0)
        status = fail(error, RATION_UNAVAILABLE, "no random bytes: %s", SHOWN_ERRNO(errno));
    else
        atomic_store(&seeded, true);
    fork_unlock();
    return status;
}

ration_status random_draw(uint64_t words[2], ration_error *error)
{
    if (!atomic_load(&seeded))
        TRY(seed(error));
    uint64_t draw = atomic_fetch_add(&draws, 1);
    memcpy(words, siphash(secret, &draw, sizeof draw).word, sizeof(struct digest));
    return RATION_OK;
}
