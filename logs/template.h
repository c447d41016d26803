/* Lines that follow an nginx log_format string, such as '$remote_addr [$time_local] "$request"'. */
#ifndef LOGS_TEMPLATE_H
#define LOGS_TEMPLATE_H

#include "logs/entry.h"

#define TEMPLATE_MAX_VARIABLES 128
#define TEMPLATE_MAX_LEN 4096

struct variable {
    struct meaning meaning;
    const char *literal; /* what follows it, in which a space stands for any run of blanks */
    /* Where its value ends; `end` if the literal never comes. */
    const char *(*find_end)(const char *literal, const char *start, const char *end);
};

struct template
{
    char literals[TEMPLATE_MAX_LEN + 1]; /* strings; the first precedes the first variable */
    struct variable variables[TEMPLATE_MAX_VARIABLES];
    size_t count;
    /* How many variables a line must have. Past them it may stop, or go its own way: servers cut
     * long lines short, and people add fields. */
    size_t required;
};

/* Returns what is wrong with `format`, or NULL. The template points into `format`. If `strict`, a
 * value that a space follows is one word, and every $_number is required. */
const char *template_compile(const char *format, bool strict, struct template *template);

/* Whether the line fits. Its values are added to `entry`. */
bool template_split(const struct template *template, struct text line, struct entry *entry);

#endif
