/* The requests of several logs, in the order of their times. */
#ifndef CLI_REPLAY_TRAFFIC_H
#define CLI_REPLAY_TRAFFIC_H

#include "replay/gateway.h"
#include "replay/log.h"

#define TRAFFIC_OPTIONS (GATEWAY_OPTIONS | OPTION_BIT(OPTION_FORMAT))

/* What a command does with each request, in order: the time never goes back. It returns an exit
 * status, and may clear `*accepted`. */
typedef int visitor(void *context, const struct visit *visit, struct text client, bool *accepted);

/* Start with only `clients` set, and open the gateway. */
struct traffic {
    struct gateway gateway;
    struct clients clients;
    int64_t first_us;
    int64_t now_us; /* of the visit in hand, and afterwards of the last */
    struct line_counts lines;
    char formats[FORMAT_NAMES_SIZE];
    const char *newest_path; /* of the log that ends last, if a server could follow it; or NULL */
};

/* Reads the logs at `paths`, which end in NULL; standard input if there are none. */
int traffic_read(struct traffic *traffic, const struct session *session, char *const *paths,
                 visitor *visit, void *context);

/* An empty store whose clock is the traffic's. */
int traffic_open_store(struct traffic *traffic, ration_store **store);

/* A log that is much shorter than a period shows only part of what clients send in one. */
static inline bool traffic_covers(const struct traffic *traffic, int64_t period_us)
{
    return traffic->now_us - traffic->first_us >= period_us / 10 * 9;
}

void traffic_close(struct traffic *traffic);

#endif
