/* The few keys with the highest scores. */
#ifndef CLI_REPLAY_RANKING_H
#define CLI_REPLAY_RANKING_H

#include "logs/text.h"

#define RANKING_SIZE 10
#define RANKED_KEY_SIZE 256

struct rank {
    long long score;
    long long order;           /* of equal scores the lower goes first, and then the key decides */
    long long figure;          /* whatever else the caller wants to know */
    char key[RANKED_KEY_SIZE]; /* escaped, and so safe to show */
};

/* Starts as zeroes. */
struct ranking {
    struct rank ranks[RANKING_SIZE + 1]; /* the last is for the one that drops out */
    size_t count;
};

/* A score of 0 is never ranked. */
void ranking_offer(struct ranking *ranking, struct text key, long long score, long long order,
                   long long figure);

static inline size_t ranking_count(const struct ranking *ranking, size_t most)
{
    return ranking->count < most ? ranking->count : most;
}

#endif
