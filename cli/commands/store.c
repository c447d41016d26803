/* The commands that look after a whole store. */
#include "answer.h"
#include "commands.h"

#include <inttypes.h>

int command_stats(void)
{
    session_open_store(FAIL_WITHOUT_IT);
    json_t *stats;
    ration_status status = json_ask_stats(session.store, session.config, &stats, &last_error);
    if (status == RATION_INVALID && session.config == NULL)
        reject("%s; with --config FILE, stats counts each policy's keys on Redis too",
               last_error.message);
    must(status);

    json_int_t size = field_integer(stats, "size");
    json_int_t max_size = field_integer(stats, "max_size");
    say("store      %s\n", field_text(stats, "store"));
    if (max_size != 0) {
        say("live keys  %lld\n", field_integer(stats, "live_keys"));
        say("log space  %lld bytes\n", field_integer(stats, "log_space_used"));
        say("size       %lld bytes, %.1f%% of the ceiling of %lld\n", size,
            100.0 * (double)size / (double)max_size, max_size);
    }
    if (field_integer(stats, "format") != 0)
        say("format     %lld\n", field_integer(stats, "format"));
    const json_t *policies = json_object_get(stats, "policies");
    if (json_array_size(policies) > 0)
        say("\nlive keys  policy\n");
    for (size_t i = 0; i < json_array_size(policies); i++) {
        const json_t *row = json_array_get(policies, i);
        say("%9lld  %s\n", field_integer(row, "live_keys"), field_text(row, "policy"));
    }
    if (json_array_size(policies) > 0 && field_integer(stats, "unattributed_keys") > 0)
        say("%9lld  (from format 1, and not known until they are next used)\n",
            field_integer(stats, "unattributed_keys"));
    return answer(stats);
}

int command_resize(void)
{
    const char *count = option_value(OPTION_KEYS);
    const char *size = option_value(OPTION_LOG_SPACE);
    int64_t keys = count != NULL ? option_number(OPTION_KEYS, count, 1, RATION_MAX_QUOTA) : 0;
    uint64_t log_space = 0;
    if (size != NULL)
        option_check(OPTION_LOG_SPACE, ration_size_parse(size, &log_space, &last_error));
    if (keys == 0 && log_space == 0)
        reject("resize needs a larger size: --keys N, --log-space SIZE, or both");
    session_open_store(FAIL_WITHOUT_IT);
    must(ration_resize(session.store, (uint64_t)keys, log_space, &last_error));

    json_t *stats;
    must(json_ask_stats(session.store, NULL, &stats, &last_error));
    if (field_integer(stats, "capacity") == 0)
        say("%s grows by itself\n", field_text(stats, "store"));
    else
        say("%s has room for %lld keys and %lld bytes of log space\n", field_text(stats, "store"),
            field_integer(stats, "capacity"), field_integer(stats, "log_space"));
    return answer(stats);
}

int command_verify(void)
{
    session_open_store(FAIL_WITHOUT_IT);
    must(ration_verify(session.store, &last_error));
    const char *name = ration_store_describe(session.store)->name;
    say("%s is sound\n", name);
    return answer(json_pack("{s:o, s:b}", "store", json_of_message(name), "sound", true));
}

int command_purge(void)
{
    session_open_store(TAKE_IT_FOR_EMPTY | RATION_OPEN_DIGEST_KEYS);
    uint64_t released;
    must(ration_purge(session.store, &released, &last_error));
    say("released %" PRIu64 " expired key%s\n", released, released == 1 ? "" : "s");
    return answer(json_pack("{s:I}", "released", (json_int_t)released));
}
