#include "config/values.h"

#include "rule/algorithms.h"

#include <stdlib.h>

#define NETWORK_SEPARATORS ", \t\xc2\xa0"

ration_status choice_read(const char *text, const char *const *words, const char *choices,
                          int *index, ration_error *error)
{
    for (*index = 0; words[*index] != NULL; ++*index)
        if (is_one_of(text, words[*index]))
            return RATION_OK;
    return fail(error, RATION_INVALID, "\"%s\" is not understood; write %s", SHOWN(text), choices);
}

ration_status number_read(const char *text, int64_t min, int64_t max, int64_t *number,
                          ration_error *error)
{
    if (!is_number_within(text, min, max, number))
        return fail(error, RATION_INVALID,
                    "\"%s\" is not a whole number from %lld to %lld, without separators",
                    SHOWN(text), (long long)min, (long long)max);
    return RATION_OK;
}

ration_status free_text_check(struct value value, ration_error *error)
{
    if (!value.quoted && *value.comment != '\0' && strchr(" \t;#", value.comment[1]) == NULL)
        return fail(error, RATION_INVALID,
                    "the %c could start a comment or belong to the value; put a space after it, "
                    "or the value in quotes",
                    *value.comment);
    if (!value.quoted && (*value.text == '"' || *value.text == '\''))
        return fail(error, RATION_INVALID, "text follows the closing quote");
    if (strstr(value.text, "${") != NULL)
        return fail(error, RATION_INVALID, "${...} is not expanded; write the value itself");
    return RATION_OK;
}

ration_status control_codes_check(const char *text, ration_error *error)
{
    for (const char *c = text; *c != '\0'; c++)
        if ((uint8_t)*c < ' ' || *c == '\x7f')
            return fail(error, RATION_INVALID, "\"%s\" holds a control code", SHOWN(text));
    return RATION_OK;
}

ration_status file_name_read(struct value value, ration_config *config, const char **path,
                             ration_error *error)
{
    TRY(free_text_check(value, error));
    TRY(control_codes_check(value.text, error));
    *path = value.text;
    return path_anchor(path, config->directory, &config->owned, error);
}

void text_write(struct page *page, const char *text)
{
    if (text == NULL)
        return;
    const char *quote = strchr(text, '"') == NULL ? "\"" : strchr(text, '\'') == NULL ? "'" : "";
    if (strpbrk(text, ";#") == NULL && *text != '"' && *text != '\'')
        quote = "";
    page_put(page, quote);
    page_put(page, text);
    page_put(page, quote);
}

void duration_write(struct page *page, int64_t duration_us)
{
    page_put(page, ration_duration_format(duration_us, (char[RATION_TEXT_SIZE]){0}));
}

/* ---- Lists ----------------------------------------------------------------------------------- */

/* "a ; b" may be meant as a list, and its second half must not vanish. `is_item` is given what
 * follows the ";", up to the first of the `ends`. */
static ration_status check_comment(struct value value, const char *ends,
                                   bool (*is_item)(const char *text), ration_error *error)
{
    if (*value.comment != ';')
        return RATION_OK;
    const char *next = value.comment + 1;
    scan_peek(&next);
    char *first = strndup(next, strcspn(next, ends));
    if (first == NULL)
        return fail_no_memory(error);
    bool goes_on = is_item(first);
    free(first);
    if (goes_on)
        return fail(error, RATION_INVALID,
                    "what follows the ; could be a comment or more of the list; write , to go on "
                    "with the list, or # for a comment");
    return RATION_OK;
}

/* Cuts the next item that is not empty off `*list`. NULL at the end. */
static char *next_item(char **list, const char *separators)
{
    while (*list != NULL) {
        char *item = trim(strsep(list, separators));
        if (*item != '\0')
            return unquote(item);
    }
    return NULL;
}

static size_t most_items(const char *list, const char *separators)
{
    size_t count = 1;
    for (; (list = strpbrk(list, separators)) != NULL; list++)
        count++;
    return count;
}

static ration_status check_not_empty(size_t count, ration_error *error)
{
    return count > 0 ? RATION_OK : fail(error, RATION_INVALID, "the list is empty; write none");
}

static void separate(struct page *page, size_t index)
{
    page_put(page, index > 0 ? ", " : "");
}

/* A rule as plain as "100/h". Files exist whose comments read as rules of other forms, as in
 * "600/min ; 10 rps", and they have to go on loading. */
static bool is_plain_rule(const char *text)
{
    ration_rule rule;
    if (ration_rule_parse(text, &rule, NULL) != RATION_OK || rule_is_extended(&rule) ||
        rule_is_counter(&rule))
        return false;
    int64_t limit;
    scan_number(&text, &limit);
    scan_word(&text, "r req reqs request requests");
    return scan_mark(&text, '/') || scan_word(&text, "per");
}

static bool is_extended_rule(const char *text)
{
    ration_rule rule;
    return ration_rule_parse(text, &rule, NULL) == RATION_OK && rule_is_extended(&rule);
}

ration_status rules_read(struct value value, ration_policy *policy, ration_error *error)
{
    TRY(check_comment(value, ",;", is_plain_rule, error));
    if (is_one_of(value.text, "deny unlimited"))
        return fail(error, RATION_INVALID, "only a tier can be that, as in tier.NAME = %s",
                    value.text);
    policy->has_rule_in_comment = check_comment(value, ",;", is_extended_rule, NULL) != RATION_OK;
    return ration_rules_parse(value.text, policy->rules, &policy->rule_count, error);
}

void rules_write(struct page *page, const ration_policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++) {
        separate(page, i);
        page_put(page, ration_rule_format(&policy->rules[i], (char[RATION_TEXT_SIZE]){0}));
    }
}

static bool is_duration(const char *text)
{
    int64_t duration_us;
    return ration_duration_parse(text, &duration_us, NULL) == RATION_OK;
}

/* "1m 10m 1h" would add up to one duration. */
static bool is_several_durations(const char *text)
{
    for (const char *blank = text; (blank = strpbrk(blank + 1, " \t")) != NULL;)
        if (is_duration(blank))
            return true;
    return false;
}

ration_status steps_read(struct value value, struct penalty *penalty, ration_error *error)
{
    TRY(check_comment(value, ",;", is_duration, error));
    if (is_one_of(value.text, "none"))
        return RATION_OK;
    for (char *item; (item = next_item(&value.text, ",;")) != NULL;) {
        if (penalty->step_count == PENALTY_MAX_STEPS)
            return fail(error, RATION_INVALID, "it has at most %d steps; the last one repeats",
                        PENALTY_MAX_STEPS);
        int64_t *step_us = &penalty->steps_us[penalty->step_count++];
        TRY(ration_duration_parse(item, step_us, error));
        if (is_several_durations(item))
            return fail(error, RATION_INVALID,
                        "put commas between the steps, and write one step as in 1h30m");
        if (*step_us < RATION_MILLISECOND)
            return fail(error, RATION_INVALID, "a step is 1ms or more; for no penalty, write none");
    }
    return check_not_empty(penalty->step_count, error);
}

void steps_write(struct page *page, const struct penalty *penalty)
{
    for (size_t i = 0; i < penalty->step_count; i++) {
        separate(page, i);
        duration_write(page, penalty->steps_us[i]);
    }
}

static bool is_address(const char *text)
{
    ration_address address;
    return address_read(text, strlen(text), &address);
}

ration_status networks_read(struct value value, struct owned *owned, struct networks *networks,
                            ration_error *error)
{
    TRY(check_comment(value, "/;" NETWORK_SEPARATORS, is_address, error));
    networks->count = 0;
    if (is_one_of(value.text, "none"))
        return RATION_OK;
    struct network *list =
        owned_zeroes(owned, most_items(value.text, NETWORK_SEPARATORS), sizeof *list);
    if (list == NULL)
        return fail_no_memory(error);
    networks->list = list;
    for (char *item; (item = next_item(&value.text, NETWORK_SEPARATORS)) != NULL;)
        TRY(network_parse(item, &list[networks->count++], error));
    return check_not_empty(networks->count, error);
}

void networks_write(struct page *page, struct networks networks)
{
    for (size_t i = 0; i < networks.count; i++) {
        char text[RATION_TEXT_SIZE];
        separate(page, i);
        page_put_span(page, span_at(text, network_format(&networks.list[i], text)));
    }
    page_put(page, networks.count == 0 ? "none" : "");
}

/* "/path", or "METHOD /path", with or without a host. */
static bool is_pattern(const char *text)
{
    const char *after_method = text + strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    const char *rest = after_method + strspn(after_method, " \t");
    size_t len = strcspn(rest, " \t");
    const char *end = rest + len;
    return memchr(rest, '/', len) != NULL && scan_peek(&end) == '\0';
}

ration_status patterns_read(struct value value, struct owned *owned, struct pattern **patterns,
                            size_t *count, ration_error *error)
{
    TRY(check_comment(value, ",;", is_pattern, error));
    if (is_one_of(value.text, "none"))
        return RATION_OK;
    *patterns = owned_zeroes(owned, most_items(value.text, ","), sizeof **patterns);
    if (*patterns == NULL)
        return fail_no_memory(error);
    for (char *item; (item = next_item(&value.text, ",")) != NULL;)
        TRY(pattern_parse(item, owned, &(*patterns)[(*count)++], error));
    return check_not_empty(*count, error);
}

void patterns_write(struct page *page, const struct pattern *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        separate(page, i);
        pattern_write(page, &patterns[i]);
    }
}

ration_status header_patterns_read(struct value value, struct owned *owned,
                                   struct named_glob **headers, size_t *count, ration_error *error)
{
    if (*value.comment == ';')
        return fail(error, RATION_INVALID,
                    "the ; could start a comment or belong to the value; write , to go on with the "
                    "list, # for a comment, or the value in quotes");
    if (is_one_of(value.text, "none"))
        return RATION_OK;
    *headers = owned_zeroes(owned, most_items(value.text, ","), sizeof **headers);
    if (*headers == NULL)
        return fail_no_memory(error);
    for (char *item; (item = next_item(&value.text, ",")) != NULL; ++*count)
        TRY(header_pattern_parse(item, *count > 0 ? &(*headers)[*count - 1] : NULL,
                                 &(*headers)[*count], error));
    return check_not_empty(*count, error);
}

void header_patterns_write(struct page *page, const struct named_glob *headers, size_t count)
{
    const char *quote = "";
    for (size_t i = 0; i < count; i++)
        if (strpbrk(headers[i].value.from, ";#") != NULL)
            quote = "\"";
    page_put(page, quote);
    for (size_t i = 0; i < count; i++) {
        separate(page, i);
        page_put_span(page, headers[i].name);
        page_put(page, span_is_empty(headers[i].value) ? ":" : ": ");
        page_put_span(page, headers[i].value);
    }
    page_put(page, quote);
}

/* Reads "404", "4xx" or "40x" as the first and the last that it stands for. */
static bool read_status(const char *text, int *first, int *last)
{
    *first = *last = 0;
    for (int i = 0; i < 3; i++) {
        bool is_any = i > 0 && ascii_lower(text[i]) == 'x';
        if (!is_any && (!is_digit(text[i]) || *first != *last))
            return false;
        *first = 10 * *first + (is_any ? 0 : text[i] - '0');
        *last = 10 * *last + (is_any ? 9 : text[i] - '0');
    }
    return *first >= FIRST_STATUS && *last <= LAST_STATUS;
}

static bool read_statuses(const char *text, int *first, int *last)
{
    int unused;
    if (!read_status(text, first, last))
        return false;
    return text[3] == '\0' || (text[3] == '-' && read_status(text + 4, &unused, last) &&
                               text[7] == '\0' && *first <= *last);
}

static bool is_status(const char *text)
{
    int first;
    int last;
    return read_statuses(text, &first, &last);
}

ration_status statuses_read(struct value value, struct statuses *set, ration_error *error)
{
    TRY(check_comment(value, ",;", is_status, error));
    size_t count = 0;
    for (char *item; (item = next_item(&value.text, ";" NETWORK_SEPARATORS)) != NULL; count++) {
        int first;
        int last;
        if (!read_statuses(item, &first, &last))
            return fail(error, RATION_INVALID,
                        "\"%s\" is not a status from 100 to 599; write 404, 4xx or 500-504",
                        SHOWN(item));
        for (int status = first; status <= last; status++)
            set->bits[status / 64] |= UINT64_C(1) << status % 64;
    }
    return check_not_empty(count, error);
}

void statuses_write(struct page *page, const struct statuses *set)
{
    size_t count = 0;
    for (int first = FIRST_STATUS, last; first <= LAST_STATUS; first = last + 1) {
        last = first;
        if (!statuses_have(set, first))
            continue;
        while (last % 100 != 99 && statuses_have(set, last + 1))
            last++;
        separate(page, count++);
        page_put_number(page, last - first == 99 ? first / 100 : first);
        if (last - first == 99) {
            page_put(page, "xx");
        } else if (last - first > 1) {
            page_put(page, "-");
            page_put_number(page, last);
        } else {
            last = first;
        }
    }
}
