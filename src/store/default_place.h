/* Where on disk a user's default store can lie. It depends on the user id alone: cron, sudo and
 * services each set $HOME in their own way, and /var/tmp is private to many services. */
#ifndef RATION_DEFAULT_PLACE_H
#define RATION_DEFAULT_PLACE_H

#include "ration.h"

#include <limits.h>
#include <sys/types.h>

#define MAX_PLACES 3

struct place_on_disk {
    char directory[PATH_MAX - 32];
    char path[PATH_MAX]; /* of the store */
    size_t base_len;     /* how much of `directory` is there already, and is never made */
    bool is_made;        /* the directory is there, and is the user's */
    bool has_store;
};

struct places {
    struct place_on_disk list[MAX_PLACES]; /* the best first */
    size_t count;
};

/* Finds those that this process can see, and that are local and outlive a reboot. */
ration_status places_find(uid_t user, struct places *places, ration_error *error);

/* Makes the directory, and tells whether it is the user's and can be written. */
bool place_prepare(const struct place_on_disk *place, uid_t user);

#endif
