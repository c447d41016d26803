/* What happened to each client of a log. */
#ifndef CLI_REPLAY_CLIENTS_H
#define CLI_REPLAY_CLIENTS_H

#include "replay/tally.h"

struct client {
    const char *key;
    size_t key_len;
    struct tally tally;
    struct client *older;
};

/* Starts as zeroes. A tree, since the clients choose their names and could flood a hash table. */
struct clients {
    void *tree;
    struct client *newest;
    uint64_t count;
};

/* Adds the client if it is new. NULL when memory runs out. */
struct client *clients_find(struct clients *clients, const char *key, size_t key_len);

/* Fills `top` with up to `room` of them, the most refused first, and returns how many it found. */
size_t clients_most_refused(const struct clients *clients, const struct client **top, size_t room);

void clients_free(struct clients *clients);

#endif
