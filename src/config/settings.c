#include "config/settings.h"

#include "config/files.h"
#include "config/lines.h"
#include "config/store_url.h"
#include "os/random.h"
#include "store/open.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/un.h>

#define MAX_HOPS 16
#define MAX_WORKERS 1024
#define MAX_CONNECTIONS 1000000
#define MAX_TOKEN_LEN 4096
#define MAX_TOKEN_FILE_MIB 1
#define MAX_SOCKET_PATH_LEN (sizeof((struct sockaddr_un){0}).sun_path - 1)

/* ---- Choices --------------------------------------------------------------------------------- */

/* `words` ends in NULL, and `choices` lists them for the message. */
static ration_status read_choice(const char *text, const char *const *words, const char *choices,
                                 int *index, ration_error *error)
{
    *index = index_of_word(text, words);
    if (*index < 0)
        return fail(error, RATION_INVALID, "\"%s\" is not understood; write %s", SHOWN(text),
                    choices);
    return RATION_OK;
}

static ration_status read_flag(const struct value *value, ration_error *error)
{
    static const char *const words[] = {"false no off 0", "true yes on 1", NULL};
    int index;
    TRY(read_choice(value->text, words, "true or false", &index, error));
    *(bool *)value->field = index == 1;
    return RATION_OK;
}

static void write_flag(struct page *page, const struct value *value)
{
    page_put(page, *(bool *)value->field ? "true" : "false");
}

static ration_status read_on_failure(const struct value *value, ration_error *error)
{
    int index;
    TRY(read_choice(value->text, failure_policy_words, "error, accept, refuse or local", &index,
                    error));
    *(ration_on_failure *)value->field = (ration_on_failure)(RATION_ON_FAILURE_ERROR + index);
    return RATION_OK;
}

static void write_on_failure(struct page *page, const struct value *value)
{
    const ration_on_failure *on_failure = value->field;
    if (*on_failure != RATION_ON_FAILURE_UNSET)
        page_put(page, failure_policy_words[*on_failure - RATION_ON_FAILURE_ERROR]);
}

/* In the order of ration_headers. */
static const char *const styles[] = {"ietf-11", "ietf-12", "x-ratelimit", "none", NULL};

static ration_status read_style(const struct value *value, ration_error *error)
{
    int index;
    TRY(read_choice(value->text, styles, "ietf-11, ietf-12, x-ratelimit or none", &index, error));
    *(ration_headers *)value->field = (ration_headers)index;
    return RATION_OK;
}

static void write_style(struct page *page, const struct value *value)
{
    page_put(page, styles[*(ration_headers *)value->field]);
}

/* ---- Numbers and durations ------------------------------------------------------------------- */

static ration_status read_number(const char *text, int min, int max, int64_t *number,
                                 ration_error *error)
{
    if (!is_number_within(text, min, max, number))
        return fail(error, RATION_INVALID,
                    "\"%s\" is not a whole number from %d to %d, without separators", SHOWN(text),
                    min, max);
    return RATION_OK;
}

static ration_status read_prefix(const struct value *value, int width, ration_error *error)
{
    int64_t bits;
    TRY(read_number(value->text + (*value->text == '/'), 1, width, &bits, error));
    *(int *)value->field = (int)bits;
    return RATION_OK;
}

static ration_status read_ipv4_prefix(const struct value *value, ration_error *error)
{
    return read_prefix(value, 32, error);
}

static ration_status read_ipv6_prefix(const struct value *value, ration_error *error)
{
    return read_prefix(value, 128, error);
}

static void write_prefix(struct page *page, const struct value *value)
{
    page_put_number(page, *(int *)value->field);
}

static ration_status read_workers(const struct value *value, ration_error *error)
{
    const char *number = is_one_of(value->text, "auto") ? "0" : value->text;
    return read_number(number, 0, MAX_WORKERS, value->field, error);
}

static ration_status read_connections(const struct value *value, ration_error *error)
{
    return read_number(value->text, 1, MAX_CONNECTIONS, value->field, error);
}

static void write_number(struct page *page, const struct value *value)
{
    if (*(int64_t *)value->field == 0)
        page_put(page, "auto");
    else
        page_put_number(page, *(int64_t *)value->field);
}

static ration_status read_duration(const struct value *value, ration_error *error)
{
    return ration_duration_parse(value->text, value->field, error);
}

static ration_status read_timeout(const struct value *value, ration_error *error)
{
    const int64_t *timeout_us = value->field;
    TRY(read_duration(value, error));
    if (*timeout_us < RATION_MILLISECOND || *timeout_us > RATION_DAY)
        return fail(error, RATION_INVALID, "it must be 1ms to 1d");
    return RATION_OK;
}

static void write_duration(struct page *page, const struct value *value)
{
    page_put(page, ration_duration_format(*(int64_t *)value->field, (char[RATION_TEXT_SIZE]){0}));
}

static void write_memory(struct page *page, const struct value *value)
{
    if (value->policy->penalty.step_count > 0)
        write_duration(page, value);
}

/* ---- Text ------------------------------------------------------------------------------------ */

/* For text that could itself hold a ";" or "#", or that people expect a shell to fill in. */
static ration_status check_free_text(const struct value *value, ration_error *error)
{
    if (!value->quoted && *value->comment != '\0' && strchr(" \t;#", value->comment[1]) == NULL)
        return fail(error, RATION_INVALID,
                    "the %c could start a comment or belong to the value; put a space after it, "
                    "or the value in quotes",
                    *value->comment);
    if (!value->quoted && is_quote(*value->text))
        return fail(error, RATION_INVALID, "text follows the closing quote");
    if (strstr(value->text, "${") != NULL)
        return fail(error, RATION_INVALID, "${...} is not expanded; write the value itself");
    return RATION_OK;
}

static ration_status read_text(const struct value *value, ration_error *error)
{
    for (const char *c = value->text; *c != '\0'; c++)
        if ((uint8_t)*c < ' ' || *c == '\x7f')
            return fail(error, RATION_INVALID, "\"%s\" holds a control code", SHOWN(value->text));
    *(const char **)value->field = value->text;
    return RATION_OK;
}

static ration_status read_path(const struct value *value, ration_error *error)
{
    TRY(check_free_text(value, error));
    TRY(read_text(value, error));
    return path_anchor(value->config, value->field, error);
}

static ration_status read_log_format(const struct value *value, ration_error *error)
{
    if (!value->quoted && (*value->text == ';' || *value->text == '#'))
        return fail(error, RATION_INVALID, "put a value that starts with ; or # in quotes");
    return read_text(value, error);
}

/* In quotes if it could hold a comment. */
static void write_text(struct page *page, const struct value *value)
{
    const char *text = *(const char **)value->field;
    if (text == NULL)
        return;
    const char *quote = strchr(text, '"') == NULL ? "\"" : strchr(text, '\'') == NULL ? "'" : "";
    if (strpbrk(text, ";#") == NULL && !is_quote(*text))
        quote = "";
    page_printf(page, "%s%s%s", quote, text, quote);
}

/* ---- [store] and [policy NAME] --------------------------------------------------------------- */

static ration_status read_url(const struct value *value, ration_error *error)
{
    TRY(check_free_text(value, error));
    return store_url_read(value->text, value->config, error);
}

static void write_url(struct page *page, const struct value *value)
{
    page_put(page, value->config->masked_store_url);
}

static ration_status read_key(const struct value *value, ration_error *error)
{
    value->policy->sets_key = true;
    return key_recipe_parse(value->text, &value->config->owned, value->field, error);
}

static void write_key(struct page *page, const struct value *value)
{
    page_put(page, value->policy->sets_key ? value->policy->key->text : NULL);
}

static ration_status read_tier(const struct value *value, ration_error *error)
{
    value->tier->denies = is_one_of(value->text, "deny");
    if (is_one_of(value->text, "deny unlimited"))
        return RATION_OK;
    if (strpbrk(value->text, DECIMAL_DIGITS) == NULL)
        return fail(error, RATION_INVALID,
                    "\"%s\" is not understood; write limits such as 1000/min, unlimited or deny",
                    SHOWN(value->text));
    return read_rules(value, error);
}

/* ---- [server] -------------------------------------------------------------------------------- */

static bool is_host_and_port(const char *text)
{
    const char *colon = strrchr(text, ':');
    if (colon == NULL || !is_digit(colon[1]) ||
        !is_number_within(colon + 1, 0, UINT16_MAX, &(int64_t){0}))
        return false;
    struct span host = {text, colon};
    if (span_len(host) > 2 && *text == '[' && colon[-1] == ']')
        return address_read(text + 1, span_len(host) - 2, &(ration_address){0});
    return span_is_name(host);
}

static ration_status read_listen(const struct value *value, ration_error *error)
{
    if (is_host_and_port(value->text))
        return read_text(value, error);
    size_t lead = strlen(UNIX_PREFIX);
    if (strlen(value->text) <= lead || !span_is(span_at(value->text, lead), UNIX_PREFIX))
        return fail(error, RATION_INVALID,
                    "\"%s\" is not HOST:PORT; write 127.0.0.1:8429, [::1]:8429 or unix:PATH",
                    SHOWN(value->text));
    struct value socket = *value;
    socket.text += lead;
    TRY(read_path(&socket, error));
    const char *path = value->config->server.listen;
    if (strlen(path) > MAX_SOCKET_PATH_LEN)
        return fail(error, RATION_INVALID,
                    "the socket's path is %zu bytes long, and the most is %zu; put it under /run",
                    strlen(path), MAX_SOCKET_PATH_LEN);
    struct page listen = PAGE_OF_SIZE(sizeof UNIX_PREFIX + MAX_SOCKET_PATH_LEN);
    return value_keep(value, page_printf(&listen, UNIX_PREFIX "%s", path), error);
}

static ration_status set_token(ration_config *config, const char *token, ration_error *error)
{
    if (config->server.token != NULL)
        return fail(error, RATION_INVALID, "write either token or token_file, not both");
    size_t len = 0;
    while (token[len] > ' ' && token[len] <= '~')
        len++;
    if (token[len] != '\0' || len > MAX_TOKEN_LEN)
        return fail(error, RATION_INVALID,
                    "it must fit an HTTP header: up to %d ASCII characters, without spaces",
                    MAX_TOKEN_LEN);
    config->server.token = owned_copy(&config->owned, span_of(token));
    return config->server.token != NULL ? RATION_OK : fail_no_memory(error);
}

static ration_status read_token(const struct value *value, ration_error *error)
{
    TRY(check_free_text(value, error));
    return set_token(value->config, value->text, error);
}

static void write_token(struct page *page, const struct value *value)
{
    if (value->config->server.token != NULL && value->config->token_file == NULL)
        page_put(page, MASK);
}

/* Applications share the policy file with the server, and the token is often kept from them on
 * purpose. So a file that this user may not read is a fault only to ration_config_check(), and
 * meanwhile the token is one that nobody knows. */
static ration_status withhold_token(ration_config *config, ration_error *error)
{
    uint64_t words[2];
    TRY(random_draw(words, error));
    config->token_is_withheld = true;
    struct page token = PAGE_OF_SIZE(RATION_TEXT_SIZE);
    page_printf(&token, "%016" PRIx64 "%016" PRIx64, words[0], words[1]);
    return set_token(config, token.text, error);
}

static ration_status load_token(ration_config *config, ration_error *error)
{
    char *rest;
    ration_status status =
        file_read(config, "token's file", config->token_file, MAX_TOKEN_FILE_MIB, &rest, error);
    if (status != RATION_OK)
        return errno == EACCES ? withhold_token(config, error) : status;
    const char *token = NULL;
    for (char *line; (line = next_line(&rest)) != NULL;) {
        line = trim(line);
        if (*line != '\0' && token != NULL)
            return fail(error, RATION_INVALID, "it has several lines; leave the token alone in it");
        if (*line != '\0')
            token = line;
    }
    if (token == NULL)
        return fail(error, RATION_INVALID, "it is empty; put the token in it");
    return set_token(config, token, error);
}

static ration_status read_token_file(const struct value *value, ration_error *error)
{
    TRY(read_path(value, error));
    ration_status status = load_token(value->config, error);
    return fail_within(error, status, "%s: ", SHOWN(value->config->token_file));
}

static ration_status read_proxies(const struct value *value, ration_error *error)
{
    value->config->trusted = (struct networks){0};
    if (value->text[strspn(value->text, DECIMAL_DIGITS)] == '\0')
        return read_number(value->text, 0, MAX_HOPS, &value->config->trusted_hops, error);
    return read_networks(value, error);
}

static void write_proxies(struct page *page, const struct value *value)
{
    if (value->config->trusted_hops > 0)
        page_put_number(page, value->config->trusted_hops);
    else
        write_networks(page, value);
}

static ration_status read_address_header(const struct value *value, ration_error *error)
{
    struct span name = span_of(value->text);
    if (!span_is_name(name))
        return fail(error, RATION_INVALID,
                    "\"%s\" is not the name of a header, such as X-Forwarded-For, Forwarded or "
                    "CF-Connecting-IP",
                    SHOWN(value->text));
    value->config->address_form = span_is(name, "Forwarded")                   ? ADDRESS_RFC_7239
                                  : span_is(name, "CloudFront-Viewer-Address") ? ADDRESS_WITH_PORT
                                                                               : ADDRESS_PLAIN;
    return read_text(value, error);
}

/* ---- The table ------------------------------------------------------------------------------- */

const char *const section_names[SECTION_COUNT] = {"store", "policy", "server"};

#define STORE(field) SECTION_STORE, offsetof(ration_config, field)
#define POLICY(field) SECTION_POLICY, offsetof(ration_policy, field)
#define SERVER(field) SECTION_SERVER, offsetof(ration_config, field)
#define AS_THE_URL_SAYS "as the store's URL says, else error"

const struct setting setting_table[] = {
    {STORE(store_url), "url", NULL, read_url, write_url,
     "$RATION_STORE, else the user's default file"},
    {STORE(on_failure), "on_failure", NULL, read_on_failure, write_on_failure, AS_THE_URL_SAYS},

    {POLICY(rules), "limits", NULL, read_rules, write_rules, NULL},
    {POLICY(wait_us), "wait", NULL, read_duration, write_duration, NULL},
    {POLICY(shadow), "shadow", NULL, read_flag, write_flag, NULL},
    {POLICY(on_failure), "on_failure", NULL, read_on_failure, write_on_failure, AS_THE_URL_SAYS},
    {POLICY(penalty), "penalty", NULL, read_steps, write_steps, NULL},
    {POLICY(penalty.memory_us), "penalty_memory", "1d", read_duration, write_memory, NULL},
    {POLICY(match), "match", NULL, read_patterns, write_patterns, NULL},
    {POLICY(skip), "skip", NULL, read_patterns, write_patterns, NULL},
    {POLICY(match_header), "match_header", NULL, read_headers, write_headers, NULL},
    {POLICY(info.refund), "refund", NULL, read_statuses, write_text, NULL},
    {POLICY(info.count), "count", NULL, read_statuses, write_text, NULL},
    {POLICY(key), "key", "ip", read_key, write_key, "ip, unless middleware gives a key of its own"},
    {POLICY(exempt), "exempt", NULL, read_networks, write_networks, NULL},
    {POLICY(ipv4_prefix), "ipv4_prefix", NULL, read_ipv4_prefix, write_prefix, NULL},
    {POLICY(ipv6_prefix), "ipv6_prefix", NULL, read_ipv6_prefix, write_prefix, NULL},
    {POLICY(tiers), TIER_SETTING, NULL, read_tier, write_rules, NULL},
    {POLICY(tiers_path), "tiers", NULL, read_path, write_text, NULL},

    {SERVER(server.listen), "listen", "127.0.0.1:8429", read_listen, write_text, NULL},
    {SERVER(server.token), "token", NULL, read_token, write_token, "none"},
    {SERVER(token_file), "token_file", NULL, read_token_file, write_text, NULL},
    {SERVER(trusted), "trusted_proxies", "127.0.0.0/8, ::1", read_proxies, write_proxies, NULL},
    {SERVER(server.address_header), "address_header", "X-Forwarded-For", read_address_header,
     write_text, NULL},
    {SERVER(exempt), "exempt", NULL, read_networks, write_networks, NULL},
    {SERVER(ipv4_prefix), "ipv4_prefix", "32", read_ipv4_prefix, write_prefix, NULL},
    {SERVER(ipv6_prefix), "ipv6_prefix", "64", read_ipv6_prefix, write_prefix, NULL},
    {SERVER(server.access_log), "access_log", NULL, read_path, write_text, NULL},
    {SERVER(server.log_format), "log_format", NULL, read_log_format, write_text, NULL},
    {SERVER(server.workers), "workers", "auto", read_workers, write_number, NULL},
    {SERVER(server.max_connections), "max_connections", "10000", read_connections, write_number,
     NULL},
    {SERVER(server.idle_timeout_us), "idle_timeout", "75s", read_timeout, write_duration, NULL},
    {SERVER(server.headers), "headers", "ietf-11", read_style, write_style, NULL},
    {0},
};
_Static_assert(sizeof setting_table / sizeof *setting_table <= MAX_SETTINGS, "raise MAX_SETTINGS");

struct value value_of(const struct setting *setting, ration_config *config, ration_policy *policy)
{
    char *owner = policy != NULL ? (char *)policy : (char *)config;
    return (struct value){config, policy, policy, owner + setting->offset, .comment = ""};
}
