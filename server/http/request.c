#include "request.h"

#include <strings.h>

#define MAX_HEADER_SIZE (40 * 1024) /* the 32 KiB that nginx accepts, and what a gateway adds */
#define MAX_BODY_SIZE (32 * 1024)   /* room for the longest key with every byte as \u00XX */
/* What is read and not kept: blanks, line ends, chunk sizes and trailers. */
#define MAX_FRAMING (16 * 1024)
#define FRAMING_PER_BODY_BYTE 8

static struct request *request_of(llhttp_t *parser)
{
    return (struct request *)parser;
}

static int reject(struct request *request, llhttp_status_t status, const char *fault)
{
    request->fault_status = status;
    request->fault = fault;
    return -1;
}

static int reject_large_body(struct request *request)
{
    return reject(request, HTTP_STATUS_PAYLOAD_TOO_LARGE, "the body is larger than 32 KiB");
}

static int keep(struct request *request, const char *at, size_t len)
{
    bytes_add(&request->text, at, len);
    return request->text.failed ? reject(request, HTTP_STATUS_SERVICE_UNAVAILABLE, "out of memory")
                                : 0;
}

static int on_target(llhttp_t *parser, const char *at, size_t len)
{
    struct request *request = request_of(parser);
    if (request->text.len + len > MAX_HEADER_SIZE)
        return reject(request, HTTP_STATUS_URI_TOO_LONG, "the target is larger than 40 KiB");
    return keep(request, at, len);
}

static int on_header_text(llhttp_t *parser, const char *at, size_t len)
{
    struct request *request = request_of(parser);
    if (request->body_start != 0) /* a trailer */
        return 0;
    if (request->text.len + len > MAX_HEADER_SIZE || request->header_count == MAX_HEADER_LINES)
        return reject(request, HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE,
                      "the header is larger than 40 KiB, or has more than 800 lines");
    if (memchr(at, '\0', len) != NULL)
        return reject(request, HTTP_STATUS_BAD_REQUEST, "a header has a NUL");
    return keep(request, at, len);
}

static int on_text_end(llhttp_t *parser)
{
    struct request *request = request_of(parser);
    return request->body_start == 0 ? keep(request, "", 1) : 0;
}

static int on_value_end(llhttp_t *parser)
{
    struct request *request = request_of(parser);
    struct bytes *text = &request->text;
    if (request->body_start != 0)
        return 0;
    while (text->at[text->len - 1] == ' ' || text->at[text->len - 1] == '\t')
        text->len--;
    request->header_count++;
    return keep(request, "", 1);
}

static int on_header_end(llhttp_t *parser)
{
    struct request *request = request_of(parser);
    request->body_start = request->text.len;
    request->keeps_alive = llhttp_should_keep_alive(parser);
    parser->upgrade = 0; /* Gateways pass on a visitor's wish for a WebSocket. */
    if (parser->content_length > MAX_BODY_SIZE)
        return reject_large_body(request);
    if (parser->content_length > 0 || (parser->flags & F_CHUNKED) != 0) {
        const char *expectation = request_header(request, "Expect");
        request->expects_continue = expectation != NULL && parser->http_minor > 0 &&
                                    strcasecmp(expectation, "100-continue") == 0;
    }
    return 0;
}

static int on_body(llhttp_t *parser, const char *at, size_t len)
{
    struct request *request = request_of(parser);
    if (request->text.len - request->body_start + len > MAX_BODY_SIZE)
        return reject_large_body(request);
    return keep(request, at, len);
}

static int on_end(llhttp_t *parser)
{
    (void)parser;
    return HPE_PAUSED;
}

void request_begin(struct request *request)
{
    static const llhttp_settings_t settings = {.on_url = on_target,
                                               .on_url_complete = on_text_end,
                                               .on_header_field = on_header_text,
                                               .on_header_field_complete = on_text_end,
                                               .on_header_value = on_header_text,
                                               .on_header_value_complete = on_value_end,
                                               .on_headers_complete = on_header_end,
                                               .on_body = on_body,
                                               .on_message_complete = on_end};
    bytes_clear(&request->text);
    *request = (struct request){.text = request->text};
    llhttp_init(&request->parser, HTTP_REQUEST, &settings);
    /* Gateways pass on a visitor's cookie with a control code in it. */
    llhttp_set_lenient_headers(&request->parser, true);
}

static void reject_syntax(struct request *request, const char *start, const char *end)
{
    reject(request, HTTP_STATUS_BAD_REQUEST, llhttp_get_error_reason(&request->parser));
    const char *at = llhttp_get_error_pos(&request->parser);
    if (at != NULL && at >= start && at < end)
        ration_escape(at, (size_t)(end - at < NEAR_FAULT_LEN ? end - at : NEAR_FAULT_LEN),
                      request->near_fault, sizeof request->near_fault);
}

enum progress request_parse(struct request *request, const char **data, const char *end)
{
    const char *start = *data;
    llhttp_errno_t outcome = llhttp_execute(&request->parser, start, (size_t)(end - start));
    const char *reached = outcome == HPE_PAUSED ? llhttp_get_error_pos(&request->parser) : end;
    request->received += (size_t)(reached - start);
    *data = reached;
    size_t body_len = request->body_start != 0 ? request->text.len - request->body_start : 0;
    if (request->fault == NULL && outcome != HPE_OK && outcome != HPE_PAUSED)
        reject_syntax(request, start, end);
    else if (request->fault == NULL &&
             request->received > request->text.len + MAX_FRAMING + body_len * FRAMING_PER_BODY_BYTE)
        reject(request, HTTP_STATUS_BAD_REQUEST, "too many blanks, chunk extensions or trailers");
    if (request->fault != NULL)
        return REQUEST_BAD;
    if (outcome == HPE_PAUSED)
        return REQUEST_WHOLE;
    bool expects_continue = request->expects_continue;
    request->expects_continue = false;
    return expects_continue ? REQUEST_AWAITS_CONTINUE : REQUEST_PARTIAL;
}

static const char *next_header(const char *at, ration_header *header)
{
    size_t name_len = strlen(at);
    const char *value = at + name_len + 1;
    *header = (ration_header){at, name_len, value, strlen(value)};
    return value + header->value_len + 1;
}

const char *request_header(const struct request *request, const char *name)
{
    const char *at = strchr(request->text.at, '\0') + 1;
    for (size_t i = 0; i < request->header_count; i++) {
        ration_header header;
        at = next_header(at, &header);
        if (strcasecmp(header.name, name) == 0)
            return header.value;
    }
    return NULL;
}

void request_list_headers(const struct request *request, ration_header *headers)
{
    const char *at = strchr(request->text.at, '\0') + 1;
    for (size_t i = 0; i < request->header_count; i++)
        at = next_header(at, &headers[i]);
}
