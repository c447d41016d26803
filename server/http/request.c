#include "request.h"

#include <stdio.h>

#define MAX_HEAD_SIZE (40 * 1024) /* the 32 KiB that nginx accepts, and what a gateway adds */
#define MAX_HEADER_LINES 800
#define MAX_BODY_SIZE (32 * 1024) /* room for the longest key with every byte as \u00XX */
#define BODY_TOO_LARGE "the body is larger than 32 KiB"
/* What is read and not kept: blanks, line ends, chunk sizes and trailers. */
#define MAX_FRAMING (16 * 1024)
#define FRAMING_PER_BODY_BYTE 8
#define NEAR_FAULT_LEN 6 /* too little to give a credential away */

static int reject(struct request *request, int status, const char *fault)
{
    request->progress = REQUEST_BAD;
    request->keeps_alive = false;
    request->fault_status = status;
    snprintf(request->fault, sizeof request->fault, "cannot read the request: %s", fault);
    return -1;
}

static int keep(struct request *request, struct bytes *kept, const char *at, size_t len)
{
    bytes_add(kept, at, len);
    return kept->failed ? reject(request, 503, "out of memory") : 0;
}

static int on_target(llhttp_t *parser, const char *at, size_t len)
{
    struct request *request = parser->data;
    if (request->head.len + len > MAX_HEAD_SIZE)
        return reject(request, 414, "the target is larger than 40 KiB");
    return keep(request, &request->head, at, len);
}

static int on_header_text(llhttp_t *parser, const char *at, size_t len)
{
    struct request *request = parser->data;
    if (request->headers != NULL) /* a trailer */
        return 0;
    if (request->head.len + len > MAX_HEAD_SIZE || request->header_count == MAX_HEADER_LINES)
        return reject(request, 431, "the header is larger than 40 KiB, or has more than 800 lines");
    if (memchr(at, '\0', len) != NULL)
        return reject(request, 400, "a header has a NUL");
    return keep(request, &request->head, at, len);
}

static int on_text_end(llhttp_t *parser)
{
    struct request *request = parser->data;
    return request->headers == NULL ? keep(request, &request->head, "", 1) : 0;
}

static int on_value_end(llhttp_t *parser)
{
    struct request *request = parser->data;
    struct bytes *head = &request->head;
    while (head->at[head->len - 1] == ' ' || head->at[head->len - 1] == '\t')
        head->len--;
    request->header_count += request->headers == NULL;
    return on_text_end(parser);
}

static int on_head_end(llhttp_t *parser)
{
    struct request *request = parser->data;
    request->headers = malloc((request->header_count + SPARE_HEADERS) * sizeof(ration_header));
    if (request->headers == NULL)
        return reject(request, 503, "out of memory");
    const char *name = strchr(request->head.at, '\0') + 1;
    for (size_t i = 0; i < request->header_count; i++) {
        const char *value = strchr(name, '\0') + 1;
        request->headers[i] =
            (ration_header){name, (size_t)(value - name) - 1, value, strlen(value)};
        name = value + request->headers[i].value_len + 1;
    }
    request->keeps_alive = llhttp_should_keep_alive(parser);
    parser->upgrade = 0; /* Gateways pass on a visitor's wish for a WebSocket. */
    if (parser->content_length > MAX_BODY_SIZE)
        return reject(request, 413, BODY_TOO_LARGE);
    bool has_body = parser->content_length > 0 || (parser->flags & F_CHUNKED) != 0;
    const char *expectation = has_body ? request_header(request, "Expect") : NULL;
    if (expectation != NULL && parser->http_minor > 0 &&
        strcasecmp(expectation, "100-continue") == 0)
        request->progress = REQUEST_AWAITS_CONTINUE;
    return 0;
}

static int on_body(llhttp_t *parser, const char *at, size_t len)
{
    struct request *request = parser->data;
    if (request->body.len + len > MAX_BODY_SIZE)
        return reject(request, 413, BODY_TOO_LARGE);
    return keep(request, &request->body, at, len);
}

static int on_end(llhttp_t *parser)
{
    ((struct request *)parser->data)->progress = REQUEST_WHOLE;
    return HPE_PAUSED;
}

void request_reset(struct request *request)
{
    static const llhttp_settings_t settings = {.on_url = on_target,
                                               .on_url_complete = on_text_end,
                                               .on_header_field = on_header_text,
                                               .on_header_field_complete = on_text_end,
                                               .on_header_value = on_header_text,
                                               .on_header_value_complete = on_value_end,
                                               .on_headers_complete = on_head_end,
                                               .on_body = on_body,
                                               .on_message_complete = on_end};
    free(request->head.at);
    free(request->headers);
    free(request->body.at);
    *request = (struct request){0};
    llhttp_init(&request->parser, HTTP_REQUEST, &settings);
    request->parser.data = request;
    /* Gateways pass on a visitor's cookie with a control code in it. */
    llhttp_set_lenient_headers(&request->parser, true);
}

static void reject_syntax(struct request *request, const char *start, const char *end)
{
    reject(request, 400, llhttp_get_error_reason(&request->parser));
    const char *at = llhttp_get_error_pos(&request->parser);
    if (at == NULL || at < start || at >= end)
        return;
    char near[32];
    ration_escape(at, (size_t)(end - at < NEAR_FAULT_LEN ? end - at : NEAR_FAULT_LEN), near,
                  sizeof near);
    size_t len = strlen(request->fault);
    snprintf(request->fault + len, sizeof request->fault - len, ", at %s", near);
}

size_t request_parse(struct request *request, const char *data, size_t len)
{
    request->progress = REQUEST_PARTIAL;
    llhttp_errno_t outcome = llhttp_execute(&request->parser, data, len);
    if (request->progress == REQUEST_BAD)
        return len;
    if (outcome == HPE_PAUSED)
        len = (size_t)(llhttp_get_error_pos(&request->parser) - data);
    request->received += len;
    size_t kept = request->head.len + request->body.len;
    if (outcome != HPE_OK && outcome != HPE_PAUSED)
        reject_syntax(request, data, data + len);
    else if (request->received > kept + MAX_FRAMING + request->body.len * FRAMING_PER_BODY_BYTE)
        reject(request, 400, "too many blanks, chunk extensions or trailers");
    return len;
}

const char *request_header(const struct request *request, const char *name)
{
    for (size_t i = 0; i < request->header_count; i++)
        if (strcasecmp(request->headers[i].name, name) == 0)
            return request->headers[i].value;
    return NULL;
}
