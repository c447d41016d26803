#include "fixture.h"

#include "http/http.h"

ration_config *config;
ration_match *match;

int forget_config(void **state)
{
    (void)state;
    ration_match_free(match);
    match = NULL;
    ration_config_free(config);
    config = NULL;
    return 0;
}

ration_status try_parse(const char *text)
{
    forget_config(NULL);
    return ration_config_parse(text, strlen(text), "shop.ini", &config, &test_error);
}

ration_status try_load(const char *path)
{
    forget_config(NULL);
    return ration_config_load(path, &config, &test_error);
}

const char *understood(const char *text)
{
    static char page[4096];
    assert_ok(try_parse(text));
    assert_true(ration_config_format(config, page, sizeof page) < sizeof page);
    return page;
}

const ration_policy *policy_named(const char *name)
{
    const ration_policy *policy;
    assert_ok(ration_config_policy(config, name, &policy, &test_error));
    return policy;
}

const char *write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

char *repeated(const char *start, const char *piece, size_t count, const char *end)
{
    char *text;
    size_t len;
    FILE *out = open_memstream(&text, &len);
    fputs(start, out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, piece, i);
    fputs(end, out);
    assert_int_equal(fclose(out), 0);
    return text;
}

size_t split_headers(const char *lines, ration_header *headers, size_t most)
{
    size_t count = 0;
    while (lines != NULL && *lines != '\0') {
        size_t name_len = strcspn(lines, ":");
        size_t len = strcspn(lines, "\n");
        assert_true(name_len < len && count < most);
        headers[count++] =
            (ration_header){lines, name_len, lines + name_len + 1, len - name_len - 1};
        lines += len + (lines[len] == '\n');
    }
    return count;
}

static ration_http_request request;

static const char *variable(void *context, const char *name, size_t *len)
{
    (void)context;
    for (size_t i = 0; i < request.header_count; i++) {
        const ration_header *header = &request.headers[i];
        *len = header->value_len - 1;
        if (span_is(span_at(header->name, header->name_len), name))
            return header->value + 1;
    }
    return NULL;
}

ration_status try_match(struct sent sent)
{
    static ration_header headers[1000];
    request =
        (ration_http_request){.method = sent.method,
                              .host = sent.host,
                              .target = sent.target,
                              .headers = headers,
                              .header_count = split_headers(sent.headers, headers, COUNT(headers)),
                              .flags = sent.forwarded ? RATION_FORWARDED : 0,
                              .key = sent.key,
                              .key_len = span_len(span_of(sent.key)),
                              .tier = sent.tier,
                              .mount = sent.mount,
                              .variable = sent.has_variables ? variable : NULL};
    const char *peer = sent.peer != NULL ? sent.peer : "192.0.2.7";
    assert_ok(ration_address_parse(peer, strlen(peer), &request.peer, &test_error));
    ration_match_free(match);
    return ration_config_match(config, sent.policy != NULL ? policy_named(sent.policy) : NULL,
                               &request, &match, &test_error);
}

static char listing[16384];

static FILE *begin_listing(struct sent sent)
{
    assert_ok(try_match(sent));
    listing[0] = '\0';
    return fmemopen(listing, sizeof listing, "w");
}

const char *policies_for(struct sent sent)
{
    FILE *out = begin_listing(sent);
    for (size_t i = 0; i < match->count; i++) {
        const ration_policy *policy = match->requests[i].policy;
        fprintf(out, "%s%s", i > 0 ? " " : "", ration_policy_describe(policy)->name);
        if (ration_policy_describe(policy)->tier != NULL)
            fprintf(out, "(%s)", ration_policy_describe(policy)->tier);
    }
    assert_int_equal(fclose(out), 0);
    return listing;
}

const char *stored_keys_for(struct sent sent)
{
    FILE *out = begin_listing(sent);
    for (size_t i = 0; i < match->count; i++)
        fprintf(out, "%s%.*s", i > 0 ? " | " : "", (int)match->requests[i].key_len,
                (const char *)match->requests[i].key);
    assert_int_equal(fclose(out), 0);
    return listing;
}

/* An operator who gives either form of a key reaches the request's count. */
static void assert_forms_agree(const struct matched_key *key)
{
    char stored[RATION_MAX_KEY_LEN];
    assert_int_equal(key_as_stored(key->policy, key->key, key->key_len, stored), 0);
    if (key->former_key == NULL || memcmp(key->former_key, "digest:", 7) == 0)
        return;
    assert_int_equal(key_as_stored(key->policy, key->former_key, key->former_key_len, stored),
                     key->key_len);
    assert_memory_equal(stored, key->key, key->key_len);
}

const char *keys_for(struct sent sent)
{
    FILE *out = begin_listing(sent);
    struct matched matched;
    assert_ok(http_match(config, sent.policy != NULL ? policy_named(sent.policy) : NULL, &request,
                         &matched, &test_error));
    for (const struct matched_key *key = matched.keys; key < matched.keys + matched.count; key++) {
        assert_forms_agree(key);
        bool has_former = key->former_key != NULL;
        fprintf(out, "%s%.*s", key > matched.keys ? " | " : "",
                (int)(has_former ? key->former_key_len : key->key_len),
                has_former ? key->former_key : key->key);
    }
    matched_free(&matched);
    assert_int_equal(fclose(out), 0);
    return listing;
}
