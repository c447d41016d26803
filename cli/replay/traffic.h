/* The requests of several logs, in the order of their times. */
#ifndef CLI_REPLAY_TRAFFIC_H
#define CLI_REPLAY_TRAFFIC_H

#include "answer.h"
#include "replay/clients.h"
#include "replay/gateway.h"

extern struct traffic {
    int64_t first_us;
    int64_t now_us;          /* of the visit in hand, and afterwards of the last */
    const char *newest_path; /* of the log that ends last, if a server could follow it; or NULL */
} traffic;

/* What a command does with each request; the time never goes back. Returns whether it passes. */
typedef bool visitor(const struct visit *visit, struct text client);

/* Reads the logs at `paths`, which end in NULL, or standard input if there are none, through the
 * open gateway. Afterwards the clients are summed up. */
void traffic_read(char *const *paths, visitor *on_visit);

/* Gives the session an empty store whose clock is the traffic's. */
void traffic_open_store(void);

/* A log that is much shorter than a period shows only part of what clients send in one. */
static inline bool traffic_covers(int64_t period_us)
{
    return traffic.now_us - traffic.first_us >= period_us / 10 * 9;
}

/* One line of the totals, with its share of `whole` unless that is 0. */
void say_total(const char *label, long long count, long long whole);
/* Says the totals that describe the logs, whatever was done with them, and returns their JSON. */
json_t *traffic_describe(void);

#endif
