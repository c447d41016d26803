#include "replay/needs.h"

#include "report.h"

#include <stdio.h>

#define MAX_NEEDS 64

/* The first stands for the status. */
static ration_key_part parts[MAX_NEEDS] = {{RATION_KEY_GLOBAL, NULL}, {RATION_KEY_QUERY, NULL}};
static size_t count = 2;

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
    for (size_t i = 0; i < count; i++)
        if (is_same(parts[i], part))
            return UINT64_C(1) << i;
    if (count == MAX_NEEDS)
        die(EXIT_BAD_INPUT, "the policies read over 60 headers and cookies; replay fewer of them, "
                            "or one with --policy NAME");
    parts[count] = part;
    return UINT64_C(1) << count++;
}

uint64_t needs_find_lacking(const struct entry *entry, const struct http_request *http)
{
    uint64_t lacking = entry->fields[FIELD_STATUS].at == NULL ? NEED_STATUS : 0;
    for (size_t i = 1; i < count; i++)
        if (!http_request_holds(http, entry, parts[i]))
            lacking |= UINT64_C(1) << i;
    needs_ever_lacked |= lacking;
    needs_ever_held |= ~lacking;
    return lacking;
}

bool needs_header(struct text name)
{
    for (const ration_key_part *part = parts; part < parts + count; part++)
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
