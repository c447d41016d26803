#ifndef RATION_MEMORY_STORE_H
#define RATION_MEMORY_STORE_H

#include "store/store.h"

/* An empty store on the heap, as memory: opens it. */
ration_status memory_create(ration_store **store, ration_error *error);

#endif
