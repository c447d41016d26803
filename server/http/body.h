/* The arguments of a request to /v1: the members of a POST's body, or a GET's parameters. */
#ifndef SERVER_HTTP_BODY_H
#define SERVER_HTTP_BODY_H

#include "exchange.h"

/* Leaves them as an object in the exchange's `json`, if the route has them all. */
bool body_read(struct exchange *exchange, struct reply *reply);
/* `where` names the object in the message, and `members` is "a, b". */
bool body_check_names(json_t *object, const char *where, const char *members, struct reply *reply);

/* NULL if it is missing or null. */
json_t *body_member(const json_t *object, const char *name);
/* NULL unless it is a string without a NUL. */
const char *whole_text(const json_t *value);
/* -1 unless it is a whole number from 0 to 10^15. */
int64_t whole_number(const json_t *value);

/* Each of these leaves the result alone if the member is missing. */
bool body_text(const json_t *object, const char *name, const char **text, struct reply *reply);
bool body_flag(const json_t *object, const char *name, bool *flag, struct reply *reply);
bool body_count(const json_t *object, const char *name, int64_t least, int64_t *count,
                struct reply *reply);
bool body_policy(const struct exchange *exchange, const json_t *object,
                 const ration_policy **policy, struct reply *reply);
bool body_client(const json_t *object, ration_address *address, struct reply *reply);

/* "duration", which has to be there. */
bool body_duration(const json_t *object, int64_t *duration_us, struct reply *reply);
/* A "policy" with a "key" or a "client", whose address goes to `client`. */
bool body_request(const struct exchange *exchange, const json_t *object, ration_request *request,
                  ration_address *client, struct reply *reply);

/* A longer text is cut, and is then no name or value that the server knows. Nothing is decoded. */
#define PARAMETER_SIZE 128
void copy_parameter(const char *text, size_t len, char copy[PARAMETER_SIZE]);
bool query_parameter(const struct exchange *exchange, const char *name, char value[PARAMETER_SIZE]);

#endif
