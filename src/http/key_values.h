/* The values that a request has for one part of a key, and the one spelling of each. */
#ifndef RATION_HTTP_KEY_VALUES_H
#define RATION_HTTP_KEY_VALUES_H

#include "config/key_recipe.h"
#include "http/path.h"
#include "http/visit.h"

/* One value. There are several if a header or a query parameter is repeated, or if a path has
 * several readings, and the site may believe any of them. */
struct key_value {
    struct span text; /* as it was sent; empty if the request has none */
    size_t position;  /* how many headers, or bytes of the query, lie behind; a path's reading */
};

struct key_value key_value_first(const struct key_part *part, const struct visit *visit);
/* False, with `*value` as it was, if that was the last. */
bool key_value_next(const struct key_part *part, const struct visit *visit,
                    struct key_value *value);

/* Returns the spelling that is shared by all that mean the same. It may lie in `room`, which has
 * KEY_VALUE_ROOM() bytes. */
#define KEY_VALUE_ROOM(value) PATH_ROOM(span_len((value).text))
struct span key_value_spell(const struct key_part *part, struct key_value value, char *room);

#endif
