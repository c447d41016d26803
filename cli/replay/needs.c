#include "replay/needs.h"

#include "report.h"

#include <stdio.h>

struct needs needs_create(void)
{
    return (struct needs){.parts = {{RATION_KEY_GLOBAL, NULL}, {RATION_KEY_QUERY, NULL}},
                          .count = 2};
}

static bool is_same(ration_key_part a, ration_key_part b)
{
    /* A log has the whole query or none of it. */
    return a.source == b.source &&
           (a.name == NULL || b.name == NULL ||
            (a.source == RATION_KEY_HEADER ? strcasecmp : strcmp)(a.name, b.name) == 0);
}

int needs_add(struct needs *needs, ration_key_part part, uint64_t *set)
{
    if (part.source == RATION_KEY_GLOBAL || part.source == RATION_KEY_IP ||
        part.source == RATION_KEY_PATH)
        return EXIT_DONE;
    size_t i = 0;
    while (i < needs->count && !is_same(needs->parts[i], part))
        i++;
    if (i == MAX_NEEDS)
        return report_bad_input("the policies read over 60 headers and cookies; replay fewer of "
                                "them, or one with --policy NAME");
    if (i == needs->count)
        needs->parts[needs->count++] = part;
    *set |= UINT64_C(1) << i;
    return EXIT_DONE;
}

uint64_t needs_find_lacking(struct needs *needs, const struct entry *entry,
                            const struct http_request *http)
{
    uint64_t lacking = entry->fields[FIELD_STATUS].at == NULL ? NEED_STATUS : 0;
    for (size_t i = 1; i < needs->count; i++)
        if (!http_request_holds(http, entry, needs->parts[i]))
            lacking |= UINT64_C(1) << i;
    needs->ever_lacked |= lacking;
    needs->ever_held |= ~lacking;
    return lacking;
}

bool needs_header(const struct needs *needs, const ration_header *header)
{
    struct text name = {header->name, header->name_len};
    for (const ration_key_part *part = needs->parts; part < needs->parts + needs->count; part++)
        if ((part->source == RATION_KEY_HEADER && text_is(name, part->name)) ||
            (part->source == RATION_KEY_COOKIE && text_is(name, "Cookie")))
            return true;
    return false;
}

char *needs_describe(const struct needs *needs, uint64_t set, char text[NEED_TEXT_SIZE])
{
    static const char *const kinds[] = {[RATION_KEY_GLOBAL] = "status",
                                        [RATION_KEY_METHOD] = "method",
                                        [RATION_KEY_HOST] = "host (give --host NAME)",
                                        [RATION_KEY_QUERY] = "query",
                                        [RATION_KEY_COOKIE] = " cookie",
                                        [RATION_KEY_VARIABLE] = " variable",
                                        [RATION_KEY_HEADER] = " header"};
    ration_key_part part = needs->parts[__builtin_ctzll(set)];
    snprintf(text, NEED_TEXT_SIZE, "the log has no %.100s%s", part.name != NULL ? part.name : "",
             kinds[part.source]);
    return text;
}
