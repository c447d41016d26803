#include "answer.h"
#include "command.h"

static int blocks(struct session *session)
{
    return answer_list(session, false);
}

const struct command blocks_command = {
    .name = "blocks",
    .summary = "list the keys and networks that are blocked",
    .help = "Those of every policy, unless --policy names one, in no order.\n"
            "\n"
            "  ration blocks --config shop.ini\n"
            "  ration blocks --policy login --json\n",
    .options = POLICY_OPTIONS | JSON_OPTION,
    .run = blocks,
};
