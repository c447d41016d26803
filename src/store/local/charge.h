/* Charging takes that have been judged and accepted: first all the room is found, which can fail,
 * and only then is anything counted. */
#ifndef RATION_CHARGE_H
#define RATION_CHARGE_H

#include "store/local/held_job.h"

/* One limit of one call. */
struct item {
    const struct held_call *held;
    struct state state;
    uint8_t index;      /* of the limit in its call */
    uint8_t slots_due;  /* that it has been granted */
    bool lists_receipt; /* in a list beside the state; false again if that has no room */
};

HOT struct item item_of(const struct held_call *held, size_t index)
{
    return (struct item){.held = held, .state = held_state(held, index), .index = (uint8_t)index};
}

/* Charges every item, or none: then the calls that lack room have failed. The answers hold their
 * verdicts, and get the figures after the charge. */
ration_status charge_all(struct held_job *job, struct item *items, size_t count);

#endif
