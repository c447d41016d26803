#include "replay/setting.h"

#include <stdlib.h>
#include <string.h>

static char *format_config(const ration_config *config)
{
    size_t size = ration_config_format(config, NULL, 0) + 1;
    char *text = malloc(size);
    if (text != NULL)
        ration_config_format(config, text, size);
    return text;
}

/* The next line of that setting, or NULL. */
static char *next_setting(char **rest, const char *name)
{
    for (char *line; (line = strsep(rest, "\n")) != NULL;)
        if (strncmp(line, name, strlen(name)) == 0 && line[strlen(name)] == ' ')
            return line;
    return NULL;
}

bool setting_has_query(const ration_config *config)
{
    char *text = format_config(config);
    bool found = false;
    for (char *rest = text, *line; !found && (line = next_setting(&rest, "match")) != NULL;)
        found = strchr(line, '?') != NULL;
    free(text);
    return found;
}

void setting_copy(const ration_config *config, const char *name, FILE *out)
{
    char *text = format_config(config);
    char *rest = text;
    const char *line = next_setting(&rest, name);
    if (line != NULL)
        fprintf(out, "%s\n", line);
    free(text);
}
