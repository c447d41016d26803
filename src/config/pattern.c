#include "config/pattern.h"

#include "base/error.h"
#include "config/lines.h"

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

struct span path_plain(struct span path, char *out)
{
    size_t len = span_len(span_lower(span_decode(path, '+', out), out));
    memmove(out + 1, out, len);
    char *end = out;
    *end++ = '/';
    for (const char *c = out + 1; c <= out + len; c++)
        if (*c != '/' || end[-1] != '/')
            *end++ = *c;
    return (struct span){out, end - (end > out + 1 && end[-1] == '/')};
}

/* ---- Reading --------------------------------------------------------------------------------- */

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
    pattern->looks_like_a_regex = *text == '.';
    if (!span_is(host, "*"))
        pattern->host = host;
    return RATION_OK;
}

/* Whoever writes /api/.* means all under /api. But /.* may well mean /.env and /.git. */
static void read_dot_stars(char *path, struct pattern *pattern)
{
    for (char *dot = path; (dot = strstr(dot, "/.")) != NULL;) {
        bool follows_name = dot > path && dot[-1] != '*';
        dot++;
        if ((dot[1] != '*' && dot[1] != '+') || (dot[2] != '/' && dot[2] != '\0'))
            continue;
        pattern->looks_like_a_regex |= !follows_name;
        if (follows_name) {
            *dot = '*';
            memmove(dot + 1, dot + 2, strlen(dot + 2) + 1);
        }
    }
    pattern->looks_like_a_regex |= strstr(path, "]+") != NULL || strstr(path, "]*") != NULL ||
                                   strstr(path, "(.") != NULL || strstr(path, ".+") != NULL;
}

static ration_status parse_path(char *text, struct owned *owned, struct pattern *pattern,
                                ration_error *error)
{
    if (strpbrk(text, "{}<>|^") != NULL || strstr(text, "/:") != NULL ||
        text[strlen(text) - 1] == '$')
        return fail(error, RATION_INVALID,
                    "* is the only wildcard, as in /users/*/posts; to mean one of {}<>|^:$ "
                    "itself, percent-encode it");
    read_dot_stars(text, pattern);
    char *room = owned_zeroes(owned, strlen(text) + 3, 1);
    if (room == NULL)
        return fail_no_memory(error);
    struct span path = path_plain(span_of(text), room);
    size_t len = span_len(path) - span_is(path, "/");
    room[len] = '/';
    room[len + 1] = '\0';
    pattern->path = span_at(room, len);
    if (strchr(text, '#') != NULL || strpbrk(room, ";\\%") != NULL || strstr(room, "/./") != NULL ||
        strstr(room, "/../") != NULL)
        return fail(error, RATION_INVALID,
                    "paths are compared in their plain form; write it without ; # \\ %%25 "
                    "or dot segments, and put a comma between patterns");
    return RATION_OK;
}

static ration_status parse_query(char *text, struct owned *owned, struct pattern *pattern,
                                 ration_error *error)
{
    pattern->parameters = owned_zeroes(owned, strlen(text) / 2 + 1, sizeof *pattern->parameters);
    if (pattern->parameters == NULL)
        return fail_no_memory(error);
    while (text != NULL) {
        char *value = strsep(&text, "&");
        char *name = strsep(&value, "=");
        const char *star = strchr(name, '*');
        if (*name == '\0' || strpbrk(name, "/?") != NULL || (star != NULL && star[1] != '\0'))
            return fail(error, RATION_INVALID,
                        "? starts the query, whose parameters have names, as in /search?q=* or "
                        "/?action=login&debug; * is the only wildcard");
        struct span glob = value != NULL
                               ? span_lower(span_decode(span_of(value), ' ', value), value)
                               : span_of("*");
        pattern->parameters[pattern->parameter_count++] =
            (struct named_glob){span_decode(span_of(name), ' ', name), glob};
    }
    return RATION_OK;
}

static ration_status parse(char *text, struct owned *owned, struct pattern *pattern,
                           ration_error *error)
{
    *pattern = (struct pattern){.method = span_of(""), .host = span_of(""), .path = span_of("/*")};
    char *place = cut_last_word(text);
    if (place != NULL)
        TRY(parse_method(trim(text), pattern, error));
    else
        place = text;
    char *query = place;
    strsep(&query, "?");
    if (query != NULL)
        TRY(parse_query(query, owned, pattern, error));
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
                    "it has no path; write [METHOD] [HOST]/PATH, as in POST /login or "
                    "api.example.com/v1/*, with /* for any");
    TRY(parse_host(place, slash, pattern, error));
    return parse_path(slash, owned, pattern, error);
}

ration_status pattern_parse(char *text, struct owned *owned, struct pattern *pattern,
                            ration_error *error)
{
    const char *shown = SHOWN(text);
    ration_status status = parse(text, owned, pattern, error);
    pattern->plain_len = (size_t)(span_find(pattern->path, '*') - pattern->path.from);
    return fail_within(error, status, "pattern \"%s\": ", shown);
}

ration_status header_pattern_parse(char *text, const struct named_glob *before,
                                   struct named_glob *header, ration_error *error)
{
    char *value = strchr(text, ':');
    if (value != NULL && span_is_name(span_trim((struct span){text, value}))) {
        *value++ = '\0';
        header->name = span_of(trim(text));
    } else if (before != NULL && strchr(text, '*') != NULL) {
        header->name = before->name;
        value = text;
    } else {
        return fail(error, RATION_INVALID, "\"%s\" is not NAME: VALUE, as in User-Agent: *bot*",
                    SHOWN(text));
    }
    value = unquote(trim(value));
    header->value = span_lower(span_of(value), value);
    for (const char *c = value; *c != '\0'; c++)
        if (*c < ' ' || *c > '~' || is_quote(*c))
            return fail(error, RATION_INVALID,
                        "\"%s\": write * for a comma, a quote, or anything but visible ASCII",
                        SHOWN(value));
    if (*value == '^' || *value == '~' || strchr(value, '|') != NULL)
        return fail(error, RATION_INVALID,
                    "* is the only wildcard; write alternatives as in User-Agent: *bot*, "
                    "User-Agent: *spider*");
    /* The dots of .*bot.* are a regular expression's. */
    if (strncmp(value, ".*", 2) == 0)
        return fail(error, RATION_INVALID, "* is the only wildcard; write *bot* for .*bot.*");
    return RATION_OK;
}

/* ---- Writing --------------------------------------------------------------------------------- */

#define ENCODED_MARKS "\"',#?{}<>|^:$"

void pattern_write(struct page *page, const struct pattern *pattern)
{
    page_put_span(page, pattern->method);
    page_put(page, span_is_empty(pattern->method) ? "" : " ");
    page_put_span(page, pattern->host);
    struct span rest = pattern->path;
    span_skip(&rest, "/");
    do {
        struct span name = span_cut(&rest, '/');
        bool is_dot_star = span_is(name, ".*") || span_is(name, ".+");
        page_put(page, is_dot_star ? "/%2E" : "/");
        page_put_encoded(page, (struct span){name.from + is_dot_star, name.to}, ENCODED_MARKS);
    } while (!span_is_empty(rest));
    for (size_t i = 0; i < pattern->parameter_count; i++) {
        page_put(page, i == 0 ? "?" : "&");
        page_put_encoded(page, pattern->parameters[i].name, ENCODED_MARKS "%&+=;/");
        page_put(page, "=");
        page_put_encoded(page, pattern->parameters[i].value, ENCODED_MARKS "%&+=;");
    }
}
