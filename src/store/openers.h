/* What each store offers to ration_open(). An opener reads its own options from the URL, and
 * explains a failure in `error`, which is never NULL. */
#ifndef RATION_OPENERS_H
#define RATION_OPENERS_H

#include "store/store.h"
#include "store/url_options.h"

enum opening {
    OPEN_OR_CREATE,
    OPEN_EXISTING,
    OPEN_OR_EMPTY, /* a missing file is not created, and reads as an empty store */
    CHECK_ONLY     /* read the URL as for opening, but touch no store and leave `*store` alone */
};

/* What the table of schemes says of one. An opener finds these bits in the URL's `traits`. */
enum scheme_trait {
    SCHEME_LOCAL = 1,
    SCHEME_FILE_PATH = 2,
    SCHEME_TLS = 4,
    SCHEME_SENTINEL = 8,
    SCHEME_CLUSTER = 16
};

ration_status memory_open(struct url *url, enum opening opening, ration_store **store,
                          ration_error *error);
ration_status file_open(struct url *url, enum opening opening, ration_store **store,
                        ration_error *error);

/* An empty store on the heap, as memory: opens it. */
ration_status memory_create(ration_store **store, ration_error *error);

#ifdef RATION_REDIS
ration_status redis_open(struct url *url, enum opening opening, ration_store **store,
                         ration_error *error);
ration_status redis_open_borrowed(ration_redis_send *send, void *connection, const void *prefix,
                                  size_t prefix_len, ration_store **store, ration_error *error);
#endif

#endif
