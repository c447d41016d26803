/* Reading a rule as people type it:
 *
 *     LIMIT [UNIT] / PERIOD [ALGORITHM] [counter] [OPTION=VALUE...]
 *     LIMIT concurrent [lease=DURATION]
 */
#include "base/span.h"
#include "rule/duration.h"
#include "rule/rule.h"
#include "rule/zone.h"

#include <stdio.h>
#include <time.h>

#define REQUEST_WORDS                                                                              \
    "r req reqs request requests hit hits call calls query queries try tries attempt attempts "    \
    "times"
#define MONEY_WORDS "usd eur aud cad nzd dollar dollars euro euros"
#define DEFAULT_LEASE_US (30 * RATION_SECOND)

/* ---- The unit and the period ----------------------------------------------------------------- */

static size_t word_len(const char *text)
{
    size_t len = 0;
    while (is_letter(text[len]) || (len > 0 && (is_digit(text[len]) || text[len] == '_')))
        len++;
    return len;
}

/* "/", "per", or the dash of "5-S". */
static bool scan_per(const char **text)
{
    if (scan_peek(text) == '-' && is_letter((*text)[1]))
        return scan_mark(text, '-');
    return scan_mark(text, '/') || scan_word(text, "per");
}

/* Reads the word before the slash, if there is one. */
static ration_status scan_unit(const char **text, ration_rule *rule, ration_error *error)
{
    scan_peek(text);
    size_t len = word_len(*text);
    const char *after = *text + len;
    if (len > 0 && *after == '-' && strchr(after, '/') != NULL)
        return fail(error, RATION_INVALID, "a unit's name has no dash; write _ in its place");
    if (len == 0 || !scan_per(&after))
        return RATION_OK;
    if (len >= RATION_UNIT_SIZE)
        return fail(error, RATION_INVALID, "a unit's name has at most %d letters",
                    RATION_UNIT_SIZE - 1);
    char unit[RATION_UNIT_SIZE] = "";
    span_lower(span_at(*text, len), unit);
    *text += len;
    if (is_one_of(unit, REQUEST_WORDS))
        return RATION_OK;
    if (len == 1 || is_one_of(unit, "million millions billion billions mio bn"))
        return fail(error, RATION_INVALID,
                    "\"%s\" could be a unit or a multiple; write the number and the unit in full",
                    unit);
    memcpy(rule->unit, unit, sizeof unit);
    return RATION_OK;
}

/* "rps" and its kin, which are a unit, a slash and a period in one word. */
static bool scan_rate(const char **text, int64_t *period_us)
{
    *period_us = scan_word(text, "rps qps")   ? RATION_SECOND
                 : scan_word(text, "rpm qpm") ? RATION_MINUTE
                 : scan_word(text, "rph qph") ? RATION_HOUR
                 : scan_word(text, "rpd qpd") ? RATION_DAY
                                              : 0;
    return *period_us != 0;
}

/* Only a calendar has months and years, and there "31d" is not a month. */
static ration_status scan_calendar_period(const char **text, const char *lead, int64_t *period_us,
                                          ration_error *error)
{
    const char *rest = *text;
    scan_mark(&rest, '1');
    *period_us = scan_month_or_year(&rest);
    if (*period_us != 0)
        *text = rest;
    else if (scan_duration(text, lead, period_us, NULL) != RATION_OK || *period_us > RATION_WEEK)
        return fail(error, RATION_INVALID, CALENDAR_PERIODS);
    return RATION_OK;
}

static ration_status scan_period(const char **text, ration_rule *rule, ration_error *error)
{
    if (scan_rate(text, &rule->period_us))
        return RATION_OK;
    TRY(scan_unit(text, rule, error));
    char lead[RATION_TEXT_SIZE];
    snprintf(lead, sizeof lead, "%" PRId64 "%s%s/", rule->limit, rule_has_unit(rule) ? " " : "",
             rule->unit);
    if (scan_word(text, "in every each"))
        return fail(error, RATION_INVALID, "a slash stands before the period; write %s%s", lead,
                    SHOWN(*text + strspn(*text, " ")));
    if (!scan_per(text))
        return fail(error, RATION_INVALID,
                    "a period must follow the limit; write %smin or %s10s, for example", lead,
                    lead);
    return strcasestr(*text, "calendar") != NULL
               ? scan_calendar_period(text, lead, &rule->period_us, error)
               : scan_duration(text, lead, &rule->period_us, error);
}

/* ---- The limit ------------------------------------------------------------------------------- */

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* `number` is the limit as it was written, and stands for `parts` / `scale`. A longer period would
 * change what a budget means, so the way out is a smaller unit. */
static ration_status explain_fraction_of_unit(const char *number, int64_t parts, int64_t scale,
                                              const char *unit, ration_error *error)
{
    int len = (int)least((int64_t)strspn(number, DECIMAL_DIGITS ".,"), 30);
    if (scale <= 100 && is_one_of(unit, MONEY_WORDS))
        return fail(error, RATION_INVALID,
                    "the limit must be a whole number, so count cents: write %" PRId64
                    " cents in place of %.*s %s",
                    parts * (100 / scale), len, number, unit);
    return fail(error, RATION_INVALID,
                "the limit must be a whole number, so count a smaller unit than %s, such as cents "
                "or bytes, and give costs in that unit too",
                unit);
}

/* `number` is at the start of "0.1/s" or "49,99 eur/month". */
static ration_status explain_fraction(const char *number, ration_error *error)
{
    const char *text = number;
    int64_t parts = 0;
    scan_number(&text, &parts);
    scan_peek(&text);
    const char *digit = text + 1;
    text = digit + strspn(digit, DECIMAL_DIGITS);
    int64_t scale = 1;
    for (; digit + strspn(digit, "0") < text && parts < RATION_MAX_QUOTA && scale < 1000000000;
         digit++) {
        parts = parts * 10 + (*digit - '0');
        scale *= 10;
    }
    bool exact = digit + strspn(digit, "0") == text && parts > 0 && parts < RATION_MAX_QUOTA;
    if (exact && scale == 1)
        return fail(error, RATION_INVALID, "write the limit without decimals: %" PRId64, parts);

    ration_rule rule = {0};
    bool has_period = scan_period(&text, &rule, NULL) == RATION_OK;
    if (rule_has_unit(&rule))
        return explain_fraction_of_unit(number, parts, exact ? scale : INT64_MAX, rule.unit, error);
    int64_t divisor = common_divisor(parts, scale);
    if (!exact || !has_period || strcasestr(text, "calendar") != NULL ||
        parts / divisor > RATION_MAX_COUNT ||
        product(rule.period_us, scale / divisor) > RATION_MAX_DURATION)
        return fail(error, RATION_INVALID,
                    "the limit must be a whole number; round it, or count cents if it is money");
    /* The same rate over a longer period. */
    return fail(
        error, RATION_INVALID, "the limit must be a whole number; write %" PRId64 "/%s",
        parts / divisor,
        ration_duration_format(rule.period_us * (scale / divisor), (char[RATION_TEXT_SIZE]){0}));
}

/* `text` is at the comma of Laravel's "60,1", which means 60 in one minute. */
static bool is_count_of_minutes(const char *text, int64_t *minutes)
{
    return scan_mark(&text, ',') && strspn(text, DECIMAL_DIGITS) != 3 &&
           scan_number(&text, minutes) && scan_peek(&text) == '\0';
}

static ration_status scan_count(const char **text, const char *what, int64_t *count,
                                ration_error *error)
{
    *count = 0;
    scan_peek(text);
    const char *number = *text;
    bool read = scan_number(text, count);
    char next = scan_peek(text);
    size_t more_digits = next != '\0' ? strspn(*text + 1, DECIMAL_DIGITS) : 0;
    int64_t minutes = 0;
    bool has_minutes = is_count_of_minutes(*text, &minutes);
    /* Either mark may part thousands as well, as in 1.000 and 1,00,000. */
    if ((next == '.' || (next == ',' && !has_minutes)) && more_digits > 0 &&
        (more_digits != 3 || *count == 0) && (*text)[1 + more_digits] != next)
        return *what == 'l' ? explain_fraction(number, error)
                            : fail(error, RATION_INVALID, "the %s must be a whole number", what);
    if (*count > RATION_MAX_QUOTA)
        return fail(error, RATION_INVALID,
                    "the %s must be 1 to 2147483647, or %" PRId64
                    " in a window with a unit or a calendar",
                    what, RATION_MAX_QUOTA);
    if (!read || *count == 0)
        return fail(error, RATION_INVALID,
                    "the %s must be a whole number from 1 to 2147483647, as in %s", what,
                    *what == 'l' ? "100/min" : "50/s bucket burst=100");
    if (scan_word(text, "k thousand"))
        return fail(error, RATION_INVALID, "write the %s in full: %" PRId64 "000", what, *count);
    if (has_minutes)
        return fail(error, RATION_INVALID,
                    "if the second number is minutes, write %" PRId64 "/%.*" PRId64 "min", *count,
                    minutes != 1, minutes != 1 ? minutes : 0);
    if (more_digits > 0 && ascii_lower(next) == 'e')
        return fail(error, RATION_INVALID,
                    "write the %s in full, as a whole number without an exponent", what);
    if (is_digit(next) || (more_digits > 0 && strchr(",._'", next) != NULL))
        return fail(error, RATION_INVALID,
                    "the %s must be a whole number without separators; write 1000, not 1,000",
                    what);
    return RATION_OK;
}

/* ---- The algorithm and its options ----------------------------------------------------------- */

static ration_status scan_burst(const char **text, ration_rule *rule, ration_error *error)
{
    return scan_count(text, "burst", &rule->burst, error);
}

static ration_status scan_lease(const char **text, ration_rule *rule, ration_error *error)
{
    return scan_duration(text, "lease=", &rule->period_us, error);
}

/* "5", "05", "05:30" or "0530". */
static bool scan_hours_and_minutes(const char **text, int64_t *total_min)
{
    size_t digits = strspn(*text, DECIMAL_DIGITS);
    int64_t hours = 0;
    int64_t minutes = 0;
    if (digits == 3 || digits > 4 || !scan_number(text, &hours))
        return false;
    if (digits == 4) {
        minutes = hours % 100;
        hours /= 100;
    } else if (**text == ':' && strspn(++*text, DECIMAL_DIGITS) == 2) {
        scan_number(text, &minutes);
    }
    *total_min = hours * 60 + minutes;
    return hours < 24 && minutes < 60 && is_digit((*text)[-1]);
}

static ration_status scan_zone(const char **text, ration_rule *rule, ration_error *error)
{
    char sign = scan_peek(text);
    size_t len = strcspn(*text, " \t\r\n,;\xc2");
    const char *rest = *text;
    bool utc = scan_word(&rest, "utc gmt z") && !is_digit(*rest); /* GMT0 is a zone */
    if (utc) {
        *text = rest;
        sign = scan_peek(text);
    } else if (len > 0 && sign != '+' && sign != '-' && !is_digit(sign)) {
        char name[MAX_ZONE_NAME_LEN + 2]; /* so that one that is too long stays so */
        snprintf(name, sizeof name, "%.*s", (int)least((int64_t)len, sizeof name), *text);
        *text += len;
        return zone_load(name, &rule->calendar.zone, error);
    }
    int64_t offset_min = 0;
    bool has_sign = scan_mark(text, '+') || scan_mark(text, '-');
    if (has_sign ? !scan_hours_and_minutes(text, &offset_min) : !utc)
        return fail(error, RATION_INVALID,
                    "write a zone, as in tz=Europe/Berlin, or the offset from UTC with its sign, "
                    "as in tz=+05:30");
    rule->calendar.utc_offset_min = (int32_t)(sign == '-' ? -offset_min : offset_min);
    return RATION_OK;
}

static ration_status scan_from(const char **text, ration_rule *rule, ration_error *error)
{
    int64_t year = 0;
    int64_t month = 0;
    int64_t day = 0;
    bool read = scan_number(text, &year) && scan_mark(text, '-') && scan_number(text, &month) &&
                scan_mark(text, '-') && scan_number(text, &day);
    if (!read || year < 1971 || year > 2148 || month > 12 || day > 31)
        return fail(error, RATION_INVALID,
                    "write a date from 1971 to 2148, year first, as in from=2024-01-31");
    struct tm date = {.tm_year = (int)year - 1900, .tm_mon = (int)month - 1, .tm_mday = (int)day};
    rule->calendar.from_day = (int32_t)(timegm(&date) / (RATION_DAY / RATION_SECOND));
    /* timegm() has turned 30 February into a day of March. */
    if (date.tm_mon != month - 1 || date.tm_mday != day)
        return fail(error, RATION_INVALID, "there is no day %d-%02d-%02d", (int)year, (int)month,
                    (int)day);
    return RATION_OK;
}

static const struct option {
    const char *name;
    const char *plural;
    ration_algorithm algorithm; /* the one that has it */
    ration_status (*scan)(const char **text, ration_rule *rule, ration_error *error);
} options[] = {
    {"burst", "bursts", RATION_BUCKET, scan_burst},
    {"lease", "leases", RATION_CONCURRENT, scan_lease},
    {"tz", "zones", RATION_CALENDAR, scan_zone},
    {"from", "dates", RATION_CALENDAR, scan_from},
};
#define OPTION_ROWS (sizeof options / sizeof *options)

/* Any algorithm that follows a period. */
static bool scan_algorithm(const char **text, ration_algorithm *algorithm)
{
    const char *rest = *text;
    if (scan_word(&rest, "token") && scan_word(&rest, "bucket"))
        scan_word(text, "token");
    for (size_t i = 0; i < ALGORITHM_ROWS; i++) {
        if (algorithms[i].kind != KIND_LEASE && scan_word(text, algorithms[i].read)) {
            scan_word(text, "window");
            *algorithm = (ration_algorithm)i;
            return true;
        }
    }
    return false;
}

static ration_status explain_rest(const char *text, ration_error *error)
{
    const char *next = text + (*text == ';' || *text == ',');
    if (is_digit(scan_peek(&next)))
        return fail(error, RATION_INVALID,
                    "each rule stands by itself; give \"%s\" as a second rule", SHOWN(next));
    if (scan_word(&next, "concurrent"))
        return fail(error, RATION_INVALID,
                    "jobs at once have no period; write 3 concurrent lease=30s, for example");
    return fail(error, RATION_INVALID,
                "\"%s\" is not understood; after the period come renew, counter, sliding, "
                "bucket with burst=N, or calendar with tz= and from=",
                SHOWN(text));
}

static ration_status scan_option(const char **text, ration_rule *rule, bool given[OPTION_ROWS],
                                 ration_error *error)
{
    for (size_t i = 0; i < OPTION_ROWS; i++) {
        if (!scan_word(text, options[i].name))
            continue;
        if (given[i])
            return fail(error, RATION_INVALID, "it gives two %s; keep one", options[i].plural);
        given[i] = true;
        scan_mark(text, '=');
        return options[i].scan(text, rule, error);
    }
    return explain_rest(*text, error);
}

static ration_status scan_options(const char **text, ration_rule *rule, ration_error *error)
{
    bool named = rule->algorithm == RATION_CONCURRENT;
    bool given[OPTION_ROWS] = {0};
    while (scan_peek(text) != '\0') {
        if (scan_word(text, "counter"))
            rule->flags = RATION_COUNTER;
        else if (!scan_algorithm(text, &rule->algorithm))
            TRY(scan_option(text, rule, given, error));
        else if (named)
            return fail(error, RATION_INVALID, "it names two algorithms; keep one");
        else
            named = true;
    }
    for (size_t i = 0; i < OPTION_ROWS; i++) {
        const char *word = algorithms[options[i].algorithm].written;
        if (given[i] && options[i].algorithm != rule->algorithm)
            return fail(error, RATION_INVALID, "%s= belongs to a %s rule; %s%s", options[i].name,
                        word, options[i].scan == scan_lease ? "write 3 " : "add the word ", word);
    }
    return RATION_OK;
}

/* ---- Whole rules ----------------------------------------------------------------------------- */

static ration_status scan_rule(const char *text, ration_rule *rule, ration_error *error)
{
    TRY(scan_count(&text, "limit", &rule->limit, error));
    if (scan_word(&text, algorithms[RATION_CONCURRENT].read)) {
        scan_word(&text, REQUEST_WORDS " jobs");
        rule->algorithm = RATION_CONCURRENT;
        rule->period_us = DEFAULT_LEASE_US;
    } else {
        TRY(scan_period(&text, rule, error));
    }
    TRY(scan_options(&text, rule, error));
    return rule_check(rule, error);
}

ration_status ration_rule_parse(const char *text, ration_rule *rule, ration_error *error)
{
    if (text == NULL || rule == NULL)
        return fail(error, RATION_INVALID, "the text or the rule is NULL");
    *rule = (ration_rule){0};
    ration_status status = scan_rule(text, rule, error);
    if (status != RATION_OK)
        *rule = (ration_rule){0};
    return fail_within(error, status, "rule \"%s\": ", SHOWN(text));
}
