#include "rules.h"

#include "options.h"
#include "report.h"

#include <stdio.h>
#include <unistd.h>

#define MAX_LIST_WORDS 128
#define MAX_LIST_LEN 1024

/* One rule, or several with commas between them. */
struct list {
    ration_rule rules[RATION_MAX_LIMITS];
    size_t count;
};

static ration_status parse_joined(char *const *words, size_t count, struct list *list,
                                  ration_error *error)
{
    char text[MAX_LIST_LEN + 2] = "";
    for (size_t i = 0, len = 0; i < count && len <= MAX_LIST_LEN; i++)
        len += (size_t)snprintf(text + len, sizeof text - len, "%s%s", i > 0 ? " " : "", words[i]);
    if (strlen(text) <= MAX_LIST_LEN)
        return ration_rules_parse(text, list->rules, &list->count, error);
    snprintf(error->message, sizeof error->message, "a rule is over %d bytes long", MAX_LIST_LEN);
    return RATION_INVALID;
}

/* The most words that make one list; 0 if none do. */
static size_t longest_list(char *const *words, size_t word_count, struct list *list)
{
    size_t count = word_count < MAX_LIST_WORDS ? word_count : MAX_LIST_WORDS;
    ration_error unused;
    while (count > 0 && parse_joined(words, count, list, &unused) != RATION_OK)
        count--;
    return count;
}

static bool starts_like_a_rule(const char *word)
{
    return *word >= '0' && *word <= '9';
}

/* Lets the library say what is wrong with the rule that `words[at]` belongs to. */
static int refuse_rule(char *const *words, size_t word_count, size_t at)
{
    size_t from = at;
    size_t to = at + 1;
    struct list list;
    while (from > 0 && !starts_like_a_rule(words[at]) &&
           longest_list(words + from, at - from, &list) == 0)
        from--;
    while (to < word_count && longest_list(words + to, word_count - to, &list) == 0)
        to++;
    for (size_t i = from; i < to; i++)
        STOP_UNLESS_DONE(options_refuse_url(words[i]));
    ration_error error;
    return parse_joined(words + from, to - from, &list, &error) != RATION_OK
               ? report_bad_input("%s", error.message)
               : report_bad_input("a rule is spread over too many words; put it in quotes");
}

static int read_some(char *const *words, size_t word_count, struct rules *rules, size_t *used)
{
    *rules = (struct rules){0};
    struct list list;
    size_t count;
    for (*used = 0; (count = longest_list(words + *used, word_count - *used, &list)) > 0;
         *used += count) {
        if (rules->count + list.count > RATION_MAX_LIMITS)
            return report_bad_input("there are too many rules; the most is %d", RATION_MAX_LIMITS);
        for (size_t i = 0; i < list.count; i++)
            rules->limits[rules->count++].rule = list.rules[i];
    }
    return EXIT_DONE;
}

int rules_read(char *const *words, size_t word_count, struct rules *rules)
{
    size_t used;
    STOP_UNLESS_DONE(read_some(words, word_count, rules, &used));
    return used < word_count ? refuse_rule(words, word_count, used) : EXIT_DONE;
}

int rules_read_leading(char *const *words, size_t word_count, struct rules *rules, size_t *used)
{
    STOP_UNLESS_DONE(read_some(words, word_count, rules, used));
    const char *next = *used < word_count ? words[*used] : NULL;
    if (next == NULL || access(next, F_OK) == 0)
        return EXIT_DONE;
    bool is_option = *used > 0 && next[strcspn(next, "=/.")] == '=';
    bool meant_as_rule =
        is_option || (starts_like_a_rule(next) && (*used == 0 || strchr(next, '.') == NULL));
    return meant_as_rule ? refuse_rule(words, *used + 1, *used) : EXIT_DONE;
}
