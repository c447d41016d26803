#include "store/url_options.h"

#include "base/error.h"
#include "base/page.h"

const char *url_text(struct url *url, const char *name)
{
    for (struct url_option *option = url->options; option < url->options + url->option_count;
         option++) {
        if (!option->read && strcmp(option->name, name) == 0) {
            option->read = true;
            return option->value;
        }
    }
    return NULL;
}

ration_status url_count(struct url *url, const char *name, int64_t min, int64_t max, int64_t *value,
                        ration_error *error)
{
    const char *text = url_text(url, name);
    if (text != NULL && !is_number_within(text, min, max, value))
        return fail(error, RATION_INVALID, "%s=%s: write a whole number from %lld to %lld", name,
                    SHOWN(text), (long long)min, (long long)max);
    return RATION_OK;
}

ration_status url_size(struct url *url, const char *name, int64_t max, int64_t *value,
                       ration_error *error)
{
    const char *text = url_text(url, name);
    if (text != NULL &&
        (ration_size_parse(text, (uint64_t *)value, NULL) != RATION_OK || *value > max))
        return fail(error, RATION_INVALID, "%s=%s: write a size such as 64M, up to %lldM", name,
                    SHOWN(text), (long long)(max >> 20));
    return RATION_OK;
}

ration_status url_duration(struct url *url, const char *name, int64_t min_us, int64_t max_us,
                           int64_t *value_us, ration_error *error)
{
    const char *text = url_text(url, name);
    if (text == NULL)
        return RATION_OK;
    ration_status status = ration_duration_parse(text, value_us, error);
    TRY(fail_within(error, status, "%s: ", name));
    char min[RATION_TEXT_SIZE];
    char max[RATION_TEXT_SIZE];
    if (*value_us < min_us || *value_us > max_us)
        return fail(error, RATION_INVALID, "%s=%s: it must be %s to %s", name, SHOWN(text),
                    ration_duration_format(min_us, min), ration_duration_format(max_us, max));
    return RATION_OK;
}

ration_status url_choice(struct url *url, const char *name, const char *const *words, int *value,
                         ration_error *error)
{
    const char *text = url_text(url, name);
    if (text == NULL || (*value = index_of_word(text, words)) >= 0)
        return RATION_OK;
    struct page choices = PAGE_OF_SIZE(SHOWN_SIZE);
    for (size_t i = 0; words[i] != NULL; i++)
        page_put_item(&choices, i, words[i]);
    return fail(error, RATION_INVALID, "%s=%s: write one of %s", name, SHOWN(text),
                page_end(&choices));
}

ration_status url_finish(const struct url *url, const char *known, ration_error *error)
{
    for (size_t i = 0; i < url->option_count; i++) {
        const struct url_option *option = &url->options[i];
        if (option->read)
            continue;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(url->options[earlier].name, option->name) == 0)
                return fail(error, RATION_INVALID, "the option %s is given twice",
                            SHOWN(option->name));
        return fail(error, RATION_INVALID,
                    "there is no option \"%s\"; this store takes %s%snamespace, on_failure and "
                    "fallback",
                    SHOWN(option->name), known, *known != '\0' ? ", " : "");
    }
    return RATION_OK;
}
