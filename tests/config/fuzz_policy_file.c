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
    /* The test opens no file of the fuzzer's choosing. */
    char *text = input_text(data, size);
    bool names_a_file = strcasestr(text, "tiers") != NULL ||
                        strcasestr(text, "token_file") != NULL ||
                        strcasestr(text, "token-file") != NULL;
    free(text);
    if (names_a_file)
        return 0;
    char *first = listing_of((const char *)data, size);
    if (first == NULL)
        return 0;
    for (const char *c = first; *c != '\0'; c++)
        require(*c == '\n' || (unsigned char)*c >= ' ');
    char *second = listing_of(first, strlen(first));
    require(second != NULL && strcmp(first, second) == 0);
    free(first);
    free(second);
    return 0;
}
