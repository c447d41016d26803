/* The three ways to split a line into named values. */
#ifndef LOGS_SPLIT_H
#define LOGS_SPLIT_H

#include "logs/entry.h"
#include "logs/wrapper.h"

#include <jansson.h>

/* ---- template.c: nginx's log_format ---------------------------------------------------------- */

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

/* ---- json_line.c: JSON ----------------------------------------------------------------------- */

enum json_writer { JSON_BY_CADDY, JSON_BY_TRAEFIK, JSON_BY_ENVOY, JSON_BY_NGINX, JSON_WRITERS };

/* A new reference, or NULL if the line is no JSON. */
json_t *json_line_parse(struct text line);

/* Adds the object's values to `entry`, whose texts then lie in it. False if it is a message of the
 * server's, and no request. */
bool json_line_split(json_t *object, struct entry *entry, enum json_writer *writer);

/* Whether the object holds a line of another log, as those of Docker and of the journal do. */
bool json_line_unwrap(const json_t *object, struct wrapped *wrapped);

/* ---- w3c.c: W3C ------------------------------------------------------------------------------ */

#define W3C_MAX_COLUMNS 128 /* further ones are ignored */
#define W3C_NAMES_SIZE 4096

/* Starts as zeroes, which is without columns. */
struct w3c {
    char names[W3C_NAMES_SIZE];
    struct meaning columns[W3C_MAX_COLUMNS];
    size_t count;
    char forwarded_for[1024]; /* of the last line that was split, decoded */
};

/* Whether the line is a directive, such as "#Version: 1.0". #Fields sets the columns. */
bool w3c_read_directive(struct w3c *w3c, struct text line);

/* Whether the line has every column. Its values are added to `entry`. */
bool w3c_split(struct w3c *w3c, struct text line, struct entry *entry);

#endif
