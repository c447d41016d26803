/* The syntax of a policy file: headings, settings, quotes and comments. These functions cut their
 * text up in place. */
#ifndef RATION_CONFIG_LINES_H
#define RATION_CONFIG_LINES_H

#include "ration.h"

#define NOT_A_SETTING                                                                              \
    "this is not NAME = VALUE, a [section] or a # comment; a value stays on one line"

/* With neither a heading nor a name, the line is blank or a comment. */
struct line {
    char *heading; /* what stood between the brackets */
    char *name;
    char *value;         /* trimmed, and without the quotes that enclosed it */
    const char *comment; /* from its ";" or "#"; "" if there is none */
    bool quoted;
};

/* Cuts the first line off `*rest` and returns it, or NULL at the end of the text. */
char *next_line(char **rest);
/* `text` is trimmed. */
ration_status line_split(char *text, struct line *line, ration_error *error);

/* The first of the `marks` that follows a space, or the end of the text. */
char *find_comment(char *text, const char *marks);
/* In place of no-break spaces, which text that was pasted from a page may have. */
void use_plain_spaces(char *text);
/* Cuts off and returns the last word of trimmed text, or NULL if there is only one. */
char *cut_last_word(char *text);

/* Both return the text's new start. */
char *trim(char *text);
char *unquote(char *text);

#endif
