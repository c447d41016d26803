/* usage: growth PATH KEYS
 *
 * Gives KEYS new keys to a new store with the default sizes. Prints the nanoseconds of the longest
 * take and of the average one, and the most bytes a key that the file had past a million keys. */
#include "measure.h"

#include <sys/stat.h>

#define MILLION 1000000

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    uint64_t keys = strtoull(argv[2], NULL, 10);
    ration_store *store;
    need(ration_open(argv[1], NULL, &store, &error) == RATION_OK);
    int64_t longest_ns = 0;
    int64_t all_ns = 0;
    double most_bytes = 0;
    for (uint64_t number = 1; number <= keys; number++) {
        int64_t started_ns = now_ns();
        need(take_number(store, number) == RATION_OK);
        int64_t took_ns = now_ns() - started_ns;
        all_ns += took_ns;
        longest_ns = took_ns > longest_ns ? took_ns : longest_ns;
        if (number < MILLION || number % 1000 != 0)
            continue;
        struct stat file;
        need(stat(argv[1], &file) == 0);
        double bytes = (double)file.st_blocks * 512 / (double)number;
        most_bytes = bytes > most_bytes ? bytes : most_bytes;
    }
    printf("%lld %.1f %.1f\n", (long long)longest_ns, (double)all_ns / (double)keys, most_bytes);
    ration_close(store);
    return 0;
}
