/* The routes of /v1 that name a policy and a key: a JSON body in, and the command's JSON out. */
#ifndef SERVER_HTTP_API_H
#define SERVER_HTTP_API_H

#include "route.h"

route_reader api_read_key;
route_reader api_read_take;
route_reader api_read_peek;
route_reader api_read_give_back;
route_reader api_read_settle;
route_reader api_read_lease;
route_reader api_read_clear;
route_reader api_read_block;

route_answerer api_answer;

/* Returns false, with a 404, if there is no policy of that name. */
bool api_find_policy(const struct connection *connection, const char *name,
                     const ration_policy **policy, struct reply *reply);

#endif
