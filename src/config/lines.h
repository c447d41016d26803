/* The syntax of a policy file: headings, settings, quotes and comments. */
#ifndef RATION_CONFIG_LINES_H
#define RATION_CONFIG_LINES_H

#include "ration.h"

#define NOT_A_SETTING                                                                              \
    "this is not NAME = VALUE, a [section] or a # comment; a value stays on one line"

struct value {
    char *text;          /* trimmed, and without the quotes that enclosed it */
    const char *comment; /* from its ";" or "#"; "" if there is none */
    bool quoted;
};

/* What these are given, but for `name`, is part of the text, and theirs to cut up and keep. */
struct line_handlers {
    ration_status (*heading)(void *context, char *title, ration_error *error);
    ration_status (*setting)(void *context, const char *name, struct value value,
                             ration_error *error);
    void *context;
};

/* Cuts `text` up in place. `*line` follows the line being read, and stays at the first fault. */
ration_status lines_read(char *text, const struct line_handlers *handlers, int *line,
                         ration_error *error);

/* Both shorten `text` in place, and return its new start. */
char *trim(char *text);
char *unquote(char *text);

#endif
