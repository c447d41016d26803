/* The access log, as the responses that may belong to requests which the server has seen. */
#ifndef SERVER_CORE_ACCESS_LOG_H
#define SERVER_CORE_ACCESS_LOG_H

#include "unanswered.h"

#define MAX_LINE_CLIENTS 4

struct access_log;

struct response {
    uint64_t line_id; /* the same in every server that follows this log */
    int status;
    /* From the address that was logged, and then from each that it forwarded for. */
    struct likeness likenesses[MAX_LINE_CLIENTS];
    size_t likeness_count;
};

typedef void response_visitor(void *context, const struct response *response);

/* Whether some policy has `refund` or `count`. It is RATION_INVALID if one has, and the file names
 * no log, or none that shows that policy's keys. */
ration_status access_log_is_needed(const ration_config *config, bool *needed, ration_error *error);

/* Starts at the log's end. A log that is missing may appear later, but one that cannot be read, or
 * whose lines tell too little, is RATION_INVALID. */
ration_status access_log_open(const ration_server_settings *settings, struct access_log **log,
                              ration_error *error);
bool access_log_is_that_of(const struct access_log *log, const ration_server_settings *settings);
/* NULL is ignored. */
void access_log_close(struct access_log *log);

/* Visits some of the new responses. True if there may be more. */
bool access_log_poll(struct access_log *log, const ration_config *config, response_visitor *visit,
                     void *context);
bool access_log_is_readable(const struct access_log *log);

#endif
