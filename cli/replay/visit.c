#include "replay/visit.h"

#include "report.h"

#include <stdlib.h>

#define FIRST_HEADER 4

static struct text text_or_empty(const char *string)
{
    return text_of(string != NULL ? string : "");
}

struct details *details_create(struct text name, const ration_http_request *request)
{
    struct text texts[FIRST_HEADER + 2 * (ENTRY_MAX_HEADERS + 1)];
    size_t count = 0;
    texts[count++] = (struct text){name.at, strnlen(name.at, name.len)};
    texts[count++] = text_or_empty(request->method);
    texts[count++] = text_or_empty(request->host);
    texts[count++] = text_or_empty(request->target);
    for (size_t i = 0; i < request->header_count; i++) {
        const ration_header *header = &request->headers[i];
        if (needs_header(header_name(header))) {
            texts[count++] = header_name(header);
            texts[count++] =
                (struct text){header->value, strnlen(header->value, header->value_len)};
        }
    }
    size_t size = sizeof(struct details);
    for (size_t i = 0; i < count; i++)
        size += texts[i].len + 1;
    struct details *details = allocated(malloc(size));
    *details = (struct details){.size = (uint32_t)size,
                                .header_count = (uint16_t)((count - FIRST_HEADER) / 2)};
    char *at = details->text;
    for (size_t i = 0; i < count; i++) {
        at = mempcpy(at, texts[i].at, texts[i].len);
        *at++ = '\0';
    }
    return details;
}

/* Moves on to the string after `*text`, and returns it; NULL if it is empty. */
static const char *next_string(struct text *text)
{
    *text = text_of(text_end(*text) + 1);
    return text->len > 0 ? text->at : NULL;
}

ration_http_request visit_request(const struct visit *visit)
{
    static ration_header headers[ENTRY_MAX_HEADERS + 1];
    ration_http_request request = {.peer = visit->client,
                                   .flags = RATION_PEER_IS_CLIENT,
                                   .headers = headers,
                                   .header_count = visit->details->header_count};
    struct text text = text_of(visit->details->text);
    request.method = next_string(&text);
    request.host = next_string(&text);
    request.target = next_string(&text);
    for (size_t i = 0; i < request.header_count; i++) {
        struct text name = text_of(text_end(text) + 1);
        text = text_of(text_end(name) + 1);
        headers[i] = (ration_header){name.at, name.len, text.at, text.len};
    }
    return request;
}
