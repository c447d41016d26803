/* Reading several rules from one text. */
#include "base/error.h"
#include "base/scan.h"

#include <stdlib.h>

/* The length of the first rule. A comma between digits stays in the rule, whose parser explains
 * what is wrong with "1,000/h", unless it parts an option's number from another rule. */
static size_t first_rule_len(const char *list)
{
    size_t len = strcspn(list, ",;");
    const char *comma = list + len;
    if (*comma != ',' || len == 0 || !is_digit(comma[-1]) || !is_digit(comma[1]))
        return len;
    const char *next = comma + 1 + strspn(comma + 1, DECIMAL_DIGITS);
    bool after_period = memchr(list, '/', len) != NULL;
    bool before_rule = *next == '/' || (*next == ' ' && is_letter(next[1]) && comma[1] != '0');
    return after_period && before_rule ? len : len + 1 + strcspn(comma + 1, ",;");
}

/* Without the spaces and quotes around it. */
static char *unwrap(char *text)
{
    const char *first = text;
    char quote = scan_peek(&first);
    text += first - text;
    char *closing = is_quote(quote) ? strchr(text + 1, quote) : NULL;
    const char *rest = closing != NULL ? closing + 1 : NULL;
    if (rest == NULL || scan_peek(&rest) != '\0')
        return text;
    *closing = '\0';
    return text + 1;
}

static ration_status read_list(char *list, ration_rule *rules, size_t *count, ration_error *error)
{
    while (*list != '\0') {
        char *text = list;
        char *end = list + first_rule_len(list);
        list = end + (*end != '\0');
        *end = '\0';
        text = unwrap(text);
        if (*text == '\0')
            continue;
        if (*count == RATION_MAX_LIMITS)
            return fail(error, RATION_INVALID, "a list has at most %d rules", RATION_MAX_LIMITS);
        TRY(ration_rule_parse(text, &rules[(*count)++], error));
    }
    if (*count == 0)
        return fail(error, RATION_INVALID, "there is no rule; write one such as 100/min");
    return RATION_OK;
}

ration_status ration_rules_parse(const char *text, ration_rule rules[RATION_MAX_LIMITS],
                                 size_t *count, ration_error *error)
{
    if (text == NULL || rules == NULL || count == NULL)
        return fail(error, RATION_INVALID, "the text, the rules or their count is NULL");
    *count = 0;
    char *list = strdup(text);
    ration_status status =
        list != NULL ? read_list(list, rules, count, error) : fail_no_memory(error);
    free(list);
    if (status != RATION_OK)
        *count = 0;
    return status;
}
