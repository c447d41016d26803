/* The values that a request has in its headers, cookies and query, for keys and for patterns. */
#ifndef RATION_HTTP_VALUES_H
#define RATION_HTTP_VALUES_H

#include "http/visit.h"

/* One value for a part of a key. There are several if a header, cookie or parameter is repeated, or
 * if a path has several readings, and the site may believe any of them. */
struct key_value {
    struct span text; /* as it was sent; empty if the request has none */
    size_t position;  /* how many headers, or bytes of the query, lie behind; a path's reading */
    struct span rest; /* of a cookie's header */
};

struct key_value key_value_first(const ration_key_part *part, const struct visit *visit);
/* False, with `*value` as it was, if that was the last. */
bool key_value_next(const ration_key_part *part, const struct visit *visit,
                    struct key_value *value);

/* Empty if the request has no such header, or has it again. */
struct span header_given_once(const ration_http_request *request, const char *name);

/* Each needs `room` for the query, or for any header's value. A header that is not there is empty,
 * which a lone * does not fit. */
bool query_may_have(struct span query, const struct named_glob *parameter, char *room);
bool query_surely_has(struct span query, const struct named_glob *parameter, char *room);
bool headers_have(const ration_http_request *request, const struct named_glob *header, char *room);

#endif
