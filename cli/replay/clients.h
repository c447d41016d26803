/* What happened to each client of a log. */
#ifndef CLI_REPLAY_CLIENTS_H
#define CLI_REPLAY_CLIENTS_H

#include "replay/tally.h"

#define PEAK_PERIODS 4 /* a second, a minute, an hour and a day */

struct client {
    uint64_t requests;
    uint64_t arrival; /* how many requests came before its first */
    struct tally tally;
    uint32_t recent[PEAK_PERIODS]; /* its requests in the last such period */
    uint32_t peak[PEAK_PERIODS];
    ration_address address; /* the first that had this key */
    bool is_name;           /* the log has a host name for it, and the address is made up */
    size_t key_len;
    char key[];
};

/* Starts as zeroes. */
struct clients {
    struct client **slots;
    size_t capacity; /* a power of two */
    size_t count;
    uint64_t seed; /* random, since clients choose their names and could flood a known hash */
};

/* Adds the client if it is new. NULL when memory runs out. */
struct client *clients_find(struct clients *clients, const char *key, size_t key_len);

/* For a loop over all of them, in no order: `*cursor` starts at 0, and NULL is the end. */
const struct client *clients_next(const struct clients *clients, size_t *cursor);

/* Fills `top` with up to `room` of those whose score is not 0, the highest first and of equals the
 * first to arrive. Returns how many it found. */
typedef uint64_t client_score(const struct client *client, size_t argument);
size_t clients_top(const struct clients *clients, client_score *score, size_t argument,
                   const struct client **top, size_t room);

void clients_free(struct clients *clients);

#endif
