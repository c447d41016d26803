#include "config/token.h"

#include "config/lines.h"
#include "os/random.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define MAX_TOKEN_LEN 4096
#define MAX_FILE_MIB 1

ration_status token_set(ration_config *config, const char *token, ration_error *error)
{
    if (config->server.token != NULL)
        return fail(error, RATION_INVALID, "write either token or token_file, not both");
    size_t len = 0;
    while (token[len] > ' ' && token[len] <= '~')
        len++;
    if (token[len] != '\0' || len > MAX_TOKEN_LEN)
        return fail(error, RATION_INVALID,
                    "it must fit an HTTP header: up to %d ASCII characters, without spaces",
                    MAX_TOKEN_LEN);
    config->server.token = token;
    return RATION_OK;
}

static ration_status set_unknown_token(ration_config *config, ration_error *error)
{
    uint64_t words[2];
    TRY(random_draw(words, error));
    char text[RATION_TEXT_SIZE];
    snprintf(text, sizeof text, "%016" PRIx64 "%016" PRIx64, words[0], words[1]);
    const char *token = owned_copy(&config->owned, text);
    config->token_is_withheld = true;
    return token != NULL ? token_set(config, token, error) : fail_no_memory(error);
}

static ration_status read_token_file(ration_config *config, ration_error *error)
{
    char *rest;
    ration_status status =
        file_read("token's file", config->token_file, MAX_FILE_MIB, &config->files, &rest, error);
    if (status != RATION_OK)
        return errno == EACCES ? set_unknown_token(config, error) : status;
    if (owned_adopt(&config->owned, rest) == NULL)
        return fail_no_memory(error);
    const char *token = NULL;
    for (const char *line; (line = next_line(&rest)) != NULL;) {
        if (*line != '\0' && token != NULL)
            return fail(error, RATION_INVALID, "it has several lines; leave the token alone in it");
        if (*line != '\0')
            token = line;
    }
    if (token == NULL)
        return fail(error, RATION_INVALID, "it is empty; put the token in it");
    return token_set(config, token, error);
}

ration_status token_load(ration_config *config, ration_error *error)
{
    ration_status status = read_token_file(config, error);
    if (status != RATION_OK)
        error_prepend(error, "%s: ", SHOWN(config->token_file));
    return status;
}
