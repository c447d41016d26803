/* An HTTP request, with what its gateway says of it taken into account: who sent it, and what it
 * asks for. */
#ifndef RATION_HTTP_VISIT_H
#define RATION_HTTP_VISIT_H

#include "base/buffer.h"
#include "http/client.h"

#define MAX_HOST_LEN 255

/* A part that is not known is empty. */
struct visit {
    const ration_http_request *request;
    ration_address client;
    struct trail trail; /* that led to it */
    struct buffer scratch;

    /* The client's address as a key, and the prefixes that this was made for: 0 at first. */
    int address_prefixes;
    size_t address_len;
    size_t address_in_text; /* where the match's keys have it; SIZE_MAX if they do not */
    char address[RATION_TEXT_SIZE];

    /* The rest is set by visit_read_route(). */
    struct span method;
    struct span host;  /* in lower case: in the request, or in `host_text` */
    bool host_is_sure; /* false if a back end might see another */
    struct span path;  /* as it was sent */
    struct span query;
    bool path_is_plain;
    unsigned ambiguities;
    /* It has more readings than there is time for. Then `ambiguities` is 0, and the path fits each
     * `match` that is filed under one of its words, and no `skip`. */
    bool path_is_too_odd;
    char host_text[MAX_HOST_LEN];
};

void visit_begin(struct visit *visit, const ration_config *config,
                 const ration_http_request *request);
static inline void visit_end(struct visit *visit)
{
    buffer_free(&visit->scratch);
}

/* For a trail that is broken. */
ration_status visit_fail_for_client(const struct visit *visit, const ration_config *config,
                                    ration_error *error);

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
