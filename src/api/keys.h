/* Clearing, blocking and unblocking a group's keys. */
#ifndef RATION_API_KEYS_H
#define RATION_API_KEYS_H

#include "api/group.h"

/* The first step of each of those operations. */
step keys_change;

#endif
