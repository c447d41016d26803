#include "answer.h"
#include "command.h"
#include "json/json.h"

#include <inttypes.h>

static int read_sizes(struct session *session, int64_t *keys, uint64_t *log_space)
{
    const char *size = session_option(session, OPTION_LOG_SPACE);
    STOP_UNLESS_DONE(options_number(&session->options, OPTION_KEYS, RATION_MAX_QUOTA, keys));
    if (size != NULL && ration_size_parse(size, log_space, &session->error) != RATION_OK)
        return report_bad_input("--log-space: %s", session->error.message);
    if (*keys == 0 && *log_space == 0)
        return report_bad_input("resize needs a larger size: --keys N, --log-space SIZE, or both");
    return EXIT_DONE;
}

static int resize(struct session *session)
{
    int64_t keys = 0;
    uint64_t log_space = 0;
    STOP_UNLESS_DONE(read_sizes(session, &keys, &log_space));
    STOP_UNLESS_DONE(session_open_store(session, FAIL_WITHOUT_IT));
    ration_store *store = session->store;
    STOP_UNLESS_DONE(
        session_status(session, ration_resize(store, (uint64_t)keys, log_space, &session->error)));
    ration_stats stats;
    STOP_UNLESS_DONE(session_status(session, ration_measure(store, &stats, &session->error)));
    json_t *json = json_of_stats(store, &stats, NULL, NULL);
    if (stats.capacity == 0)
        return answer(session, json, "%s grows by itself", ration_store_name(store));
    return answer(session, json,
                  "%s has room for %" PRIu64 " keys and %" PRIu64 " bytes of log space",
                  ration_store_name(store), stats.capacity, stats.log_space);
}

const struct command resize_command = {
    .name = "resize",
    .summary = "enlarge a file store while it is in use",
    .help = "Every process goes on, and no count is lost. A store is never made smaller.\n"
            "\n"
            "  ration resize --keys 2000000\n"
            "  ration resize --config shop.ini --log-space 256M\n",
    .options =
        STORE_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_KEYS) | OPTION_BIT(OPTION_LOG_SPACE),
    .run = resize,
};
