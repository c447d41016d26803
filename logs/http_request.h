/* A log's entry as the request that the library matches against patterns. */
#ifndef LOGS_HTTP_REQUEST_H
#define LOGS_HTTP_REQUEST_H

#include "logs/entry.h"

#define HTTP_REQUEST_ROOM (64 << 10) /* what does not fit is cut off */

struct http_request {
    ration_http_request request; /* without its peer; the target is NULL if there is no path */
    bool holds_query;            /* the log would show a query if the request had one */
    ration_header headers[ENTRY_MAX_HEADERS + 1];
    size_t used;
    char room[HTTP_REQUEST_ROOM];
};

/* `host`, which may be NULL, is for an entry that names none. `forwarded_for` may be empty. */
void http_request_build(struct http_request *http, const struct entry *entry, const char *host,
                        struct text forwarded_for);

/* Whether the log of that entry would show this part of a key, if the request had it. */
bool http_request_holds(const struct http_request *http, const struct entry *entry,
                        ration_key_part part);

#endif
