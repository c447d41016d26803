/* The access log, as the responses that may belong to requests which the server has seen. */
#ifndef SERVER_CORE_ACCESS_LOG_H
#define SERVER_CORE_ACCESS_LOG_H

#include "unanswered.h"

#define MAX_LINE_CLIENTS 4

struct response {
    uint64_t line_id; /* the same in every server that follows this log */
    int status;
    /* From the address that was logged, and then from each that it forwarded for. */
    struct likeness likenesses[MAX_LINE_CLIENTS];
    size_t likeness_count;
};

/* Goes over to the end of the file's access_log, if that is another. A log that is missing may
 * appear later. It is RATION_INVALID, and nothing changes, if a policy with `refund` or `count`
 * would have no way to learn its responses or their keys. */
ration_status access_log_follow(const ration_config *config, ration_error *error);

/* Visits some of the new responses. True if there may be more. */
typedef void response_visitor(const struct response *response);
bool access_log_poll(response_visitor *visit);

#endif
