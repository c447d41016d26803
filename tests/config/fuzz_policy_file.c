/* A policy file gets a one-line message, or a listing that reads back as itself. */
#include "../core/fuzz_input.h"

/* NULL if the text is refused. */
static char *listing_of(const char *text, size_t len)
{
    ration_config *config;
    ration_error error;
    if (ration_config_parse(text, len, "fuzz", &config, &error) != RATION_OK) {
        for (const char *c = error.message; *c != '\0'; c++)
            require((unsigned char)*c >= ' ');
        return NULL;
    }
    size_t size = ration_config_format(config, NULL, 0) + 1;
    char *listing = malloc(size);
    require(ration_config_format(config, listing, size) == strlen(listing));
    ration_config_free(config);
    return listing;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *first = listing_of((const char *)data, size);
    if (first == NULL)
        return 0;
    for (const char *c = first; *c != '\0'; c++)
        require(*c == '\n' || (*c >= ' ' && *c <= '~'));
    char *second = listing_of(first, strlen(first));
    require(second != NULL && strcmp(first, second) == 0);
    free(first);
    free(second);
    return 0;
}
