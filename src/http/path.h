/* The paths that back ends could take a request's path for.
 *
 * They agree on an ordinary path, and disagree on an odd one: to some "/a/..;/b" is "/b", and to
 * others it lies under "/a". A reading is a set of answers to the questions below. A policy applies
 * if it does under any reading, so no spelling escapes a `match` or sneaks into a `skip`. */
#ifndef RATION_HTTP_PATH_H
#define RATION_HTTP_PATH_H

#include "base/span.h"

/* With every answer "no", a path is read as the manual describes. */
enum path_ambiguity {
    KEEPS_ENCODED_MARKS = 1 << 0, /* are %2F, %5C and %3B parts of a name? */
    KEEPS_ENCODED_DOTS = 1 << 1,  /* is %2E%2E a name? */
    DECODES_TWICE = 1 << 2,       /* is %252F a slash? */
    PARTS_AT_BACKSLASH = 1 << 3,  /* is a backslash a slash? */
    KEEPS_PARAMETERS = 1 << 4,    /* are "..;" and ";x" names, and does ";x%2F" end a segment? */
    KEEPS_FRAGMENT = 1 << 5,      /* does the path go on after a "#"? */
    TRIMS_NAMES = 1 << 6,       /* does it end at %00, and a name before trailing dots or spaces? */
    KEEPS_EMPTY_NAMES = 1 << 7, /* does "//.." undo only a slash? */
    KEEPS_DOT_SEGMENTS = 1 << 8 /* is ".." a name, as it is to most routers? */
};
#define ALL_AMBIGUITIES (2U * KEEPS_DOT_SEGMENTS - 1)

/* The questions that this path raises, which are none for an ordinary one. It has no query. */
unsigned path_ambiguities(struct span path);

/* Steps through every set of the `ambiguities`, from 0. False when `*reading` was the last. */
static inline bool path_next_reading(unsigned ambiguities, unsigned *reading)
{
    *reading = (*reading - ambiguities) & ambiguities;
    return *reading != 0;
}

#define PATH_ROOM(len) ((len) + 2)

/* Writes the path in lower case, with single slashes and one at each end, to `out`, which has
 * PATH_ROOM() bytes. */
struct span path_read(struct span path, unsigned reading, char *out);

/* Whether its one reading is the path itself, with a slash at its end, as is so of most. */
bool path_is_plain(struct span path);

/* In place of all readings: text that has every word of each. `out` is as above. */
struct span path_words(struct span path, char *out);

/* Steps from a reading to an alias: another path that reaches the same code on common back ends. */
enum path_alias {
    SCRIPT_ALONE = 1 << 0,   /* /wp-login.php for /wp-login.php/x */
    WITHOUT_SCRIPT = 1 << 1, /* /login for /index.php/login */
    WITHOUT_FORMAT = 1 << 2  /* /login for /login.json, but not for a GET of /login.css */
};

/* Only a path that has lost its script may lose its format as well. */
static inline unsigned first_step_after(unsigned alias)
{
    return alias == 0                ? SCRIPT_ALONE
           : alias == WITHOUT_SCRIPT ? WITHOUT_FORMAT
                                     : 2 * WITHOUT_FORMAT;
}

/* Returns `path` if the step changes nothing. Otherwise writes to `out`, which may be its place. */
struct span path_alias(struct span path, unsigned step, struct span method, char *out);
bool path_has_script(struct span path);

#endif
