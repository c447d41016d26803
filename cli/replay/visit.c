#include "replay/visit.h"

#include "report.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_NEEDS 64
#define FIRST_HEADER 4 /* among the strings of the details */

/* The first stands for the status. */
static ration_key_part parts[MAX_NEEDS] = {{RATION_KEY_GLOBAL, NULL}, {RATION_KEY_QUERY, NULL}};
static size_t part_count = 2;

uint64_t needs_ever_lacked;
uint64_t needs_ever_held;

static bool is_same(ration_key_part a, ration_key_part b)
{
    /* A log has the whole query or none of it. */
    return a.source == b.source &&
           (a.name == NULL || b.name == NULL ||
            (a.source == RATION_KEY_HEADER ? strcasecmp : strcmp)(a.name, b.name) == 0);
}

uint64_t needs_add(ration_key_part part)
{
    if (part.source == RATION_KEY_GLOBAL || part.source == RATION_KEY_IP ||
        part.source == RATION_KEY_PATH)
        return 0;
    for (size_t i = 0; i < part_count; i++)
        if (is_same(parts[i], part))
            return UINT64_C(1) << i;
    if (part_count == MAX_NEEDS)
        reject("the policies read over 60 headers and cookies; replay fewer of them, "
               "or one with --policy NAME");
    parts[part_count] = part;
    return UINT64_C(1) << part_count++;
}

static uint64_t find_lacking(const struct entry *entry, const struct http_request *http)
{
    uint64_t lacking = entry->fields[FIELD_STATUS].at == NULL ? NEED_STATUS : 0;
    for (size_t i = 1; i < part_count; i++)
        if (!http_request_holds(http, entry, parts[i]))
            lacking |= UINT64_C(1) << i;
    needs_ever_lacked |= lacking;
    needs_ever_held |= ~lacking;
    return lacking;
}

static bool needs_header(struct text name)
{
    for (const ration_key_part *part = parts; part < parts + part_count; part++)
        if ((part->source == RATION_KEY_HEADER && text_is(name, part->name)) ||
            (part->source == RATION_KEY_COOKIE && text_is(name, "Cookie")))
            return true;
    return false;
}

const char *needs_describe(uint64_t set)
{
    static const char *const kinds[] = {[RATION_KEY_GLOBAL] = "status",
                                        [RATION_KEY_METHOD] = "method",
                                        [RATION_KEY_HOST] = "host (give --host NAME)",
                                        [RATION_KEY_QUERY] = "query",
                                        [RATION_KEY_COOKIE] = " cookie",
                                        [RATION_KEY_VARIABLE] = " variable",
                                        [RATION_KEY_HEADER] = " header"};
    static char text[160];
    ration_key_part part = parts[__builtin_ctzll(set)];
    snprintf(text, sizeof text, "the log has no %.100s%s", part.name != NULL ? part.name : "",
             kinds[part.source]);
    return text;
}

static struct text text_or_empty(const char *string)
{
    return text_of(string != NULL ? string : "");
}

struct details *details_create(const struct entry *entry, const struct http_request *http)
{
    const ration_http_request *request = http != NULL ? &http->request : &(ration_http_request){0};
    struct text name = entry->peer_is_address ? text_of("") : entry->peer;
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
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += texts[i].len + 1;
    struct details *details = allocated(malloc(sizeof *details + size));
    *details = (struct details){.lacking = http != NULL ? find_lacking(entry, http) : 0,
                                .text_size = (uint32_t)size,
                                .status = (uint16_t)entry->status,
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
