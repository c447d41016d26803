#include "answer.h"
#include "command.h"
#include "json/json.h"

#include <stdio.h>

#define ROW "%-13s %-16s %s\n"

static bool print_block(void *context, const ration_block_entry *entry)
{
    bool *any = context;
    if (!*any)
        printf(ROW, "ends in", "policy", "key");
    *any = true;
    char text[RATION_TEXT_SIZE];
    printf(ROW, duration_in_words(entry->ends_in_us, text),
           entry->policy != NULL ? ESCAPED(entry->policy) : "?",
           entry->key != NULL ? SHOWN_KEY(entry->key, entry->key_len) : "(no room for its text)");
    return !ferror(stdout);
}

static int list(struct session *session, ration_block_visitor *visit, void *context)
{
    return session_status(session, ration_list_blocks(session->store, session->policy, visit,
                                                      context, &session->error));
}

static int print_words(struct session *session)
{
    bool any = false;
    STOP_UNLESS_DONE(list(session, print_block, &any));
    if (!any)
        puts("no key is blocked");
    return EXIT_DONE;
}

static int print_json(struct session *session)
{
    json_t *rows = json_array();
    int status = list(session, json_add_block, (void *)&rows);
    if (status == EXIT_DONE)
        return report_json(json_of_blocks(rows));
    json_decref(rows);
    return status;
}

static int blocks(struct session *session)
{
    if (session_option(session, OPTION_POLICY) != NULL)
        STOP_UNLESS_DONE(session_name_policy(session));
    STOP_UNLESS_DONE(session_open_store(session, TAKE_IT_FOR_EMPTY));
    return session_option(session, OPTION_JSON) != NULL ? print_json(session)
                                                        : print_words(session);
}

const struct command blocks_command = {
    .name = "blocks",
    .summary = "list the keys that are blocked",
    .help = "Those of every policy, unless --policy names one, in no order.\n"
            "\n"
            "  ration blocks --config shop.ini\n"
            "  ration blocks --policy login --json\n",
    .options = POLICY_OPTIONS | JSON_OPTION,
    .run = blocks,
};
