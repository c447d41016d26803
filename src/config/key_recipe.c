#include "config/key_recipe.h"

#include "base/error.h"
#include "base/page.h"
#include "config/lines.h"

/* In the order of ration_key_source. */
static const char *const source_names[] = {"global", "ip",     "method",   "path",   "host",
                                           "query",  "cookie", "variable", "header", NULL};

const struct key_recipe app_key_recipe = {.text = "app",
                                          .part_count = 1,
                                          .listed = app_key_recipe.parts,
                                          .sources = SOURCE(VARIABLE),
                                          .parts = {{RATION_KEY_VARIABLE, NULL}}};

const char *key_label(const ration_key_part *part)
{
    return part == app_key_recipe.parts ? "app" : source_names[part->source];
}

static ration_status parse_part(const char *text, ration_key_part *part, ration_error *error)
{
    const char *rest = text;
    while (source_names[part->source] != NULL && !scan_word(&rest, source_names[part->source]))
        part->source++;
    bool understood = source_names[part->source] != NULL && *rest == '\0';
    if (1U << part->source & SECRET_SOURCES) {
        understood = scan_mark(&rest, ':');
        if (part->source == RATION_KEY_VARIABLE)
            scan_mark(&rest, '$');
        understood &= scan_peek(&rest) != '\0' && span_is_name(span_of(rest));
        part->name = rest;
    }
    if (!understood)
        return fail(error, RATION_INVALID,
                    "\"%s\" is not understood; write ip, or header:NAME as in header:X-Api-Key, "
                    "cookie:NAME, query:NAME, variable:NAME, host, path, method or global, or "
                    "several joined by +",
                    SHOWN(text));
    return RATION_OK;
}

static ration_status add_part(struct key_recipe *recipe, const char *text, ration_error *error)
{
    if (recipe->part_count == KEY_MAX_PARTS)
        return fail(error, RATION_INVALID, "a key has at most %d parts", KEY_MAX_PARTS);
    ration_key_part *part = &recipe->parts[recipe->part_count++];
    TRY(parse_part(text, part, error));
    for (const ration_key_part *earlier = recipe->parts; earlier < part; earlier++)
        if (earlier->source == part->source && span_is(span_of(earlier->name), part->name))
            return fail(error, RATION_INVALID, "it has %s twice; keep one", text);
    if (part->source > (recipe->listed != NULL ? recipe->listed->source : RATION_KEY_IP))
        recipe->listed = part;
    recipe->sources |= 1U << part->source;
    return RATION_OK;
}

ration_status key_recipe_parse(char *text, struct owned *owned, const struct key_recipe **recipe,
                               ration_error *error)
{
    struct page page = {.size = strlen(text) + 1};
    page.text = owned_zeroes(owned, page.size, 1);
    struct key_recipe *made = owned_zeroes(owned, 1, sizeof *made);
    if (page.text == NULL || made == NULL)
        return fail_no_memory(error);
    for (const ration_key_part *part = made->parts; text != NULL; part++) {
        TRY(add_part(made, trim(strsep(&text, "+")), error));
        page_put(&page, key_label(part));
        page_put(&page, part->name != NULL ? ":" : "");
        page_put(&page, part->name);
        page_put(&page, text != NULL ? "+" : "");
    }
    made->text = page_end(&page);
    *recipe = made;
    return RATION_OK;
}
