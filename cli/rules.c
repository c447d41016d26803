#include "rules.h"

#include "options.h"
#include "report.h"

#include <stdio.h>
#include <unistd.h>

#define MAX_RULE_WORDS 10 /* 50 requests per 10 s bucket burst = 100 */
#define MAX_RULE_LEN 1024

static ration_status parse_joined(char *const *words, size_t count, ration_rule *rule,
                                  ration_error *error)
{
    char text[MAX_RULE_LEN + 2] = "";
    for (size_t i = 0, len = 0; i < count && len <= MAX_RULE_LEN; i++)
        len += (size_t)snprintf(text + len, sizeof text - len, "%s%s", i > 0 ? " " : "", words[i]);
    if (strlen(text) <= MAX_RULE_LEN)
        return ration_rule_parse(text, rule, error);
    snprintf(error->message, sizeof error->message, "a rule is over %d bytes long", MAX_RULE_LEN);
    return RATION_INVALID;
}

/* The most words that make one rule; 0 if none do. */
static size_t longest_rule(char *const *words, size_t word_count, ration_rule *rule)
{
    size_t count = word_count < MAX_RULE_WORDS ? word_count : MAX_RULE_WORDS;
    ration_error unused;
    while (count > 0 && parse_joined(words, count, rule, &unused) != RATION_OK)
        count--;
    return count;
}

static bool starts_like_a_rule(const char *word)
{
    return *word >= '0' && *word <= '9';
}

/* Lets the library say what is wrong with the rule that `words[at]` belongs to. */
static int explain(char *const *words, size_t word_count, size_t at)
{
    size_t from = at;
    size_t to = at + 1;
    ration_rule rule;
    while (from > 0 && !starts_like_a_rule(words[at]) &&
           longest_rule(words + from, at - from, &rule) == 0)
        from--;
    while (to < word_count && longest_rule(words + to, word_count - to, &rule) == 0)
        to++;
    for (size_t i = from; i < to; i++)
        STOP_UNLESS_DONE(options_refuse_url(words[i]));
    ration_error error;
    return parse_joined(words + from, to - from, &rule, &error) != RATION_OK
               ? report_bad_input("%s", error.message)
               : report_bad_input("a rule is spread over too many words; put it in quotes");
}

static int read_some(char *const *words, size_t word_count, struct rules *rules, size_t *used)
{
    *rules = (struct rules){0};
    ration_rule rule;
    size_t count;
    for (*used = 0; (count = longest_rule(words + *used, word_count - *used, &rule)) > 0;
         *used += count) {
        if (rules->count == RATION_MAX_LIMITS)
            return report_bad_input("there are too many rules; the most is %d", RATION_MAX_LIMITS);
        rules->limits[rules->count++].rule = rule;
    }
    return EXIT_DONE;
}

int rules_read(char *const *words, size_t word_count, struct rules *rules)
{
    size_t used;
    STOP_UNLESS_DONE(read_some(words, word_count, rules, &used));
    return used < word_count ? explain(words, word_count, used) : EXIT_DONE;
}

int rules_read_leading(char *const *words, size_t word_count, struct rules *rules, size_t *used)
{
    STOP_UNLESS_DONE(read_some(words, word_count, rules, used));
    const char *next = *used < word_count ? words[*used] : NULL;
    if (next == NULL || access(next, F_OK) == 0)
        return EXIT_DONE;
    bool meant_as_rule = starts_like_a_rule(next) && (*used == 0 || strchr(next, '.') == NULL);
    return meant_as_rule ? explain(words, *used + 1, *used) : EXIT_DONE;
}
