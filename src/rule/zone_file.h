/* Reading one file of the system's zone data, in the format of RFC 8536. */
#ifndef RATION_ZONE_FILE_H
#define RATION_ZONE_FILE_H

#include "ration.h"

/* After 400 years the dates and the weekdays repeat, and so does any rule for summer time. */
#define CYCLE_YEARS 400
#define CYCLE_S (INT64_C(146097) * 86400)

/* No time is this far from 1970, and sums of it do not overflow. */
#define FOREVER_S (INT64_C(1) << 60)

#define MAX_TRANSITIONS 4096

struct transitions {
    /* From this time on the offset is that of one cycle earlier; FOREVER_S if the last stays. */
    int64_t repeats_from_s;
    size_t count;
    struct transition {
        int64_t at_s;
        int64_t offset_s;    /* from then on, east of UTC */
    } list[MAX_TRANSITIONS]; /* in order of time; the first is at -FOREVER_S */
};

/* False if the bytes are not zone data. */
bool zone_file_read(const uint8_t *bytes, size_t len, struct transitions *transitions);

#endif
