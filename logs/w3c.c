#include "logs/w3c.h"

static const char *const directives[] = {
    "#Version:", "#Software:", "#Date:", "#Remark:", "#Start-Date:", "#End-Date:"};

static void read_columns(struct w3c *w3c, struct text names)
{
    names.len = names.len < sizeof w3c->names ? names.len : sizeof w3c->names;
    names.at = memcpy(w3c->names, names.at, names.len);
    w3c->count = 0;
    for (struct text name; w3c->count < W3C_MAX_COLUMNS && (name = text_next_word(&names)).len > 0;)
        w3c->columns[w3c->count++] = meaning_of_name(name);
}

bool w3c_read_directive(struct w3c *w3c, struct text line)
{
    if (text_skip(&line, "#Fields:")) {
        read_columns(w3c, line);
        return true;
    }
    for (size_t i = 0; i < sizeof directives / sizeof *directives; i++)
        if (text_starts_with(line, directives[i]))
            return true;
    return false;
}

/* Takes the first value off `*line`. Between tabs it may be empty or hold spaces; between spaces it
 * needs quotes for that. */
static struct text next_value(struct text *line, bool tabs)
{
    const char *end = text_end(*line);
    const char *at = tabs ? line->at : skip_blanks(line->at, end);
    bool quoted = !tabs && at < end && *at == '"';
    if (!tabs && !quoted)
        return text_next_word(line);
    at += quoted;
    const char *stop = memchr(at, quoted ? '"' : '\t', (size_t)(end - at));
    *line = text_between(stop != NULL ? stop + 1 : end, end);
    return text_trim(text_between(at, stop != NULL ? stop : end));
}

/* IIS writes a list's spaces as + and CloudFront as %20. Of a long list only the end matters. */
static void decode_forwarded_for(struct w3c *w3c, struct text *list)
{
    struct text rest = *list;
    if (rest.len > sizeof w3c->forwarded_for)
        rest = text_between(text_end(rest) - sizeof w3c->forwarded_for, text_end(rest));
    size_t len = 0;
    while (rest.len > 0) {
        if (!text_skip(&rest, "+") && !text_skip(&rest, "%20")) {
            w3c->forwarded_for[len++] = *rest.at++;
            rest.len--;
        }
    }
    *list = (struct text){w3c->forwarded_for, len};
}

bool w3c_split(struct w3c *w3c, struct text line, struct entry *entry)
{
    bool tabs = text_has_any(line, "\t");
    for (size_t i = 0; i < w3c->count; i++) {
        if (line.len == 0 && !tabs)
            return false;
        entry_add(entry, &w3c->columns[i], next_value(&line, tabs));
    }
    if (entry->fields[FIELD_FORWARDED].len > 0)
        decode_forwarded_for(w3c, &entry->fields[FIELD_FORWARDED]);
    return true;
}
