/* Reading the JSON object that is a request's body. A function that returns false has set `*reply`
 * to the reason. One that reads a member leaves its output alone if that is missing or null. */
#ifndef SERVER_HTTP_BODY_H
#define SERVER_HTTP_BODY_H

#include "connection.h"

/* `members` names those that it may have, with ", " between them. */
bool body_parse(struct connection *connection, const char *members, struct reply *reply);

/* Whether `name` is in such a list. */
bool is_listed(const char *name, const char *list);

/* NULL if it is missing or null. */
json_t *body_member(const struct connection *connection, const char *name);

bool body_text(const struct connection *connection, const char *name, const char **text,
               struct reply *reply);
bool body_flag(const struct connection *connection, const char *name, bool *flag,
               struct reply *reply);
/* A whole number from `least` up. The library has the last word on how large it may be. */
bool body_count(const struct connection *connection, const char *name, int64_t least,
                int64_t *count, struct reply *reply);

/* NULL unless the value is a string that a NUL would not cut short. */
const char *whole_text(const json_t *value);
/* -1 unless the value is a whole number from 0 to RATION_MAX_QUOTA. */
int64_t whole_number(const json_t *value);

#endif
