/* Lines that are a JSON object each. */
#ifndef LOGS_JSON_LINE_H
#define LOGS_JSON_LINE_H

#include "logs/entry.h"
#include "logs/wrapper.h"

#include <jansson.h>

enum json_writer { JSON_BY_CADDY, JSON_BY_TRAEFIK, JSON_BY_ENVOY, JSON_BY_NGINX, JSON_WRITERS };

/* A new reference, or NULL if the line is no JSON. */
json_t *json_line_parse(struct text line);

/* Adds the object's values to `entry`, whose texts then lie in it. False if it is a message of the
 * server's, and no request. */
bool json_line_split(json_t *object, struct entry *entry, enum json_writer *writer);

/* Whether the object holds a line of another log, as those of Docker and of the journal do. */
bool json_line_unwrap(const json_t *object, struct wrapped *wrapped);

#endif
