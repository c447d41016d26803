/* One log, as a series of entries, with an account of the lines that were not. */
#ifndef CLI_REPLAY_LOG_H
#define CLI_REPLAY_LOG_H

#include "logs/reader.h"

/* How much older than an earlier line of its log a line may be, and still be put in its place. */
#define LOG_MAX_LATENESS_US (2 * RATION_HOUR)

struct line_counts {
    uint64_t skipped;
    uint64_t out_of_order;
    uint64_t too_late; /* these are out of order too */
};

/* Start with only `path`, which is "-" for standard input, and `formats` set. */
struct log {
    const char *path;
    struct formats *formats;
    int64_t latest_us; /* of its entries so far, or of its first after log_survey() */
    bool ended;
    bool is_plain_file; /* neither a pipe nor compressed */
    struct line_counts counts;
    struct open_log *open;
};

/* Finds the time of the first entry, which log_next() will still give. A file is closed again until
 * then, since a load balancer leaves thousands of them. Both return an exit status. */
int log_survey(struct log *log);

/* Reads the next entry, or sets `ended` and reports the lines that were skipped or too late. An
 * entry before `passed_us` is too late in any case. */
int log_next(struct log *log, int64_t passed_us, const struct entry **entry);

const char *log_name(const struct log *log);

void log_close(struct log *log);

#endif
