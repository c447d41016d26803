#include "config/store_url.h"

#include "base/error.h"
#include "base/scan.h"
#include "config/config.h"
#include "store/url_options.h"

#include <stdio.h>
#include <stdlib.h>

/* The longer before the shorter that it starts with. */
static const char schemes[] = "memory file redis+unix redis+sentinel rediss+sentinel redis+cluster "
                              "rediss+cluster rediss redis";

/* A URL whose parts can be replaced by strings that it owns. */
struct draft {
    struct url url;
    char *path;
    char *values[URL_MAX_OPTIONS];
};

/* Encodes only what could be misread, so that the URL still looks like the one in the file. */
static void write_part(FILE *out, const char *text, const char *marks)
{
    for (const uint8_t *c = (const uint8_t *)text; *c != '\0'; c++) {
        if (*c <= ' ' || *c > '~' || strchr("%@\"'$", *c) != NULL || strchr(marks, *c) != NULL)
            fprintf(out, "%%%02X", *c);
        else
            fputc(*c, out);
    }
}

static void write_authority(FILE *out, const struct url *url, bool masked)
{
    static const char marks[] = ":/?#[]<>\\^`{|}";
    fputs("//", out);
    /* A name alone is often a password whose colon was forgotten. */
    if (url->user != NULL)
        write_part(out, masked && url->password == NULL ? MASK : url->user, marks);
    if (url->password != NULL) {
        fputc(':', out);
        write_part(out, masked ? MASK : url->password, marks);
    }
    if (url->user != NULL || url->password != NULL)
        fputc('@', out);
    ration_address address;
    if (url->host != NULL && strchr(url->host, ':') != NULL &&
        address_read(url->host, strlen(url->host), &address))
        fprintf(out, "[%s]", url->host);
    else if (url->host != NULL)
        write_part(out, url->host, marks);
    if (url->port != NULL)
        fprintf(out, ":%s", url->port);
}

static ration_status write_url(const struct url *url, bool masked, char **text, ration_error *error)
{
    size_t len;
    FILE *out = open_memstream(text, &len);
    if (out == NULL)
        return fail_no_memory(error);
    fprintf(out, "%s:", url->scheme);
    if (!is_one_of(url->scheme, "memory file") || url->host != NULL || url->port != NULL ||
        url->user != NULL || url->password != NULL || strncmp(url->path, "//", 2) == 0)
        write_authority(out, url, masked);
    write_part(out, url->path, "?");
    for (size_t i = 0; i < url->option_count; i++) {
        const struct url_option *option = &url->options[i];
        fputc(i == 0 ? '?' : '&', out);
        write_part(out, option->name, "&=");
        fputc('=', out);
        write_part(out, masked && strcasestr(option->name, "pass") ? MASK : option->value, "&");
    }
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed)
        return fail_no_memory(error);
    if (!masked && len > URL_MAX_LEN)
        return fail(error, RATION_INVALID, "it is longer than %d bytes", URL_MAX_LEN);
    return RATION_OK;
}

/* Makes `*path` absolute. `*owned` gets the new string, if one is needed. */
static ration_status anchor(const char **path, const char *directory, char **owned,
                            ration_error *error)
{
    if (**path == '/' || **path == '\0')
        return RATION_OK;
    if (**path == '~' || **path == '$')
        return fail(error, RATION_INVALID, "%c is not expanded; write the value itself", **path);
    if (strpbrk(*path, ":@") != NULL)
        return fail(error, RATION_INVALID,
                    "it reads as a file's name; put redis:// before a server, or give the "
                    "file's absolute path");
    if (directory == NULL)
        return fail(error, RATION_INVALID,
                    "a relative path starts at the policy file's directory, and this one has "
                    "none; write an absolute path");
    char *joined;
    if (asprintf(&joined, "%s/%s", strcmp(directory, "/") != 0 ? directory : "", *path) < 0)
        return fail_no_memory(error);
    *path = *owned = joined;
    return RATION_OK;
}

/* `*draft` is for draft_free(), after a failure too. */
static ration_status draft_start(const char *text, const char *directory, struct draft **draft,
                                 ration_error *error)
{
    *draft = calloc(1, sizeof **draft);
    if (*draft == NULL)
        return fail_no_memory(error);
    struct url *url = &(*draft)->url;
    TRY(url_parse(text, url, error));
    if (!is_one_of(url->scheme, schemes))
        return fail(error, RATION_INVALID,
                    "there is no store \"%s:\"; use memory:, file:PATH or redis://HOST",
                    SHOWN(url->scheme));
    if (is_one_of(url->scheme, "file redis+unix"))
        TRY(anchor(&url->path, directory, &(*draft)->path, error));
    else if (*url->path != '/' && *url->path != '\0')
        return fail(error, RATION_INVALID, "write memory: with nothing after it, or redis://HOST");
    int unused;
    return url_choice(url, "on_failure", on_failure_words, &unused, error);
}

static void draft_free(struct draft *draft)
{
    if (draft == NULL)
        return;
    for (size_t i = 0; i < URL_MAX_OPTIONS; i++)
        free(draft->values[i]);
    free(draft->path);
    free(draft);
}

static ration_status anchor_fallback(const char **text, const char *directory, char **owned,
                                     ration_error *error)
{
    struct draft *fallback;
    ration_status status = draft_start(*text, directory, &fallback, error);
    if (status == RATION_OK && !is_one_of(fallback->url.scheme, "memory file"))
        status = fail(error, RATION_INVALID, "it must be memory: or file:PATH");
    if (status == RATION_OK)
        status = write_url(&fallback->url, false, owned, error);
    draft_free(fallback);
    if (status == RATION_OK)
        *text = *owned;
    else
        error_prepend(error, "fallback: ");
    return status;
}

static ration_status anchor_options(struct draft *draft, const char *directory, ration_error *error)
{
    for (size_t i = 0; i < draft->url.option_count; i++) {
        struct url_option *option = &draft->url.options[i];
        if (strcmp(option->name, "fallback") == 0)
            TRY(anchor_fallback(&option->value, directory, &draft->values[i], error));
        else if (is_one_of(option->name, "tls_ca tls_cert tls_key"))
            TRY(anchor(&option->value, directory, &draft->values[i], error));
    }
    return RATION_OK;
}

ration_status store_url_read(const char *text, const char *directory, char **resolved,
                             char **masked, ration_error *error)
{
    struct draft *draft;
    ration_status status = draft_start(text, directory, &draft, error);
    if (status == RATION_OK)
        status = anchor_options(draft, directory, error);
    if (status == RATION_OK)
        status = write_url(&draft->url, false, resolved, error);
    if (status == RATION_OK)
        status = write_url(&draft->url, true, masked, error);
    draft_free(draft);
    return status;
}
