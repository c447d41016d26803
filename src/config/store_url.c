#include "config/store_url.h"

#include "base/error.h"
#include "base/scan.h"
#include "store/open.h"
#include "store/schemes.h"
#include "store/url_options.h"

#include <stdio.h>
#include <stdlib.h>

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

static ration_status write_url(const struct url *url, bool masked, struct owned *owned, char **text,
                               ration_error *error)
{
    size_t len;
    FILE *out = open_memstream(text, &len);
    if (out == NULL)
        return fail_no_memory(error);
    fprintf(out, "%s:", url->scheme);
    if (!scheme_is_local(url->scheme) || url->host != NULL || url->port != NULL ||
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
    failed |= fclose(out) != 0;
    if (owned_adopt(owned, *text) == NULL || failed)
        return fail_no_memory(error);
    if (!masked && len > URL_MAX_LEN)
        return fail(error, RATION_INVALID, "it is longer than %d bytes", URL_MAX_LEN);
    return RATION_OK;
}

static ration_status anchor(const char **path, ration_config *config, ration_error *error)
{
    if (**path == '\0')
        return RATION_OK;
    if (strchr("/~$", **path) == NULL && strpbrk(*path, ":@") != NULL)
        return fail(error, RATION_INVALID,
                    "it reads as a file's name; put redis:// before a server, or give the "
                    "file's absolute path");
    return path_anchor(path, config->directory, &config->owned, error);
}

/* Takes the URL apart, and anchors its path. */
static ration_status parse(const char *text, ration_config *config, struct url **parsed,
                           ration_error *error)
{
    struct url *url = *parsed = owned_zeroes(&config->owned, 1, sizeof *url);
    if (url == NULL)
        return fail_no_memory(error);
    TRY(url_parse(text, url, error));
    TRY(scheme_check(url->scheme, error));
    if (scheme_has_file_path(url->scheme))
        TRY(anchor(&url->path, config, error));
    else if (*url->path != '/' && *url->path != '\0')
        return fail(error, RATION_INVALID, "write memory: with nothing after it, or redis://HOST");
    int unused;
    return url_choice(url, "on_failure", failure_policy_words, &unused, error);
}

static ration_status anchor_fallback(const char **text, ration_config *config, ration_error *error)
{
    struct url *fallback;
    TRY(parse(*text, config, &fallback, error));
    if (!scheme_is_local(fallback->scheme))
        return fail(error, RATION_INVALID, "it must be memory: or file:PATH");
    char *anchored;
    TRY(write_url(fallback, false, &config->owned, &anchored, error));
    *text = anchored;
    return RATION_OK;
}

static ration_status anchor_option(struct url_option *option, ration_config *config,
                                   ration_error *error)
{
    if (is_one_of(option->name, "tls_ca tls_cert tls_key"))
        return anchor(&option->value, config, error);
    if (strcmp(option->name, "fallback") != 0)
        return RATION_OK;
    ration_status status = anchor_fallback(&option->value, config, error);
    if (status != RATION_OK)
        error_prepend(error, "fallback: ");
    return status;
}

ration_status store_url_read(const char *text, ration_config *config, ration_error *error)
{
    struct url *url;
    TRY(parse(text, config, &url, error));
    for (size_t i = 0; i < url->option_count; i++)
        TRY(anchor_option(&url->options[i], config, error));
    TRY(write_url(url, false, &config->owned, &config->store_url, error));
    return write_url(url, true, &config->owned, &config->masked_store_url, error);
}
