/* Asking a running server, for ration top. */
#ifndef SERVER_NET_FETCH_H
#define SERVER_NET_FETCH_H

#include "endpoint.h"

/* GETs `path`, with `token` unless that is NULL. `*body` is for the caller to free. An answer of
 * 4xx is RATION_INVALID, and any other failure RATION_UNAVAILABLE. */
ration_status fetch(const struct endpoint *endpoint, const char *path, const char *token,
                    char **body, ration_error *error);

#endif
