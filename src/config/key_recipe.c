#include "config/key_recipe.h"

#include "base/error.h"
#include "base/page.h"
#include "config/lines.h"

const char *const key_source_names[] = {"global", "ip",    "method", "path",
                                        "host",   "query", "header", NULL};

/* Authorization, and Proxy-Authorization and the like. */
static bool holds_credentials(const char *header)
{
    size_t len = strlen(header);
    size_t end_len = strlen("authorization");
    return len >= end_len && span_is(span_of(header + len - end_len), "authorization");
}

static ration_status parse_part(const char *text, struct key_part *part, ration_error *error)
{
    const char *rest = text;
    while (key_source_names[part->source] != NULL &&
           !scan_word(&rest, key_source_names[part->source]))
        part->source++;
    bool understood = key_source_names[part->source] != NULL && *rest == '\0';
    if (part->source == FROM_HEADER || part->source == FROM_QUERY) {
        understood =
            scan_mark(&rest, ':') && scan_peek(&rest) != '\0' && span_is_name(span_of(rest));
        part->name = rest;
        part->is_credentials = part->source == FROM_HEADER && holds_credentials(rest);
    }
    if (!understood)
        return fail(error, RATION_INVALID,
                    "\"%s\" is not understood; write ip, or header:NAME as in header:X-Api-Key, "
                    "query:NAME, host, path, method or global, or several joined by +",
                    SHOWN(text));
    return RATION_OK;
}

static ration_status add_part(struct key_recipe *recipe, const char *text, ration_error *error)
{
    struct key_part *part = &recipe->parts[recipe->part_count++];
    TRY(parse_part(text, part, error));
    for (const struct key_part *earlier = recipe->parts; earlier < part; earlier++)
        if (earlier->source == part->source && span_is(span_of(earlier->name), part->name))
            return fail(error, RATION_INVALID, "it has %s twice; keep one", text);
    if (part->source > (recipe->listed != NULL ? recipe->listed->source : FROM_IP))
        recipe->listed = part;
    recipe->needs_route |= part->source > FROM_IP && part->source != FROM_HEADER;
    recipe->needs_path |= part->source == FROM_PATH || part->source == FROM_QUERY;
    return RATION_OK;
}

static void write_recipe(struct page *page, const struct key_recipe *recipe)
{
    for (size_t i = 0; i < recipe->part_count; i++) {
        const struct key_part *part = &recipe->parts[i];
        page_put(page, i > 0 ? "+" : "");
        page_put(page, key_source_names[part->source]);
        page_put(page, part->name != NULL ? ":" : "");
        page_put(page, part->name);
    }
}

ration_status key_recipe_parse(char *text, struct owned *owned, const struct key_recipe **recipe,
                               ration_error *error)
{
    size_t count = 1;
    for (const char *c = text; *c != '\0'; c++)
        count += *c == '+';
    if (count > KEY_MAX_PARTS)
        return fail(error, RATION_INVALID, "a key has at most %d parts", KEY_MAX_PARTS);
    struct page page = {.size = strlen(text) + 1};
    page.text = owned_zeroes(owned, page.size, 1);
    struct key_recipe *made = owned_zeroes(owned, 1, sizeof *made + count * sizeof *made->parts);
    if (page.text == NULL || made == NULL)
        return fail_no_memory(error);
    while (text != NULL)
        TRY(add_part(made, trim(strsep(&text, "+")), error));
    write_recipe(&page, made);
    made->text = page_end(&page);
    *recipe = made;
    return RATION_OK;
}
