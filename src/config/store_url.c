#include "config/store_url.h"

#include "config/files.h"
#include "store/open.h"

/* Encodes only what could be misread, so that the URL still looks like the one in the file. */
#define MARKS "%@\"'$"
#define AUTHORITY_MARKS MARKS ":/?#[]<>\\^`{|}"

static void put_authority(struct page *page, const struct url *url, bool masked)
{
    page_put(page, "//");
    /* A name alone is often a password whose colon was forgotten. */
    bool hides_user = masked && url->user != NULL && url->password == NULL;
    page_put_encoded(page, span_of(hides_user ? MASK : url->user), AUTHORITY_MARKS);
    if (url->password != NULL) {
        page_put(page, ":");
        page_put_encoded(page, span_of(masked ? MASK : url->password), AUTHORITY_MARKS);
    }
    if (url->user != NULL || url->password != NULL)
        page_put(page, "@");
    struct span host = span_of(url->host);
    if (span_has(host, ':') && address_read(host.from, span_len(host), &(ration_address){0}))
        page_printf(page, "[%s]", host.from);
    else
        page_put_encoded(page, host, AUTHORITY_MARKS);
    if (url->port != NULL)
        page_printf(page, ":%s", url->port);
}

static ration_status write_url(const struct url *url, bool masked, struct owned *owned,
                               const char **text, ration_error *error)
{
    struct page page = PAGE_OF_SIZE(URL_MAX_LEN + (URL_MAX_OPTIONS + 1) * sizeof MASK);
    page_printf(&page, "%s:", url->scheme);
    if (!(url->traits & SCHEME_LOCAL) || url->host != NULL || url->port != NULL ||
        url->user != NULL || url->password != NULL || strncmp(url->path, "//", 2) == 0)
        put_authority(&page, url, masked);
    page_put_encoded(&page, span_of(url->path), MARKS "?");
    for (size_t i = 0; i < url->option_count; i++) {
        const struct url_option *option = &url->options[i];
        bool is_hidden = masked && strcasestr(option->name, "pass") != NULL;
        page_put(&page, i == 0 ? "?" : "&");
        page_put_encoded(&page, span_of(option->name), MARKS "&=");
        page_put(&page, "=");
        page_put_encoded(&page, span_of(is_hidden ? MASK : option->value), MARKS "&");
    }
    if (!masked && page.len > URL_MAX_LEN)
        return fail(error, RATION_INVALID, "it is longer than %d bytes", URL_MAX_LEN);
    *text = owned_copy(owned, span_of(page_end(&page)));
    return *text != NULL ? RATION_OK : fail_no_memory(error);
}

static ration_status anchor(const char **path, ration_config *config, ration_error *error)
{
    if (**path == '\0')
        return RATION_OK;
    if (strchr("/~$", **path) == NULL && strpbrk(*path, ":@") != NULL)
        return fail(error, RATION_INVALID,
                    "it reads as a file's name; put redis:// before a server, or give the "
                    "file's absolute path");
    return path_anchor(config, path, error);
}

/* Takes the URL apart, and anchors its path. */
static ration_status parse(const char *text, ration_config *config, struct url *url,
                           ration_error *error)
{
    TRY(store_url_parse(text, url, error));
    if (url->traits & SCHEME_FILE_PATH)
        TRY(anchor(&url->path, config, error));
    else if (*url->path != '/' && *url->path != '\0')
        return fail(error, RATION_INVALID, "write memory: with nothing after it, or redis://HOST");
    return url_choice(url, "on_failure", failure_policy_words, &(int){0}, error);
}

static ration_status anchor_fallback(const char **text, ration_config *config, ration_error *error)
{
    struct url fallback;
    ration_status status = parse(*text, config, &fallback, error);
    if (status == RATION_OK)
        status = fallback.traits & SCHEME_LOCAL
                     ? write_url(&fallback, false, &config->owned, text, error)
                     : fail(error, RATION_INVALID, "it must be memory: or file:PATH");
    return fail_within(error, status, "fallback: ");
}

ration_status store_url_read(const char *text, ration_config *config, ration_error *error)
{
    struct url url;
    TRY(parse(text, config, &url, error));
    for (size_t i = 0; i < url.option_count; i++) {
        struct url_option *option = &url.options[i];
        if (is_one_of(option->name, "tls_ca tls_cert tls_key"))
            TRY(anchor(&option->value, config, error));
        else if (strcmp(option->name, "fallback") == 0)
            TRY(anchor_fallback(&option->value, config, error));
    }
    TRY(write_url(&url, false, &config->owned, &config->store_url, error));
    return write_url(&url, true, &config->owned, &config->masked_store_url, error);
}
