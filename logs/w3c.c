/* The W3C extended format of IIS and CloudFront, in which a #Fields line names the columns. */
#include "logs/split.h"

bool w3c_read_directive(struct w3c *w3c, struct text line)
{
    static const char *const others[] = {
        "#Version:", "#Software:", "#Date:", "#Remark:", "#Start-Date:", "#End-Date:"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (text_starts_with(line, others[i]))
            return true;
    if (!text_skip(&line, "#Fields:"))
        return false;
    line.len = line.len < sizeof w3c->names ? line.len : sizeof w3c->names;
    line.at = memcpy(w3c->names, line.at, line.len);
    w3c->count = 0;
    for (struct text name; w3c->count < W3C_MAX_COLUMNS && (name = text_next_word(&line)).len > 0;)
        w3c->columns[w3c->count++] = meaning_of_name(name);
    return true;
}

/* Takes the first value off `*line`. Between tabs it may be empty or hold spaces; between spaces it
 * needs quotes for that. */
static struct text next_value(struct text *line, bool tabs)
{
    if (tabs)
        return text_trim(text_next_item(line, '\t'));
    *line = text_trim_start(*line);
    return text_skip(line, "\"") ? text_trim(text_next_item(line, '"')) : text_next_word(line);
}

/* IIS writes a list's spaces as + and CloudFront as %20. Of a long list only the end matters. */
static void decode_forwarded_for(struct w3c *w3c, struct text *list)
{
    struct text rest = *list;
    if (rest.len > sizeof w3c->forwarded_for)
        rest = text_after(rest, rest.len - sizeof w3c->forwarded_for);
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
