#include "rules.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_LIST_WORDS 128
#define MAX_LIST_LEN 1024

/* One rule, or several with commas between them. */
struct list {
    ration_rule rules[RATION_MAX_LIMITS];
    size_t count;
};

static ration_status parse_joined(char *const *words, size_t count, struct list *list)
{
    char text[MAX_LIST_LEN + 2] = "";
    for (size_t i = 0, len = 0; i < count && len <= MAX_LIST_LEN; i++)
        len += (size_t)snprintf(text + len, sizeof text - len, "%s%s", i > 0 ? " " : "", words[i]);
    if (strlen(text) <= MAX_LIST_LEN)
        return ration_rules_parse(text, list->rules, &list->count, &last_error);
    snprintf(last_error.message, sizeof last_error.message, "a rule is over %d bytes long",
             MAX_LIST_LEN);
    return RATION_INVALID;
}

/* The most words that make one list; 0 if none do. */
static size_t longest_list(char *const *words, size_t word_count, struct list *list)
{
    size_t count = word_count < MAX_LIST_WORDS ? word_count : MAX_LIST_WORDS;
    while (count > 0 && parse_joined(words, count, list) != RATION_OK)
        count--;
    return count;
}

/* Lets the library say what is wrong with the rule that `words[at]` belongs to. */
_Noreturn static void reject_rule(char *const *words, size_t word_count, size_t at)
{
    size_t from = at;
    size_t to = at + 1;
    struct list list;
    while (from > 0 && !isdigit((unsigned char)*words[at]) &&
           longest_list(words + from, at - from, &list) == 0)
        from--;
    while (to < word_count && longest_list(words + to, word_count - to, &list) == 0)
        to++;
    for (size_t i = from; i < to; i++)
        reject_url(words[i]);
    must(parse_joined(words + from, to - from, &list));
    reject("a rule is spread over too many words; put it in quotes");
}

/* Returns how many words it could read. */
static size_t read_some(char *const *words, size_t word_count)
{
    struct list list;
    size_t used = 0;
    for (size_t count; (count = longest_list(words + used, word_count - used, &list)) > 0;
         used += count) {
        if (session.limit_count + list.count > RATION_MAX_LIMITS)
            reject("there are too many rules; the most is %d", RATION_MAX_LIMITS);
        for (size_t i = 0; i < list.count; i++)
            session.limits[session.limit_count++].rule = list.rules[i];
    }
    return used;
}

void rules_read(char *const *words, size_t word_count)
{
    size_t used = read_some(words, word_count);
    if (used < word_count)
        reject_rule(words, word_count, used);
}

size_t rules_read_leading(char *const *words, size_t word_count)
{
    size_t used = read_some(words, word_count);
    if (used == word_count || access(words[used], F_OK) == 0)
        return used;
    const char *next = words[used];
    bool is_option = used > 0 && next[strcspn(next, "=/.")] == '=';
    if (is_option || (isdigit((unsigned char)*next) && (used == 0 || strchr(next, '.') == NULL)))
        reject_rule(words, used + 1, used);
    return used;
}

void rules_check(bool required)
{
    if (session.policy != NULL && session.limit_count > 0)
        reject("give rules or --policy, not both");
    if (session.policy == NULL && session.limit_count == 0 && required)
        reject("%s needs a rule such as 100/min, or --config FILE --policy NAME", options.command);
}

ration_request rules_request(const void *key, size_t key_len)
{
    for (size_t i = 0; i < session.limit_count; i++) {
        session.limits[i].key = key;
        session.limits[i].key_len = key_len;
    }
    return (ration_request){
        .limits = session.limits, .limit_count = session.limit_count, .cost = 1};
}
