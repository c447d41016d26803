/* What is done, with no lock held, about an operation that has failed for want of room. */
#ifndef RATION_MORE_ROOM_H
#define RATION_MORE_ROOM_H

#include "store/local/table/table.h"

enum more_room {
    ROOM_TRY_AGAIN, /* some was made, or the request is now final */
    ROOM_NONE,      /* the failure stands */
    ROOM_NOT_AT_ONCE
};

/* Reclaims or grows, by one step, what the request has lacked. */
enum more_room more_room(struct table *table, struct room_request *request);

#endif
