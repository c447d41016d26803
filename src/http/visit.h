/* An HTTP request, with what its gateway says of it taken into account: who sent it, and what it
 * asks for. */
#ifndef RATION_HTTP_VISIT_H
#define RATION_HTTP_VISIT_H

#include "config/config.h"

#define MAX_HOST_LEN 255

/* A part that is not known is empty. */
struct visit {
    const ration_http_request *request;
    ration_address client;

    /* The rest is set by visit_read_route(). */
    struct span method;
    struct span host;  /* in lower case, in `host_text` */
    bool host_is_sure; /* false if a back end might see another */
    struct span path;  /* as it was sent */
    struct span query;
    unsigned path_questions;
    char host_text[MAX_HOST_LEN];
};

void visit_begin(struct visit *visit, const ration_config *config,
                 const ration_http_request *request);

/* A path that is missing is a failure only if it `needs_path`. */
ration_status visit_read_route(struct visit *visit, const ration_config *config, bool needs_path,
                               ration_error *error);

static inline struct span header_name(const ration_header *header)
{
    return span_at(header->name, header->name_len);
}

static inline struct span header_value(const ration_header *header)
{
    return span_trim(span_at(header->value, header->value_len));
}

#endif
