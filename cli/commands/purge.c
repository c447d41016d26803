#include "answer.h"
#include "command.h"

#include <inttypes.h>

static int purge(struct session *session)
{
    STOP_UNLESS_DONE(session_open_store_to_tidy(session));
    uint64_t released;
    STOP_UNLESS_DONE(
        session_status(session, ration_purge(session->store, &released, &session->error)));
    return answer(session, json_pack("{s:I}", "released", (json_int_t)released),
                  "released %" PRIu64 " expired key%s", released, released == 1 ? "" : "s");
}

const struct command purge_command = {
    .name = "purge",
    .summary = "release expired keys now",
    .help = "A file makes room as it goes, and Redis expires keys by itself. With --config, this\n"
            "also turns the tokens that release 0.2.0 left in Redis keys' names into digests.\n"
            "\n"
            "  ration purge --store file:/dev/shm/shop.ration\n",
    .options = STORE_OPTIONS | ANSWER_OPTIONS,
    .run = purge,
};
