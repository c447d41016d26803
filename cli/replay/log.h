/* One log, as a series of entries, with an account of the lines that were not. */
#ifndef CLI_REPLAY_LOG_H
#define CLI_REPLAY_LOG_H

#include "logs/reader.h"

/* How much older than an earlier line of its log a line may be, and still be put in its place. */
#define LOG_MAX_LATENESS_US (2 * RATION_HOUR)

/* What all logs share. */
extern struct reading {
    struct formats *formats; /* to be set before the first log is read */
    long long entries;
    long long skipped;
    long long out_of_order;
    long long too_late; /* these are out of order too */
} reading;

/* Start with only `path` set, which is "-" for standard input. */
struct log {
    const char *path;
    int64_t latest_us; /* of its entries so far, or of its first after log_survey() */
    bool ended;
    bool is_plain_file; /* neither a pipe nor compressed */
    struct open_log *open;
};

/* Finds the time of the first entry, which log_next() will still give. A file is closed again until
 * then, since a load balancer leaves thousands of them. */
void log_survey(struct log *log);

/* At the end it returns NULL, and reports the lines that were skipped or too late. An entry before
 * `passed_us` is too late in any case. On a terminal it shows how far all logs have come. */
const struct entry *log_next(struct log *log, int64_t passed_us);

/* As an argument for "%s". */
#define LOG_NAME(log) (strcmp((log)->path, "-") == 0 ? "standard input" : ESCAPED((log)->path))

#endif
