/* The times that logs hold:
 *
 *     01/Aug/1995:06:00:00 +0000    with or without a fraction and a zone
 *     1995-08-01T06:00:00.123Z      likewise, and with a space for the T
 *     807256800.123                 since 1970, also in milli-, micro- or nanoseconds
 *     1.7092836e+09                 as Go writes those since 2001 */
#ifndef LOGS_TIMESTAMP_H
#define LOGS_TIMESTAMP_H

#include "logs/text.h"

struct timestamp {
    int64_t time_us; /* since 1970, and not negative; UTC is assumed if there is no zone */
    bool has_zone;
};

/* Reads the time that `text` starts with, and returns its length; 0 if there is none. */
size_t timestamp_read(struct text text, struct timestamp *timestamp);

#endif
