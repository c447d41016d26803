#include "command.h"
#include "json/json.h"

#include <stdio.h>
#include <stdlib.h>

static json_t *json_of_check(const ration_config *config, const char *text)
{
    json_t *names = json_array();
    const ration_config_info *info = ration_config_describe(config);
    for (size_t i = 0; i < info->policy_count; i++)
        names = json_with_item(names, json_string(ration_policy_describe(info->policies[i])->name));
    return json_pack("{s:o, s:s}", "policies", names, "understood", text);
}

static int print_config(const struct session *session)
{
    size_t size = ration_config_format(session->config, NULL, 0) + 1;
    char *text = malloc(size);
    if (text == NULL)
        return report_no_memory();
    ration_config_format(session->config, text, size);
    int status = EXIT_DONE;
    if (session_option(session, OPTION_JSON) != NULL)
        status = report_json(json_of_check(session->config, text));
    else if (session_option(session, OPTION_QUIET) == NULL)
        fputs(text, stdout);
    free(text);
    return status;
}

static void warn(void *unused, const char *message)
{
    (void)unused;
    report_note("warning: %s", message);
}

static int check(struct session *session)
{
    const char *path = session_option(session, OPTION_CONFIG);
    if (session->options.operand_count + (path != NULL) != 1)
        return report_bad_input("check needs one policy file: ration check FILE");
    if (path == NULL)
        path = session->options.operands[0];
    STOP_UNLESS_DONE(options_refuse_url(path));
    STOP_UNLESS_DONE(
        session_status(session, ration_config_load(path, &session->config, &session->error)));
    STOP_UNLESS_DONE(
        session_status(session, ration_config_check(session->config, warn, NULL, &session->error)));
    return print_config(session);
}

const struct command check_command = {
    .name = "check",
    .operands = "FILE",
    .summary = "validate a policy file, and print what it means",
    .help = "Defaults are filled in and secrets masked. No store is created or reached. What is\n"
            "allowed, but unlikely to be meant, gets a warning on stderr.\n"
            "\n"
            "  ration check shop.ini\n",
    .options = OPTION_BIT(OPTION_CONFIG) | ANSWER_OPTIONS,
    .run = check,
};
