#include "base/url.h"

#include "base/error.h"
#include "base/scan.h"

#include <stdio.h>
#include <uriparser/Uri.h>

/* Appends to url->text, which has room for every part of a URL that is not too long. */
struct builder {
    struct url *url;
    size_t used;
};

static char *keep(struct builder *builder, const char *from, const char *to)
{
    char *part = builder->url->text + builder->used;
    size_t len = (size_t)(to - from);
    memcpy(part, from, len);
    part[len] = '\0';
    builder->used += len + 1;
    return part;
}

static char *keep_decoded(struct builder *builder, const char *from, const char *to)
{
    char *part = keep(builder, from, to);
    uriUnescapeInPlaceExA(part, URI_FALSE, URI_BR_DONT_TOUCH);
    return part;
}

static const char *keep_range(struct builder *builder, UriTextRangeA range)
{
    return range.first != NULL && range.first != range.afterLast
               ? keep_decoded(builder, range.first, range.afterLast)
               : NULL;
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
static ration_status keep_options(struct builder *builder, const char *query, ration_error *error)
{
    while (*query != '\0') {
        const char *end = strchrnul(++query, '&');
        const char *equals = memchr(query, '=', (size_t)(end - query));
        if (end == query)
            continue;
        if (equals == NULL)
            return fail(error, RATION_INVALID, "each option is NAME=VALUE; write a & as %%26");
        const char *name = keep_decoded(builder, query, equals);
        TRY(add_option(builder->url, name, keep_decoded(builder, equals + 1, end), error));
        query = end;
    }
    return RATION_OK;
}

/* `from` is at the comma after the first host, or at `to`. */
static ration_status keep_further_hosts(struct builder *builder, const char *from, const char *to,
                                        ration_error *error)
{
    while (from < to) {
        const char *host = from + 1;
        from = host + strcspn(host, ",/?");
        TRY(add_option(builder->url, "node", keep_decoded(builder, host, from), error));
    }
    return RATION_OK;
}

/* `from` is at "//", and `to` after the last host and port. */
static ration_status keep_authority(struct builder *builder, const char *from, const char *to,
                                    ration_error *error)
{
    struct url *url = builder->url;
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
        url->password = keep_range(builder, (UriTextRangeA){colon + 1, user.afterLast});
        user.afterLast = colon;
    }
    url->user = keep_range(builder, user);
    url->host = keep_range(builder, parts.hostText);
    url->port = keep_range(builder, parts.portText);
    uriFreeUriMembersA(&parts);
    return keep_further_hosts(builder, first_end, to, error);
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
    struct builder builder = {.url = url};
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
        url->path = keep(&builder, text, query);
        return keep_options(&builder, query, error);
    }

    char *scheme = keep(&builder, text, text + len);
    for (size_t i = 0; i < len; i++)
        scheme[i] = ascii_lower(scheme[i]);
    url->scheme = scheme;
    const char *path = text + len + 1;
    if (strncmp(path, "//", 2) == 0) {
        const char *authority = path;
        path += 2 + strcspn(path + 2, "/?");
        TRY(keep_authority(&builder, authority, path, error));
    }
    url->path = keep_decoded(&builder, path, query);
    return keep_options(&builder, query, error);
}
