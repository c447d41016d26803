#include "config/tiers_rows.h"

#include "base/buffer.h"
#include "config/config.h"
#include "config/lines.h"

#define LONGEST_SHOWN_NAME 16
#define MAX_COLUMNS 64
#define MAX_TITLE_LINES 5
#define SEPARATORS ",;\t"

struct tiers_rows {
    char *rest;
    const ration_policy *policy;
    int line;         /* of the last row */
    int joined_lines; /* that it had after its first */
    bool has_begun;   /* with a header or a row */
    char separator;   /* that the header has; else NUL */
    size_t key_column;
    size_t tier_column;
    struct buffer room; /* for a row's cells */
};

struct cells {
    char *texts[MAX_COLUMNS];
    size_t count;
    size_t filled[MAX_COLUMNS]; /* the columns that are not empty */
    size_t filled_count;
};

struct row {
    char *key; /* NULL for a line that lists nobody */
    const ration_policy *tier;
};

ration_status fail_no_such_tier(const ration_policy *policy, const char *name, ration_error *error)
{
    struct page known = PAGE_OF_SIZE(SHOWN_SIZE);
    for (size_t i = 0; i < policy->tier_count; i++)
        page_put_item(&known, i, policy->tiers[i]->tier_name);
    /* On a line that lacks its tier, the last word is part of a secret. */
    bool could_be_secret = strlen(name) > LONGEST_SHOWN_NAME || !span_is_name(span_of(name)) ||
                           strpbrk(name, DECIMAL_DIGITS) != NULL;
    return fail(error, RATION_INVALID,
                "[policy %s] has no tier \"%s\"; end the line with one of its tiers (%s), or add "
                "tier.NAME there; a header row names its columns key and tier",
                policy->scope.name, could_be_secret ? MASK : name,
                known.len > 0 ? page_end(&known) : "it has none");
}

/* ---- Cells ----------------------------------------------------------------------------------- */

/* Copies the cells to `out`, which is as long as the line. In quotes, "" stands for a quote. False
 * if a quote is not closed. */
static bool split(const char *line, char separator, char *out, struct cells *cells)
{
    cells->count = cells->filled_count = 0;
    for (bool goes_on = true; goes_on && cells->count < MAX_COLUMNS; goes_on = *line++ != '\0') {
        char *cell = out;
        line += separator != ' ' ? strspn(line, " ") : 0;
        bool is_quoted = *line == '"';
        for (line += is_quoted; *line != '\0' && (is_quoted || *line != separator); line++) {
            if (is_quoted && *line == '"' && line[1] != '"')
                is_quoted = false;
            else
                *out++ = *(line += is_quoted && *line == '"');
        }
        if (is_quoted)
            return false;
        *out++ = '\0';
        cells->texts[cells->count] = unquote(trim(cell));
        if (*cells->texts[cells->count] != '\0')
            cells->filled[cells->filled_count++] = cells->count;
        cells->count++;
    }
    return true;
}

static const ration_policy *tier_in(const struct tiers_rows *rows, char *cell)
{
    cell[strcspn(cell, "#")] = '\0';
    return policy_find_tier(rows->policy, unquote(trim(cell)));
}

/* ---- A header row ---------------------------------------------------------------------------- */

/* Whether a heading such as "API key" or "tier_name" has one of the words. */
static bool has_word(const char *heading, const char *words)
{
    for (const char *c = heading; *c != '\0'; c++) {
        const char *rest = c;
        if ((c == heading || !is_letter(c[-1])) && is_letter(*c) && scan_word(&rest, words))
            return true;
    }
    return false;
}

/* How many columns but `other` have such a heading. `*column` gets the last. */
static size_t find_column(const struct cells *cells, const char *words, size_t other,
                          size_t *column)
{
    size_t count = 0;
    for (size_t i = 0; i < cells->count; i++) {
        if (i != other && has_word(cells->texts[i], words)) {
            *column = i;
            count++;
        }
    }
    return count;
}

static bool find_columns(const struct cells *cells, char separator, size_t *key, size_t *tier)
{
    static const char *const key_words[] = {
        "key keys apikey token authorization secret",
        "ip cidr network address value cookie session agent host path"};
    size_t tier_count = find_column(cells, "tier", MAX_COLUMNS, tier);
    if (tier_count == 0)
        tier_count = find_column(cells, "tiers plan level class group", MAX_COLUMNS, tier);
    if (cells->filled_count < 2 || tier_count != 1)
        return false;
    if (cells->filled_count == 2 && separator != ' ') {
        *key = cells->filled[*tier == cells->filled[0]];
        return strpbrk(cells->texts[*key], DECIMAL_DIGITS) == NULL;
    }
    size_t key_count = 0;
    for (size_t i = 0; i < sizeof key_words / sizeof *key_words && key_count == 0; i++)
        key_count = find_column(cells, key_words[i], *tier, key);
    return key_count == 1;
}

static bool read_header(struct tiers_rows *rows, const char *line, char *room)
{
    for (const char *separator = SEPARATORS " "; *separator != '\0'; separator++) {
        struct cells cells;
        size_t key;
        size_t tier;
        if (!split(line, *separator, room, &cells) ||
            !find_columns(&cells, *separator, &key, &tier))
            continue;
        /* Lines that were typed are lined up with any number of blanks. */
        bool is_typed = is_blank(*separator) && key < tier &&
                        tier == cells.filled[cells.filled_count - 1] &&
                        (*separator == ' ' || cells.filled_count == 2);
        if (!is_typed && *separator == ' ')
            return false;
        rows->separator = (char)(is_typed ? '\0' : *separator);
        rows->key_column = key;
        rows->tier_column = tier;
        return true;
    }
    return false;
}

/* ---- A row ----------------------------------------------------------------------------------- */

static ration_status read_columns(const struct tiers_rows *rows, const char *line, char *room,
                                  struct row *row, ration_error *error)
{
    struct cells cells;
    if (!split(line, rows->separator, room, &cells))
        return fail(error, RATION_INVALID, "a quote is not closed");
    if (rows->tier_column >= cells.count || rows->key_column >= cells.count)
        return fail(error, RATION_INVALID, "the row has fewer columns than the header");
    if (*cells.texts[rows->tier_column] == '\0')
        return RATION_OK;
    row->key = cells.texts[rows->key_column];
    row->tier = tier_in(rows, cells.texts[rows->tier_column]);
    if (row->tier == NULL)
        return fail_no_such_tier(rows->policy, cells.texts[rows->tier_column], error);
    return RATION_OK;
}

/* Without a header, the key and the tier are the first two cells. */
static bool read_cells(const struct tiers_rows *rows, const char *line, char *room, struct row *row)
{
    for (const char *separator = SEPARATORS; *separator != '\0'; separator++) {
        struct cells cells;
        if (!split(line, *separator, room, &cells) || cells.filled_count < 2)
            continue;
        *row =
            (struct row){cells.texts[cells.filled[0]], tier_in(rows, cells.texts[cells.filled[1]])};
        if (row->tier != NULL)
            return true;
    }
    return false;
}

/* "abc: pro" and "abc = pro" would list a value that no client sends. */
static bool ends_in_a_separator(const char *key)
{
    size_t len = strlen(key);
    if (len >= 2 && key[len - 1] == '=')
        return is_blank(key[len - 2]);
    if (len >= 2 && key[len - 1] == ':')
        return key[len - 2] != ':'; /* as in 2001:db8:: */
    return len > 0 && strchr(",;:", key[len - 1]) != NULL;
}

/* The last word is the tier. */
static ration_status read_words(const struct tiers_rows *rows, const char *line, char *room,
                                struct row *row, ration_error *error)
{
    memcpy(room, line, strlen(line) + 1);
    room = trim(room);
    *find_comment(room, "#") = '\0';
    char *name = cut_last_word(trim(room));
    if (name == NULL && strpbrk(room, SEPARATORS) == NULL)
        return fail(error, RATION_INVALID,
                    "the line has one word; write a key, a space and a tier, as in 10.0.0.0/8 pro");
    row->tier = name != NULL ? tier_in(rows, name) : NULL;
    if (row->tier == NULL) {
        for (name = name != NULL ? name : room; strpbrk(name, SEPARATORS) != NULL;)
            name = strpbrk(name, SEPARATORS) + 1;
        return fail_no_such_tier(rows->policy, unquote(name), error);
    }
    char *written = trim(room);
    row->key = unquote(written);
    if (row->key == written && ends_in_a_separator(written))
        return fail(error, RATION_INVALID,
                    "spaces, a comma or a semicolon part a key from its tier; remove the %c, or "
                    "put the key in quotes",
                    written[strlen(written) - 1]);
    return RATION_OK;
}

static ration_status read_line(struct tiers_rows *rows, const char *line, struct row *row,
                               ration_error *error)
{
    char *room = buffer_room(&rows->room, strlen(line) + 3);
    if (room == NULL)
        return fail_no_memory(error);
    bool has_columns = rows->separator != '\0' && strchr(line, rows->separator) != NULL;
    ration_status status = has_columns ? read_columns(rows, line, room, row, error)
                                       : read_words(rows, line, room, row, error);
    if (status != RATION_OK && (has_columns || !read_cells(rows, line, room, row))) {
        row->key = NULL;
        /* Files that were joined end to end have a header each. */
        bool may_be_header = !rows->has_begun || rows->key_column != rows->tier_column;
        if (!may_be_header || !read_header(rows, line, room))
            return status;
    }
    rows->has_begun = true;
    return RATION_OK;
}

/* Under a header, a cell in quotes may have line ends. They become spaces. */
static char *next_whole_row(struct tiers_rows *rows)
{
    rows->line += 1 + rows->joined_lines;
    rows->joined_lines = 0;
    char *c = rows->rest;
    const char ends[] = {'\r', '\n', rows->separator, '\0'};
    for (bool goes_on = rows->separator != '\0' && *c != '#'; goes_on; goes_on = *c++ == ends[2]) {
        for (char *closing; *c == '"' && (closing = strchr(c + 1, '"')) != NULL; c++) {
            if (closing[1] != '"' && strchr(ends, closing[1]) == NULL)
                break;
            for (; c < closing; c++) {
                rows->joined_lines += *c == '\n';
                *c = (char)(*c == '\r' || *c == '\n' ? ' ' : *c);
            }
        }
        c += strcspn(c, ends);
    }
    return next_line(&rows->rest);
}

/* The next that is not blank or a comment. */
static char *next_row(struct tiers_rows *rows)
{
    for (char *line; (line = next_whole_row(rows)) != NULL;) {
        use_plain_spaces(line);
        if (line[strspn(line, " \t")] != '#' && line[strspn(line, SEPARATORS " \"")] != '\0')
            return line;
    }
    return NULL;
}

/* A line that cannot be read is a fault, unless it turns out to be a title above the header. */
static bool skip_to_header(struct tiers_rows *rows)
{
    if (rows->has_begun)
        return false;
    struct row row = {0};
    for (char *line; rows->line <= MAX_TITLE_LINES && (line = next_row(rows)) != NULL;)
        if (read_line(rows, line, &row, NULL) == RATION_OK)
            return row.key == NULL;
    return false;
}

ration_status tiers_rows_read(char *text, const ration_policy *policy, row_visitor *visit,
                              void *context, int *line, ration_error *error)
{
    struct tiers_rows rows = {.rest = text, .policy = policy};
    buffer_init(&rows.room);
    ration_status status = RATION_OK;
    while (status == RATION_OK && (text = next_row(&rows)) != NULL) {
        *line = rows.line;
        struct row row = {0};
        status = read_line(&rows, text, &row, error);
        if (status != RATION_OK)
            status = skip_to_header(&rows) ? RATION_OK : status;
        else if (row.key != NULL)
            status = *row.key != '\0' ? visit(context, row.key, row.tier, *line, error)
                                      : fail(error, RATION_INVALID, "the key is empty");
    }
    buffer_free(&rows.room);
    return status;
}
