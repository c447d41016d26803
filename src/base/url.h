/* A store URL, taken apart and percent-decoded. No message quotes its password. */
#ifndef RATION_URL_H
#define RATION_URL_H

#include "ration.h"

#define URL_MAX_LEN 8192
#define URL_MAX_OPTIONS 64

struct url_option {
    const char *name;
    const char *value;
    bool read;
};

/* A part that is absent is NULL; the path is then "". No part holds a NUL. Of several hosts with
 * commas between them, all but the first become options: node=HOST:PORT. */
struct url {
    const char *scheme; /* in lower case; "file" for a bare path */
    unsigned traits;    /* what the scheme stands for; 0 until a store is chosen */
    const char *user;
    const char *password;
    const char *host; /* without brackets */
    const char *port;
    const char *path;
    struct url_option options[URL_MAX_OPTIONS];
    size_t option_count;
    size_t text_len;
    char text[URL_MAX_LEN + 8]; /* what the parts point into */
};

ration_status url_parse(const char *text, struct url *url, ration_error *error);

#endif
