#include "answer.h"
#include "command.h"
#include "json/json.h"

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
    json_t *json;
    STOP_UNLESS_DONE(session_status(session, json_ask_stats(store, NULL, &json, &session->error)));
    const char *name = ration_store_describe(store)->name;
    json_int_t capacity = json_integer_value(json_object_get(json, "capacity"));
    if (capacity == 0)
        return answer(session, json, "%s grows by itself", name);
    return answer(session, json, "%s has room for %lld keys and %lld bytes of log space", name,
                  capacity, json_integer_value(json_object_get(json, "log_space")));
}

const struct command resize_command = {
    .name = "resize",
    .summary = "enlarge a file store while it is in use",
    .help = "A store grows by itself up to its ceiling; this also goes past that. Every process\n"
            "goes on, and no count is lost. A store is never made smaller.\n"
            "\n"
            "  ration resize --keys 2000000\n"
            "  ration resize --config shop.ini --log-space 256M\n",
    .options =
        STORE_OPTIONS | ANSWER_OPTIONS | OPTION_BIT(OPTION_KEYS) | OPTION_BIT(OPTION_LOG_SPACE),
    .run = resize,
};
