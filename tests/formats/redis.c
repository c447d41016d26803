/* The Redis contents of every format open whole. `test_formats_redis DIRECTORY` records new ones.
 */
#include "formats/kept.h"
#include "support/redis_rig.h"
#include "support/redis_server.h"

static redis_rig *rig;

static void set_servers_time(int64_t now_us)
{
    redis_rig_set_time(rig, now_us);
}

static ration_store *open_redis(void)
{
    return open_store(text_of("%s&prefix=kept:", redis_rig_url(rig)));
}

/* Redis contents are commands, one to a line, with the arguments in hex. */
static const char save_script[] =
    "local lines = {} "
    "local function put(...) "
    "  local words = {...} "
    "  for i = 2, #words do "
    "    words[i] = words[i]:gsub('.', function(c) return ('%02x'):format(c:byte()) end) end "
    "  lines[#lines + 1] = table.concat(words, ' ') .. '\\n' "
    "end "
    "for _, key in ipairs(redis.call('KEYS', '*')) do "
    "  if redis.call('TYPE', key).ok == 'string' then put('SET', key, redis.call('GET', key)) "
    "  else put('HSET', key, unpack(redis.call('HGETALL', key))) end "
    "  put('PEXPIREAT', key, ('%.0f'):format(redis.call('PEXPIRETIME', key))) "
    "end "
    "return table.concat(lines)";
static const char load_script[] =
    "for command, rest in ARGV[1]:gmatch('(%u+)([^\\n]*)') do "
    "  local words = {} "
    "  for word in rest:gmatch('%x+') do "
    "    words[#words + 1] = word:gsub('..', function(x) return string.char(tonumber(x, 16)) end) "
    "  end "
    "  redis.call(command, unpack(words)) "
    "end "
    "return 'loaded'";

static void record(void)
{
    ration_store *store = open_redis();
    fill(store, open_part("redis-receipts.txt", "w"));
    ration_close(store);
    redisReply *reply = redis_reply(redis_rig_server(rig, 0), "EVAL %s 0", save_script);
    FILE *contents = open_part("redis.txt", "w");
    fputs(reply->str, contents);
    fclose(contents);
    freeReplyObject(reply);
}

static void redis_contents_of_every_version_open_whole(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < VERSION_COUNT; i++) {
        use_version(i);
        static char contents[TEXT_SIZE];
        FILE *file = open_part("redis.txt", "r");
        contents[fread(contents, 1, sizeof contents - 1, file)] = '\0';
        fclose(file);
        redis_rig_command_all(rig, "FLUSHALL");
        assert_string_equal(
            redis_text(redis_rig_server(rig, 0), "EVAL %s 0 %s", load_script, contents), "loaded");
        assert_whole(open_redis(), open_part("redis-receipts.txt", "r"));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(redis_contents_of_every_version_open_whole),
    };
    rig = redis_rig_start("redis");
    on_time = set_servers_time;
    int failed = 0;
    if (argc == 2) {
        use_directory(argv[1]);
        record();
    } else {
        failed = cmocka_run_group_tests(tests, NULL, NULL);
    }
    redis_rig_stop(rig);
    ration_config_free(config);
    return failed;
}
