#include "config/pattern.h"

#include "base/error.h"
#include "config/lines.h"
#include "http/path.h"

struct span host_of_authority(struct span authority)
{
    struct span host = span_trim(authority);
    const char *at = memrchr(host.from, '@', span_len(host));
    if (at != NULL)
        host.from = at + 1;
    const char *bracket = span_find(host, ']');
    host.to = span_find((struct span){bracket != host.to ? bracket : host.from, host.to}, ':');
    while (!span_is_empty(host) && host.to[-1] == '.')
        host.to--;
    return host;
}

/* ---- Reading --------------------------------------------------------------------------------- */

#define EXAMPLES "as in POST /login or api.example.com/v1/*"

static ration_status parse_method(char *text, struct pattern *pattern, ration_error *error)
{
    if (strcmp(text, "*") == 0)
        return RATION_OK;
    for (char *c = text; *c != '\0'; c++) {
        if (!is_letter(*c) && *c != '-' && *c != '_')
            return fail(error, RATION_INVALID,
                        "it has at most one method and one path; put a comma between patterns, "
                        "and write a space in a path as %%20");
        *c = ascii_upper(*c);
    }
    pattern->method = span_of(text);
    return RATION_OK;
}

static ration_status parse_host(char *text, const char *end, struct pattern *pattern,
                                ration_error *error)
{
    for (char *c = text; c < end; c++) {
        if (!is_letter(*c) && !is_digit(*c) && strchr("-_.*:[]", *c) == NULL)
            return fail(error, RATION_INVALID,
                        "\"%s\" is not a host's name in ASCII; start with / for any host, and use "
                        "* as the only wildcard",
                        SHOWN_BYTES(text, (size_t)(end - text)));
        *c = ascii_lower(*c);
    }
    struct span host = host_of_authority((struct span){text, end});
    if (!span_is(host, "*"))
        pattern->host = host;
    return RATION_OK;
}

static ration_status parse_path(const char *text, struct owned *owned, struct pattern *pattern,
                                ration_error *error)
{
    if (strchr(text, '?') != NULL)
        return fail(error, RATION_INVALID,
                    "the query is never matched, and * is the only wildcard; remove the ?");
    if (strpbrk(text, "{}<>|^") != NULL || strstr(text, "/:") != NULL ||
        text[strlen(text) - 1] == '$')
        return fail(error, RATION_INVALID,
                    "* is the only wildcard, as in /users/*/posts; to mean one of {}<>|^:$ "
                    "itself, percent-encode it");
    struct span written = span_of(text);
    char *room = owned_zeroes(owned, PATH_ROOM(span_len(written)), 1);
    if (room == NULL)
        return fail_no_memory(error);
    pattern->path = path_read(written, KEEPS_DOT_SEGMENTS, room);
    if ((path_questions(written) & (KEEPS_PARAMETERS | KEEPS_FRAGMENT | PARTS_AT_BACKSLASH)) != 0 ||
        span_has(pattern->path, '%') || strstr(room, "/./") != NULL || strstr(room, "/../") != NULL)
        return fail(error, RATION_INVALID,
                    "paths are compared in their plain form; write it without ; # \\ %%25 "
                    "or dot segments, and put a comma between patterns");
    pattern->path.to--;
    return RATION_OK;
}

static ration_status parse(char *text, struct owned *owned, struct pattern *pattern,
                           ration_error *error)
{
    *pattern = (struct pattern){span_of(""), span_of(""), span_of("/*")};
    char *place = cut_last_word(text);
    if (place != NULL)
        TRY(parse_method(trim(text), pattern, error));
    else
        place = text;
    if (strcmp(place, "*") == 0)
        return RATION_OK;
    char *slash = strchr(place, '/');
    if (slash != NULL && slash[1] == '/' &&
        (span_is((struct span){place, slash}, "http:") ||
         span_is((struct span){place, slash}, "https:"))) {
        place = slash + 2;
        slash = strchr(place, '/');
    }
    if (slash == NULL)
        return fail(error, RATION_INVALID,
                    "it has no path; write [METHOD] [HOST]/PATH, " EXAMPLES ", with /* for any");
    TRY(parse_host(place, slash, pattern, error));
    return parse_path(slash, owned, pattern, error);
}

ration_status pattern_parse(char *text, struct owned *owned, struct pattern *pattern,
                            ration_error *error)
{
    const char *shown = SHOWN(text);
    ration_status status = parse(text, owned, pattern, error);
    if (status != RATION_OK)
        error_prepend(error, "pattern \"%s\": ", shown);
    return status;
}

void pattern_write(struct page *page, const struct pattern *pattern)
{
    page_put_span(page, pattern->method);
    page_put(page, span_is_empty(pattern->method) ? "" : " ");
    page_put_span(page, pattern->host);
    page_put_encoded(page, span_is_empty(pattern->path) ? span_of("/") : pattern->path,
                     "\"',#?{}<>|^:$");
}

/* ---- Comparing ------------------------------------------------------------------------------- */

/* Each piece between stars goes at the first place where it fits, so nothing is tried twice. */
static bool glob_fits(struct span glob, struct span text)
{
    size_t start_len = (size_t)(span_find(glob, '*') - glob.from);
    if (span_len(text) < start_len || memcmp(text.from, glob.from, start_len) != 0)
        return false;
    glob.from += start_len;
    text.from += start_len;
    if (span_is_empty(glob))
        return span_is_empty(text);
    for (; glob.to[-1] != '*'; glob.to--, text.to--)
        if (span_is_empty(text) || text.to[-1] != glob.to[-1])
            return false;
    for (glob.from++; !span_is_empty(glob);) {
        struct span piece = span_cut(&glob, '*');
        const char *found = memmem(text.from, span_len(text), piece.from, span_len(piece));
        if (found == NULL)
            return false;
        text.from = found + span_len(piece);
    }
    return true;
}

/* With its trailing slash or without. */
static bool path_fits(struct span glob, struct span path)
{
    return glob_fits(glob, path) || glob_fits(glob, (struct span){path.from, path.to - 1});
}

static bool method_fits(const struct pattern *pattern, const struct route *route)
{
    return span_is_empty(pattern->method) || spans_are_alike(pattern->method, route->method);
}

bool pattern_may_fit(const struct pattern *pattern, const struct route *route)
{
    return (method_fits(pattern, route) || span_is_empty(route->method) ||
            (span_is(route->method, "HEAD") && span_is(pattern->method, "GET"))) &&
           (span_is_empty(pattern->host) || span_is_empty(route->host) ||
            glob_fits(pattern->host, route->host)) &&
           path_fits(pattern->path, route->path);
}

bool pattern_surely_fits(const struct pattern *pattern, const struct route *route)
{
    return method_fits(pattern, route) &&
           (span_is_empty(pattern->host) ||
            (!span_is_empty(route->host) && glob_fits(pattern->host, route->host))) &&
           path_fits(pattern->path, route->path);
}
