#ifndef CLI_REPLAY_TALLY_H
#define CLI_REPLAY_TALLY_H

#include "ration.h"

struct tally {
    uint64_t accepted;
    uint64_t refused;
};

static inline struct tally tally_of(bool accepted)
{
    return (struct tally){.accepted = accepted, .refused = !accepted};
}

static inline void tally_add(struct tally *sum, struct tally more)
{
    sum->accepted += more.accepted;
    sum->refused += more.refused;
}

static inline uint64_t tally_requests(struct tally tally)
{
    return tally.accepted + tally.refused;
}

#endif
