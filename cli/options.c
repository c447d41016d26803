/* getopt_long() is not used: it accepts any unique abbreviation, which the next new option would
 * break, and its messages print what was typed as it is. */
#include "options.h"

#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define EVERY_OPTION (~0U)
#define MAY_REPEAT (OPTION_BIT(OPTION_COST) | OPTION_BIT(OPTION_HEADER))
#define MAY_HOLD_URL                                                                               \
    (OPTION_BIT(OPTION_STORE) | OPTION_BIT(OPTION_HEADER) | OPTION_BIT(OPTION_FORMAT))

static const struct {
    const char *name;
    const char *value; /* NULL for a flag */
    const char *help;
} known[OPTION_COUNT] = {
    [OPTION_COST] = {"--cost", "[UNIT=]N",
                     "count as N hits (default 1), or N of a unit; repeatable"},
    [OPTION_WAIT] = {"--wait", "DURATION", "wait at most this long for a turn, as in 500ms or 2m"},
    [OPTION_FORCE] = {"--force", NULL, "count what has already happened; never refused"},
    [OPTION_WANT_RECEIPT] = {"--receipt", NULL, "also print a receipt, for give-back or settle"},
    [OPTION_RECEIPT] = {"--receipt", "TEXT", "the receipt that the take printed"},
    [OPTION_ALL] = {"--all", NULL, "every key of the policy"},
    [OPTION_FOR] = {"--for", "DURATION", "how long the key stays in that tier"},
    [OPTION_END] = {"--end", NULL, "end the key's override now"},
    [OPTION_CLIENT] = {"--client", "ADDRESS", "the client's IP address"},
    [OPTION_HEADER] = {"--header", "'NAME: VALUE'", "a header of the request; repeatable"},
    [OPTION_KEYS] = {"--keys", "N", "how many keys it is to hold"},
    [OPTION_LOG_SPACE] = {"--log-space", "SIZE", "the room for logs and receipts, as in 256M"},
    [OPTION_IPV6_PREFIX] = {"--ipv6-prefix", "BITS", "count each such IPv6 network as one client"},
    [OPTION_FORMAT] = {"--format", "FORMAT", "the log's fields, as in nginx's log_format"},
    [OPTION_TRUSTED_PROXIES] = {"--trusted-proxies", "NETWORKS", "whose forwarded addresses count"},
    [OPTION_MATCH] = {"--match", "PATTERN", "only requests such as 'POST /login' or '/api/*'"},
    [OPTION_HOST] = {"--host", "NAME", "the host of requests whose log names none"},
    [OPTION_POLICY_FILE] = {"--policy-file", NULL, "print a whole policy file to start from"},
    [OPTION_LISTEN] = {"--listen", "HOST:PORT", "in place of the policy file's listen"},
    [OPTION_CONFIG] = {"--config", "FILE", "the policy file"},
    [OPTION_POLICY] = {"--policy", "NAME", "a policy of that file, in place of rules"},
    [OPTION_TIER] = {"--tier", "NAME", "a tier of that policy"},
    [OPTION_STORE] = {"--store", "URL", "file:PATH, redis://HOST or another store"},
    [OPTION_JSON] = {"--json", NULL, "print one line of JSON"},
    [OPTION_QUIET] = {"--quiet", NULL, "print no answer, only a receipt or an error"},
    [OPTION_HELP] = {"--help", NULL, "print this help"},
    [OPTION_VERSION] = {"--version", NULL, "print the version"},
};

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] != '\0';
}

/* OPTION_COUNT if the word names none of those allowed. */
static enum option_id look_up(const char *word, unsigned allowed)
{
    if (strcmp(word, "-h") == 0)
        return OPTION_HELP;
    size_t len = strcspn(word, "=");
    enum option_id id = 0;
    while (id < OPTION_COUNT && !((allowed & OPTION_BIT(id)) && strlen(known[id].name) == len &&
                                  strncmp(word, known[id].name, len) == 0))
        id++;
    return id;
}

int options_find_name(int argc, char **argv, bool (*is_command)(const char *word))
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--") == 0)
            return i + 1 < argc ? i + 1 : 0;
        if (!is_option(argv[i]))
            return i;
        enum option_id id = look_up(argv[i], EVERY_OPTION);
        if (id == OPTION_COUNT || strchr(argv[i], '=') != NULL || i + 1 == argc)
            continue;
        i += id == OPTION_WANT_RECEIPT ? !is_option(argv[i + 1]) && !is_command(argv[i + 1])
                                       : known[id].value != NULL;
    }
    return 0;
}

int options_refuse_url(const char *word)
{
    if (strstr(word, "://") == NULL)
        return EXIT_DONE;
    return report_bad_input("a URL stands where none belongs; give a store as --store URL");
}

static int refuse_option(const char *word, const char *name)
{
    const char *shown = ESCAPED_BYTES(word, strcspn(word, "=:"));
    if (name == NULL)
        return report_bad_input("%s needs a command; see ration --help", shown);
    return report_bad_input("%s has no option %s; see ration %s --help, or put -- before what is "
                            "not an option",
                            name, shown, name);
}

/* Moves `*word` on to the value, if that is a word of its own. */
static int read_option(char ***word, enum option_id id, struct options *options)
{
    const char *name = known[id].name;
    const char *value = strchr(**word, '=');
    if (known[id].value == NULL) {
        options->values[id] = "";
        return value == NULL ? EXIT_DONE : report_bad_input("%s takes no value here", name);
    }
    if (value != NULL)
        value++;
    else if ((*word)[1] != NULL && strncmp((*word)[1], "--", 2) != 0)
        value = *++*word;
    if (value == NULL || *value == '\0')
        return report_bad_input("%s needs a value: %s %s", name, name, known[id].value);
    bool repeats = (OPTION_BIT(id) & MAY_REPEAT) != 0;
    if (options->values[id] != NULL && !repeats)
        return report_bad_input("%s is given twice; keep one", name);
    if (repeats && options->repeat_count == MAX_REPEATS)
        return report_bad_input("%s is given too often; the most is %d", name, MAX_REPEATS);
    if (repeats)
        options->repeats[options->repeat_count++] = value;
    options->values[id] = value;
    return OPTION_BIT(id) & MAY_HOLD_URL ? EXIT_DONE : options_refuse_url(value);
}

int options_read(char **words, const char *name, unsigned allowed, struct options *options)
{
    *options = (struct options){.operands = words};
    bool ended = false;
    for (char **word = words; *word != NULL; word++) {
        if (ended || !is_option(*word)) {
            options->operands[options->operand_count++] = *word;
            options->before_dashes += !ended;
        } else if (strcmp(*word, "--") == 0) {
            ended = true;
        } else {
            enum option_id id =
                look_up(*word, allowed | OPTION_BIT(OPTION_HELP) | OPTION_BIT(OPTION_VERSION));
            STOP_UNLESS_DONE(id < OPTION_COUNT ? read_option(&word, id, options)
                                               : refuse_option(*word, name));
        }
    }
    options->operands[options->operand_count] = NULL;
    if (options->values[OPTION_JSON] != NULL && options->values[OPTION_QUIET] != NULL)
        return report_bad_input("give --json or --quiet, not both");
    return EXIT_DONE;
}

int options_number_in(enum option_id id, const char *text, int64_t least, int64_t most,
                      int64_t *number)
{
    char *end;
    *number = strtoll(text, &end, 10);
    if (end == text || end[strspn(end, " \t\r\n")] != '\0' || *number < least || *number > most)
        return report_bad_input("%s \"%s\": write a whole number from %" PRId64 " to %" PRId64
                                ", without separators",
                                known[id].name, ESCAPED(text), least, most);
    return EXIT_DONE;
}

int options_number(const struct options *options, enum option_id id, int64_t max, int64_t *number)
{
    const char *text = options->values[id];
    return text != NULL ? options_number_in(id, text, 1, max, number) : EXIT_DONE;
}

void options_print_help(unsigned allowed)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (allowed & OPTION_BIT(id))
            printf("  %s %-*s %s\n", known[id].name, 25 - (int)strlen(known[id].name),
                   known[id].value != NULL ? known[id].value : "", known[id].help);
    }
}
