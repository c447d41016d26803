#include "replay/visit.h"

#include <stdlib.h>

#define FIRST_HEADER 4

static struct text text_or_empty(const char *string)
{
    return text_of(string != NULL ? string : "");
}

struct details *details_create(struct text name, const ration_http_request *request,
                               const struct needs *needs)
{
    struct text texts[FIRST_HEADER + 2 * (ENTRY_MAX_HEADERS + 1)];
    size_t count = 0;
    texts[count++] = name;
    texts[count++] = text_or_empty(request->method);
    texts[count++] = text_or_empty(request->host);
    texts[count++] = text_or_empty(request->target);
    for (size_t i = 0; i < request->header_count; i++) {
        const ration_header *header = &request->headers[i];
        if (needs_header(needs, header)) {
            texts[count++] = (struct text){header->name, header->name_len};
            texts[count++] =
                (struct text){header->value, strnlen(header->value, header->value_len)};
        }
    }
    texts[0].len = strnlen(name.at, name.len);
    size_t size = sizeof(struct details);
    for (size_t i = 0; i < count; i++)
        size += texts[i].len + 1;
    struct details *details = malloc(size);
    if (details == NULL)
        return NULL;
    *details = (struct details){.size = (uint32_t)size,
                                .header_count = (uint16_t)((count - FIRST_HEADER) / 2)};
    char *at = details->text;
    for (size_t i = 0; i < count; i++) {
        at = mempcpy(at, texts[i].at, texts[i].len);
        *at++ = '\0';
    }
    return details;
}

struct text visit_client_key(const struct visit *visit, int ipv6_prefix,
                             char room[RATION_TEXT_SIZE])
{
    if (visit->details != NULL && *visit->details->text != '\0')
        return text_of(visit->details->text);
    return (struct text){room, ration_address_key(&visit->client, ipv6_prefix, room)};
}

static struct text next_text(const char **at)
{
    struct text text = text_of(*at);
    *at += text.len + 1;
    return text;
}

static const char *next_or_null(const char **at)
{
    struct text text = next_text(at);
    return text.len > 0 ? text.at : NULL;
}

ration_http_request visit_request(const struct visit *visit,
                                  ration_header headers[ENTRY_MAX_HEADERS + 1])
{
    ration_http_request request = {.peer = visit->client,
                                   .flags = RATION_PEER_IS_CLIENT,
                                   .headers = headers,
                                   .header_count = visit->details->header_count};
    const char *at = visit->details->text;
    next_text(&at);
    request.method = next_or_null(&at);
    request.host = next_or_null(&at);
    request.target = next_or_null(&at);
    for (size_t i = 0; i < request.header_count; i++) {
        struct text name = next_text(&at);
        struct text value = next_text(&at);
        headers[i] = (ration_header){name.at, name.len, value.at, value.len};
    }
    return request;
}

bool visit_write(const struct visit *visit, FILE *file)
{
    return fwrite(visit, offsetof(struct visit, details), 1, file) == 1 &&
           fwrite(visit->details, visit->details->size, 1, file) == 1;
}

bool visit_read(struct visit *visit, FILE *file)
{
    struct details head;
    if (fread(visit, offsetof(struct visit, details), 1, file) != 1 ||
        fread(&head, sizeof head, 1, file) != 1 || (visit->details = malloc(head.size)) == NULL)
        return false;
    *visit->details = head;
    if (fread(visit->details->text, head.size - sizeof head, 1, file) == 1)
        return true;
    free(visit->details);
    return false;
}
