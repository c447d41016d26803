/* Lines that follow an nginx log_format string, such as '$remote_addr [$time_local] "$request"'. */
#ifndef CLI_REPLAY_FORMAT_TEMPLATE_H
#define CLI_REPLAY_FORMAT_TEMPLATE_H

#include "replay/format/entry.h"

#define TEMPLATE_MAX_VARIABLES 128

struct variable {
    struct meaning meaning;
    struct text literal; /* what follows it */
};

struct template
{
    struct text start; /* what precedes the first variable */
    struct variable variables[TEMPLATE_MAX_VARIABLES];
    size_t count;
    /* How many variables a line must have. Past them it may stop, or go its own way: servers cut
     * long lines short, and people add fields. */
    size_t required;
    bool one_word_each; /* a variable that a space follows holds no space */
};

/* Returns what is wrong with `format`, or NULL. The template points into `format`. */
const char *template_compile(const char *format, struct template *template);

/* Whether the line fits. Its values are added to `entry`. */
bool template_split(const struct template *template, struct text line, struct entry *entry);

#endif
