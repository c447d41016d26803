/* The refusal cache: a fixed table of takes that Redis refused a moment ago. It holds nothing but
 * refusals, so whatever it forgets or keeps, it never accepts a take. Readers take no lock. */
#ifndef RATION_REFUSALS_H
#define RATION_REFUSALS_H

#include "base/siphash.h"
#include "store/redis/script/names.h"

struct refusals;

/* What refusals_find() passes on to refusals_note() while the server is asked. */
struct inquiry {
    struct digest id;
    int64_t asked_at_us;
};

/* The result is for free(). */
ration_status refusals_create(int64_t duration_us, struct refusals **refusals, ration_error *error);

/* Writes an answer for each of the job's calls, if it knows that Redis would refuse the job and
 * would change nothing. */
bool refusals_find(const struct refusals *refusals, const struct job *job, int64_t now_us,
                   struct inquiry *inquiry, struct answer *answers);
/* Ignores answers that are not a refusal. */
void refusals_note(struct refusals *refusals, const struct job *job, const struct inquiry *inquiry,
                   const struct answer *answers, int64_t now_us);

/* Forgets the refusals that involve any key of the call, and those still on their way. */
void refusals_forget(struct refusals *refusals, const struct call *call);
void refusals_forget_all(struct refusals *refusals);

#endif
