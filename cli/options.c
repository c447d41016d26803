/* getopt_long() is not used: it accepts any unique abbreviation, which the next new option would
 * break, and its messages print what was typed as it is. */
#include "options.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define EVERY_OPTION (~0U)
#define MAY_REPEAT (OPTION_COST | OPTION_HEADER)
#define MAY_HOLD_URL (OPTION_STORE | OPTION_HEADER | OPTION_FORMAT)

/* In the order of enum option. */
static const struct row {
    const char *name;
    const char *value; /* NULL for a flag */
    const char *help;
} known[] = {
    {"--cost", "[UNIT=]N", "count as N hits (default 1), or N of a unit; repeatable"},
    {"--wait", "DURATION", "wait at most this long for a turn, as in 500ms or 2m"},
    {"--force", NULL, "count what has already happened; never refused"},
    {"--receipt", NULL, "also print a receipt, for give-back or settle"},
    {"--receipt", "TEXT", "the receipt that the take printed"},
    {"--all", NULL, "every key of the policy"},
    {"--for", "DURATION", "how long the key stays in that tier"},
    {"--end", NULL, "end the key's override now"},
    {"--client", "ADDRESS", "the client's IP address"},
    {"--header", "'NAME: VALUE'", "a header of the request; repeatable"},
    {"--keys", "N", "how many keys it is to hold"},
    {"--log-space", "SIZE", "the room for logs and receipts, as in 256M"},
    {"--ipv6-prefix", "BITS", "count each such IPv6 network as one client"},
    {"--format", "FORMAT", "the log's fields, as in nginx's log_format"},
    {"--trusted-proxies", "NETWORKS", "whose forwarded addresses count"},
    {"--match", "PATTERN", "only requests such as 'POST /login' or '/api/*'"},
    {"--host", "NAME", "the host of requests whose log names none"},
    {"--policy-file", NULL, "print a whole policy file to start from"},
    {"--listen", "HOST:PORT", "in place of the policy file's listen"},
    {"--config", "FILE", "the policy file"},
    {"--policy", "NAME", "a policy of that file, in place of rules"},
    {"--tier", "NAME", "a tier of that policy"},
    {"--store", "URL", "file:PATH, redis://HOST or another store"},
    {"--json", NULL, "print one line of JSON"},
    {"--quiet", NULL, "print no answer, only a receipt or an error"},
    {"--help", NULL, "print this help"},
    {"--version", NULL, "print the version"},
};
#define OPTION_COUNT (sizeof known / sizeof *known)

struct options options;
static unsigned given;
static const char *values[OPTION_COUNT];

const char *option_value(enum option id)
{
    return values[__builtin_ctz(id)];
}

bool has_option(unsigned ids)
{
    return (given & ids) != 0;
}

static unsigned id_of(const struct row *row)
{
    return 1U << (row - known);
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] != '\0';
}

/* NULL if the word names none of those allowed. */
static const struct row *look_up(const char *word, unsigned allowed)
{
    word = strcmp(word, "-h") == 0 ? "--help" : word;
    size_t len = strcspn(word, "=");
    for (const struct row *row = known; row < known + OPTION_COUNT; row++)
        if ((allowed & id_of(row)) && strlen(row->name) == len &&
            strncmp(word, row->name, len) == 0)
            return row;
    return NULL;
}

int options_find_name(int argc, char **argv, bool (*is_command)(const char *word))
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--") == 0)
            return i + 1 < argc ? i + 1 : 0;
        if (!is_option(argv[i]))
            return i;
        const struct row *row = look_up(argv[i], EVERY_OPTION);
        if (row == NULL || strchr(argv[i], '=') != NULL || i + 1 == argc)
            continue;
        i += id_of(row) == OPTION_WANT_RECEIPT ? !is_option(argv[i + 1]) && !is_command(argv[i + 1])
                                               : row->value != NULL;
    }
    return 0;
}

_Noreturn static void reject_option(const char *word)
{
    const char *shown = ESCAPED_BYTES(word, strcspn(word, "=:"));
    if (options.command == NULL)
        reject("%s needs a command; see ration --help", shown);
    reject("%s has no option %s; see ration %s --help, or put -- before what is not an option",
           options.command, shown, options.command);
}

/* `value` is NULL if there is none. */
static void set_value(const struct row *row, const char *value)
{
    if (value == NULL || *value == '\0')
        reject("%s needs a value: %s %s", row->name, row->name, row->value);
    if (has_option(id_of(row) & ~(unsigned)MAY_REPEAT))
        reject("%s is given twice; keep one", row->name);
    if (id_of(row) & MAY_REPEAT) {
        if (options.repeat_count == MAX_REPEATS)
            reject("%s is given too often; the most is %d", row->name, MAX_REPEATS);
        options.repeats[options.repeat_count++] = value;
    }
    if ((id_of(row) & MAY_HOLD_URL) == 0)
        reject_url(value);
    values[row - known] = value;
}

/* Returns the last word that belongs to the option. */
static char **read_option(char **word, unsigned allowed)
{
    const struct row *row = look_up(*word, allowed | OPTION_HELP | OPTION_VERSION);
    const char *equals = strchr(*word, '=');
    if (row == NULL)
        reject_option(*word);
    if (row->value == NULL && equals != NULL)
        reject("%s takes no value here", row->name);
    if (equals != NULL)
        set_value(row, equals + 1);
    else if (row->value != NULL)
        set_value(row, word[1] != NULL && strncmp(word[1], "--", 2) != 0 ? *++word : NULL);
    given |= id_of(row);
    return word;
}

void options_read(char **words, unsigned allowed)
{
    options.operands = words;
    bool ended = false;
    for (char **word = words; *word != NULL; word++) {
        if (ended || !is_option(*word)) {
            options.operands[options.operand_count++] = *word;
            options.before_dashes += !ended;
        } else if (strcmp(*word, "--") == 0) {
            ended = true;
        } else {
            word = read_option(word, allowed);
        }
    }
    options.operands[options.operand_count] = NULL;
    if (has_option(OPTION_JSON) && has_option(OPTION_QUIET))
        reject("give --json or --quiet, not both");
}

int64_t option_number(enum option id, const char *text, int64_t least, int64_t most)
{
    char *end;
    int64_t number = strtoll(text, &end, 10);
    if (end == text || end[strspn(end, " \t\r\n")] != '\0' || number < least || number > most)
        reject("%s \"%s\": write a whole number from %" PRId64 " to %" PRId64
               ", without separators",
               known[__builtin_ctz(id)].name, ESCAPED(text), least, most);
    return number;
}

void option_check(enum option id, ration_status status)
{
    if (status != RATION_OK)
        reject("%s: %s", known[__builtin_ctz(id)].name, last_error.message);
}

void options_print_help(unsigned allowed)
{
    for (const struct row *row = known; row < known + OPTION_COUNT; row++)
        if (allowed & id_of(row))
            printf("  %s %-*s %s\n", row->name, 25 - (int)strlen(row->name),
                   row->value != NULL ? row->value : "", row->help);
}
