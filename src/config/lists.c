#include "config/lists.h"

#include "config/lines.h"

#define BLANKS " \t\xc2\xa0"

ration_status value_keep(const struct value *value, const char *text, ration_error *error)
{
    const char **field = value->field;
    *field = owned_copy(&value->config->owned, span_of(text));
    return *field != NULL ? RATION_OK : fail_no_memory(error);
}

/* "a ; b" may be meant as a list, and its second half must not vanish. */
static ration_status check_comment(const struct value *value, bool (*is_item)(const char *text),
                                   ration_error *error)
{
    if (*value->comment != ';')
        return RATION_OK;
    const char *next = value->comment + 1;
    scan_peek(&next);
    char *first = owned_copy(&value->config->owned, span_at(next, strcspn(next, ",;")));
    if (first == NULL)
        return fail_no_memory(error);
    if (is_item(first))
        return fail(error, RATION_INVALID,
                    "what follows the ; could be a comment or more of the list; write , to go on "
                    "with the list, or # for a comment");
    return RATION_OK;
}

/* Gives each item that is not empty to `add`. The list "none" has none. */
static ration_status read_items(const struct value *list, const char *separators, value_reader *add,
                                ration_error *error)
{
    if (is_one_of(list->text, "none"))
        return RATION_OK;
    struct value item = *list;
    bool is_empty = true;
    for (char *rest = list->text; rest != NULL;) {
        item.text = trim(strsep(&rest, separators));
        if (*item.text != '\0') {
            is_empty = false;
            item.text = unquote(item.text);
            TRY(add(&item, error));
        }
    }
    return is_empty ? fail(error, RATION_INVALID, "the list is empty; write none") : RATION_OK;
}

/* ---- Rules ----------------------------------------------------------------------------------- */

/* A rule as plain as "100/h". Files exist whose comments read as rules of other forms, as in
 * "600/min ; 10 rps", and they have to go on loading. */
static bool is_plain_rule(const char *text)
{
    ration_rule rule;
    if (ration_rule_parse(text, &rule, NULL) != RATION_OK || rule_is_extended(&rule) ||
        rule_is_counter(&rule))
        return false;
    scan_number(&text, &rule.limit);
    scan_word(&text, "r req reqs request requests");
    return scan_mark(&text, '/') || scan_word(&text, "per");
}

static bool is_extended_rule(const char *text)
{
    ration_rule rule;
    return ration_rule_parse(text, &rule, NULL) == RATION_OK && rule_is_extended(&rule);
}

ration_status read_rules(const struct value *value, ration_error *error)
{
    ration_policy *policy = value->policy;
    ration_policy *tier = value->tier;
    TRY(check_comment(value, is_plain_rule, error));
    if (is_one_of(value->text, "deny unlimited"))
        return fail(error, RATION_INVALID, "only a tier can be that, as in tier.NAME = %s",
                    value->text);
    policy->has_rule_in_comment |= check_comment(value, is_extended_rule, NULL) != RATION_OK;
    TRY(ration_rules_parse(value->text, tier->rules, &tier->rule_count, error));
    for (size_t i = 0; i < tier->rule_count; i++) {
        policy->info.needs |= rule_has_unit(&tier->rules[i]) ? RATION_NEEDS_COSTS : 0;
        policy->info.needs |= rule_kind(&tier->rules[i]) == KIND_LEASE ? RATION_NEEDS_END : 0;
    }
    return RATION_OK;
}

void write_rules(struct page *page, const struct value *value)
{
    const ration_policy *tier = value->tier;
    if (tier->rule_count == 0)
        page_put(page, tier->denies ? "deny" : "unlimited");
    for (size_t i = 0; i < tier->rule_count; i++)
        page_put_item(page, i, ration_rule_format(&tier->rules[i], (char[RATION_TEXT_SIZE]){0}));
}

/* ---- A penalty's steps ----------------------------------------------------------------------- */

static bool is_duration(const char *text)
{
    return ration_duration_parse(text, &(int64_t){0}, NULL) == RATION_OK;
}

static ration_status add_step(const struct value *item, ration_error *error)
{
    struct penalty *penalty = item->field;
    if (penalty->step_count == PENALTY_MAX_STEPS)
        return fail(error, RATION_INVALID, "it has at most %d steps; the last one repeats",
                    PENALTY_MAX_STEPS);
    int64_t *step_us = &penalty->steps_us[penalty->step_count++];
    TRY(ration_duration_parse(item->text, step_us, error));
    /* "1m 10m 1h" would add up to one duration. */
    for (const char *blank = item->text; (blank = strpbrk(blank + 1, " \t")) != NULL;)
        if (is_duration(blank))
            return fail(error, RATION_INVALID,
                        "put commas between the steps, and write one step as in 1h30m");
    if (*step_us < RATION_MILLISECOND)
        return fail(error, RATION_INVALID, "a step is 1ms or more; for no penalty, write none");
    return RATION_OK;
}

ration_status read_steps(const struct value *value, ration_error *error)
{
    TRY(check_comment(value, is_duration, error));
    return read_items(value, ",;", add_step, error);
}

void write_steps(struct page *page, const struct value *value)
{
    const struct penalty *penalty = value->field;
    char text[RATION_TEXT_SIZE];
    for (size_t i = 0; i < penalty->step_count; i++)
        page_put_item(page, i, ration_duration_format(penalty->steps_us[i], text));
}

/* ---- Networks -------------------------------------------------------------------------------- */

static bool starts_with_address(const char *text)
{
    return address_read(text, strcspn(text, "/" BLANKS), &(ration_address){0});
}

static ration_status add_network(const struct value *item, ration_error *error)
{
    struct networks *networks = item->field;
    struct network *list =
        owned_grow(&item->config->owned, (void *)networks->list, networks->count, sizeof *list);
    if (list == NULL)
        return fail_no_memory(error);
    networks->list = list;
    return network_parse(item->text, &list[networks->count++], error);
}

ration_status read_networks(const struct value *value, ration_error *error)
{
    TRY(check_comment(value, starts_with_address, error));
    return read_items(value, "," BLANKS, add_network, error);
}

void write_networks(struct page *page, const struct value *value)
{
    const struct networks *networks = value->field;
    char text[RATION_TEXT_SIZE];
    for (size_t i = 0; i < networks->count; i++) {
        network_format(&networks->list[i], text);
        page_put_item(page, i, text);
    }
    page_put(page, networks->count == 0 ? "none" : "");
}

/* ---- Patterns -------------------------------------------------------------------------------- */

/* "/path", or "METHOD /path", with or without a host. */
static bool is_pattern(const char *text)
{
    const char *after_method = text + strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    const char *rest = after_method + strspn(after_method, " \t");
    size_t len = strcspn(rest, " \t");
    const char *end = rest + len;
    return memchr(rest, '/', len) != NULL && scan_peek(&end) == '\0';
}

static ration_status add_pattern(const struct value *item, ration_error *error)
{
    struct owned *owned = &item->config->owned;
    struct patterns *patterns = item->field;
    patterns->list = owned_grow(owned, patterns->list, patterns->count, sizeof *patterns->list);
    if (patterns->list == NULL)
        return fail_no_memory(error);
    return pattern_parse(item->text, owned, &patterns->list[patterns->count++], error);
}

ration_status read_patterns(const struct value *value, ration_error *error)
{
    TRY(check_comment(value, is_pattern, error));
    return read_items(value, ",", add_pattern, error);
}

void write_patterns(struct page *page, const struct value *value)
{
    const struct patterns *patterns = value->field;
    for (size_t i = 0; i < patterns->count; i++) {
        page_put_item(page, i, "");
        pattern_write(page, &patterns->list[i]);
    }
}

/* ---- The headers of `match_header` ----------------------------------------------------------- */

static ration_status add_header(const struct value *item, ration_error *error)
{
    ration_policy *policy = item->policy;
    size_t count = policy->match_header_count++;
    struct named_glob *headers = policy->match_header =
        owned_grow(&item->config->owned, policy->match_header, count, sizeof *headers);
    if (headers == NULL)
        return fail_no_memory(error);
    return header_pattern_parse(item->text, count > 0 ? &headers[count - 1] : NULL, &headers[count],
                                error);
}

ration_status read_headers(const struct value *value, ration_error *error)
{
    if (*value->comment == ';')
        return fail(error, RATION_INVALID,
                    "the ; could start a comment or belong to the value; write , to go on with the "
                    "list, # for a comment, or the value in quotes");
    return read_items(value, ",", add_header, error);
}

void write_headers(struct page *page, const struct value *value)
{
    const struct named_glob *headers = value->policy->match_header;
    size_t count = value->policy->match_header_count;
    const char *quote = "";
    for (size_t i = 0; i < count; i++)
        if (strpbrk(headers[i].value.from, ";#") != NULL)
            quote = "\"";
    page_put(page, quote);
    for (size_t i = 0; i < count; i++) {
        page_put_item(page, i, headers[i].name.from);
        page_put(page, span_is_empty(headers[i].value) ? ":" : ": ");
        page_put_span(page, headers[i].value);
    }
    page_put(page, quote);
}

/* ---- Statuses -------------------------------------------------------------------------------- */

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

/* The same, or two with a dash between them. */
static bool read_range(const char *text, int *first, int *last)
{
    return read_status(text, first, last) &&
           (text[3] == '\0' || (text[3] == '-' && read_status(text + 4, &(int){0}, last) &&
                                text[7] == '\0' && *first <= *last));
}

static bool is_range(const char *text)
{
    return read_range(text, &(int){0}, &(int){0});
}

static ration_status add_range(const struct value *item, ration_error *error)
{
    int first;
    int last;
    if (!read_range(item->text, &first, &last))
        return fail(error, RATION_INVALID,
                    "\"%s\" is not a status from 100 to 599; write 404, 4xx or 500-504",
                    SHOWN(item->text));
    for (int status = first; status <= last; status++)
        item->policy->statuses[status / 64] |= UINT64_C(1) << status % 64;
    return RATION_OK;
}

/* The field gets the statuses as text, in their shortest form. */
ration_status read_statuses(const struct value *value, ration_error *error)
{
    ration_policy *policy = value->policy;
    if (is_one_of(value->text, "none"))
        return RATION_OK;
    if (policy->info.needs & RATION_NEEDS_STATUS)
        return fail(error, RATION_INVALID,
                    "a policy either takes first, with refund, or afterwards, with count; keep "
                    "one, or make two policies");
    policy->info.needs |= RATION_NEEDS_STATUS;
    TRY(check_comment(value, is_range, error));
    TRY(read_items(value, ",;" BLANKS, add_range, error));

    struct page page = PAGE_OF_SIZE(LAST_STATUS * sizeof "404,");
    for (int first = FIRST_STATUS; first <= LAST_STATUS; first++) {
        if (!policy_has_status(policy, first))
            continue;
        int last = first;
        while (last % 100 != 99 && policy_has_status(policy, last + 1))
            last++;
        page_put_item(&page, page.len, "");
        if (last - first == 99)
            page_printf(&page, "%dxx", first / 100);
        else if (last == first)
            page_printf(&page, "%d", first);
        else
            page_printf(&page, "%d%s%d", first, last - first == 1 ? ", " : "-", last);
        first = last;
    }
    return value_keep(value, page_end(&page), error);
}
