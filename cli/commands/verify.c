#include "answer.h"
#include "command.h"
#include "json/json.h"

static int verify(struct session *session)
{
    STOP_UNLESS_DONE(session_open_store(session, FAIL_WITHOUT_IT));
    STOP_UNLESS_DONE(session_status(session, ration_verify(session->store, &session->error)));
    const char *name = ration_store_describe(session->store)->name;
    return answer(session, json_pack("{s:o, s:b}", "store", json_of_message(name), "sound", true),
                  "%s is sound", name);
}

const struct command verify_command = {
    .name = "verify",
    .summary = "check a file store for damage",
    .help = "Takes go on meanwhile. Exits with 3, and names the first fault, if there is one.\n"
            "\n"
            "  ration verify --store file:/dev/shm/shop.ration\n",
    .options = STORE_OPTIONS | ANSWER_OPTIONS,
    .run = verify,
};
