/* The W3C extended format of IIS and CloudFront, in which a #Fields line names the columns. */
#ifndef LOGS_W3C_H
#define LOGS_W3C_H

#include "logs/entry.h"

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
