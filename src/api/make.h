/* Making groups. */
#ifndef RATION_MAKE_H
#define RATION_MAKE_H

#include "api/group.h"
#include "http/http.h"

/* Room on the stack, which is enough for most groups. */
struct group_room {
    _Alignas(struct group) char bytes[16 * 1024];
};

/* As ration_group_new(), but every policy stays the tier that it is. `room` may be NULL. */
ration_status group_make(ration_store *store, const ration_request *requests, size_t count,
                         struct group_room *room, struct group **group, ration_error *error);
ration_status group_make_matched(ration_store *store, const struct matched *matched,
                                 struct group **group, ration_error *error);
/* A group of the leases that `from` holds, which needs neither that group nor its policies. */
ration_status group_copy_leases(const struct group *from, struct group **group,
                                ration_error *error);
void group_release(struct group *group);

/* Gives the member that policy or tier, and its rules. */
void member_set_policy(struct member *member, const ration_policy *policy);
/* Brings the view's `lease_us` up to date. */
void group_note_leases(struct group *group);

static inline ration_status wait_check(int64_t wait_us, ration_error *error)
{
    if (wait_us < 0 || wait_us > RATION_MAX_DURATION)
        return fail(error, RATION_INVALID, "the wait must be 0 to 2147483647 s");
    return RATION_OK;
}

#endif
