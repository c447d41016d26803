#include "base/url.h"

#include "base/error.h"
#include "base/span.h"

#include <stdio.h>
#include <uriparser/Uri.h>

/* Decodes a part into url->text, which has room for all those of a URL that is not too long. */
static char *keep(struct url *url, const char *from, const char *to)
{
    char *part = url->text + url->text_len;
    size_t len = span_len(span_decode((struct span){from, to}, '+', part));
    part[len] = '\0';
    url->text_len += len + 1;
    return part;
}

static const char *keep_unless_empty(struct url *url, UriTextRangeA range)
{
    bool is_empty = range.first == NULL || range.first == range.afterLast;
    return is_empty ? NULL : keep(url, range.first, range.afterLast);
}

static ration_status add_option(struct url *url, const char *name, const char *value,
                                ration_error *error)
{
    if (url->option_count == URL_MAX_OPTIONS)
        return fail(error, RATION_INVALID, "it has over %d options and hosts", URL_MAX_OPTIONS);
    url->options[url->option_count++] = (struct url_option){.name = name, .value = value};
    return RATION_OK;
}

/* What follows the "?" is NAME=VALUE&... People leave braces and spaces unencoded there. */
static ration_status keep_options(struct url *url, const char *query, ration_error *error)
{
    while (*query != '\0') {
        const char *end = strchrnul(++query, '&');
        const char *equals = memchr(query, '=', (size_t)(end - query));
        if (end == query)
            continue;
        if (equals == NULL)
            return fail(error, RATION_INVALID, "each option is NAME=VALUE; write a & as %%26");
        const char *name = keep(url, query, equals);
        TRY(add_option(url, name, keep(url, equals + 1, end), error));
        query = end;
    }
    return RATION_OK;
}

/* `from` is at "//", and `to` after the last host and port. */
static ration_status keep_authority(struct url *url, const char *from, const char *to,
                                    ration_error *error)
{
    UriUriA parts;
    /* An "@" further on means that a "/" or "?" in the password has cut the authority short. */
    bool cut = strchr(to, '@') != NULL && strcmp(url->scheme, "file") != 0;
    const char *at = memrchr(from, '@', (size_t)(to - from));
    const char *host = at != NULL ? at : from + 2;
    const char *first_end = host + strcspn(host, ",/?");
    if (cut || uriParseSingleUriExA(&parts, from, first_end, NULL) != URI_SUCCESS)
        return fail(error, RATION_INVALID,
                    "it is not USER:PASSWORD@HOST:PORT; percent-encode marks in a password or an "
                    "option (@ is %%40, / is %%2F, ? is %%3F, # is %%23, %% is %%25, and likewise "
                    "^ < > | [ ] and spaces)");
    UriTextRangeA user = parts.userInfo;
    const char *colon =
        user.first != NULL ? memchr(user.first, ':', (size_t)(user.afterLast - user.first)) : NULL;
    if (colon != NULL) {
        url->password = keep_unless_empty(url, (UriTextRangeA){colon + 1, user.afterLast});
        user.afterLast = colon;
    }
    url->user = keep_unless_empty(url, user);
    url->host = keep_unless_empty(url, parts.hostText);
    url->port = keep_unless_empty(url, parts.portText);
    uriFreeUriMembersA(&parts);
    for (const char *comma = first_end, *end; comma < to; comma = end) {
        end = comma + 1 + strcspn(comma + 1, ",/?");
        TRY(add_option(url, "node", keep(url, comma + 1, end), error));
    }
    return RATION_OK;
}

static size_t scheme_len(const char *text)
{
    size_t len = 0;
    while (is_letter(text[len]) || (len > 0 && (is_digit(text[len]) || text[len] == '+')))
        len++;
    return text[len] == ':' ? len : 0;
}

ration_status url_parse(const char *text, struct url *url, ration_error *error)
{
    memset(url, 0, offsetof(struct url, text));
    if (strlen(text) > URL_MAX_LEN)
        return fail(error, RATION_INVALID, "it is longer than %d bytes", URL_MAX_LEN);
    if (*text != '\0' && (strchr(" \t\r\n", *text) || strchr(" \t\r\n", text[strlen(text) - 1])))
        return fail(error, RATION_INVALID,
                    "it starts or ends with a space or a line end; remove that");
    if (strstr(text, "%00") != NULL)
        return fail(error, RATION_INVALID, "it holds a NUL (%%00)");

    const char *query = strchrnul(text, '?');
    size_t len = scheme_len(text);
    if (len == 0) {
        /* Taken for a path, a mistyped URL would make a private store, and show its password. */
        if (*text != '/' && *text != '.' && text + strcspn(text, ":@") < query)
            return fail(error, RATION_INVALID,
                        "it is neither a URL nor a plain path; put redis:// before a server, or "
                        "file: before a path");
        url->scheme = "file";
        url->path = url->text; /* which is not decoded */
        url->text_len =
            1 + (size_t)snprintf(url->text, sizeof url->text, "%.*s", (int)(query - text), text);
        return keep_options(url, query, error);
    }

    char *scheme = keep(url, text, text + len);
    url->scheme = span_lower(span_of(scheme), scheme).from;
    const char *path = text + len + 1;
    if (strncmp(path, "//", 2) == 0) {
        const char *authority = path;
        path += 2 + strcspn(path + 2, "/?");
        TRY(keep_authority(url, authority, path, error));
    }
    url->path = keep(url, path, query);
    return keep_options(url, query, error);
}
