/* Lines that are a JSON object each. */
#ifndef LOGS_JSON_LINE_H
#define LOGS_JSON_LINE_H

#include "logs/entry.h"

#include <jansson.h>

enum json_writer { JSON_BY_CADDY, JSON_BY_TRAEFIK, JSON_BY_NGINX };

/* Starts as zeroes. It holds the texts of the last line that was split. */
struct json_line {
    json_t *object;
    enum json_writer writer;
};

/* LINE_READ if its values were added to `entry`. */
enum verdict json_line_split(struct json_line *json, struct text line, struct entry *entry);

void json_line_free(struct json_line *json);

#endif
