/* usage: pause PATH FROM TO
 *
 * Fills a new store of FROM keys, and has another process enlarge it to TO. Prints, in nanoseconds,
 * the longest take in a second before that, the longest during it, how long it took, and the
 * longest take while the new room is filled. */
#include "measure.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int64_t timed_take(ration_store *store, uint64_t number, int64_t *longest_ns)
{
    int64_t started_ns = now_ns();
    need(take_number(store, number) == RATION_OK);
    int64_t ended_ns = now_ns();
    if (ended_ns - started_ns > *longest_ns)
        *longest_ns = ended_ns - started_ns;
    return ended_ns;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    uint64_t from = strtoull(argv[2], NULL, 10);
    uint64_t to = strtoull(argv[3], NULL, 10);
    char url[4096];
    snprintf(url, sizeof url, "file:%s?keys=%s", argv[1], argv[2]);
    ration_store *store;
    need(ration_open(url, NULL, &store, &error) == RATION_OK);
    for (uint64_t number = 0; number < from; number++)
        need(take_number(store, number) == RATION_OK);

    uint64_t seed = 1;
    int64_t before_ns = 0;
    for (int64_t end_ns = now_ns() + 1000000000;
         timed_take(store, random_below(&seed, from), &before_ns) < end_ns;)
        continue;

    atomic_bool *done =
        mmap(NULL, sizeof *done, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int64_t started_ns = now_ns();
    if (fork() == 0) {
        ration_status status = ration_resize(store, to, 0, &error);
        *done = true;
        need(status == RATION_OK);
        return 0;
    }
    int64_t during_ns = 0;
    while (!*done)
        timed_take(store, random_below(&seed, from), &during_ns);
    int64_t took_ns = now_ns() - started_ns;
    int status;
    need(wait(&status) > 0 && status == 0);

    int64_t after_ns = 0;
    for (uint64_t number = from; number < to; number++)
        timed_take(store, number, &after_ns);
    printf("%lld %lld %lld %lld\n", (long long)before_ns, (long long)during_ns, (long long)took_ns,
           (long long)after_ns);
    ration_close(store);
    return 0;
}
