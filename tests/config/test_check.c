#include "fixture.h"

#include <sys/stat.h>
#include <unistd.h>

static char warnings[4096];

static void note(void *context, const char *message)
{
    (void)context;
    size_t len = strlen(warnings);
    snprintf(warnings + len, sizeof warnings - len, "%s\n", message);
}

static ration_status check(const char *text)
{
    assert_ok(try_parse(text));
    warnings[0] = '\0';
    return ration_config_check(config, note, NULL, &test_error);
}

static void what_opening_or_serving_would_reject_is_rejected(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"[store]\nurl = file:/a?kyes=5\n", "there is no option \"kyes\""},
        {"[store]\nurl = file:/a?keys=many\n", "keys=many"},
        {"[store]\nurl = memory:?fallback=file:/a?kyes=5\n", "kyes"},
#ifdef RATION_REDIS
        {"[store]\nurl = redis://127.0.0.1:1?pool=many\n", "pool=many"},
#endif
        {"[server]\nlisten = 0.0.0.0:8429\n", "shop.ini: listen: 0.0.0.0:8429 is beyond loopback"},
        {"[server]\nlisten = [::]:8429\n", "set token in [server]"},
    };
    for (size_t i = 0; i < COUNT(faults); i++)
        assert_error(check(text_of(API "%s", faults[i][0])), RATION_INVALID, faults[i][1]);
}

static void a_sound_file_passes_in_silence_and_creates_no_store(void **state)
{
    (void)state;
    static const char *const sound[] = {
        "[server]\nlisten = localhost:1\n",
        "[server]\nlisten = [::1]:1\n",
        "[server]\nlisten = unix:/run/ration.sock\n",
        "[server]\nlisten = 0.0.0.0:1\ntoken = a$b\n",
        "match = /*, PURGE localhost/a\nskip = OPTIONS /*, /static/*\npenalty = 1m, 1h\n",
    };
    const char *path = scratch_path();
    for (size_t i = 0; i < COUNT(sound); i++) {
        assert_ok(check(text_of("[store]\nurl = %s\n" API "%s", path, sound[i])));
        assert_string_equal(warnings, "");
    }
    assert_int_equal(access(path, F_OK), -1);
}

static void what_is_unlikely_to_be_meant_is_warned_of(void **state)
{
    (void)state;
    static const char *const doubts[][2] = {
        {"[server]\n", "shop.ini: it has no policy"},
        {API "[server]\ntoken = $TOKEN\n", "is taken literally"},
        {API "[server]\ntrusted_proxies = 0.0.0.0/0\n", "each client can choose its own key"},
        {API "skip = /a\n", "shop.ini:1: [policy api] has a skip but no match"},
        {API "match = PSOT /a\n", "the method PSOT"},
        {API "match = api/v1/*\n", "for the host api; if that is part of the path"},
        {API "match = /a/*, GET /b\nskip = /*\n", "skips all that it matches"},
        {API "match = /.*\n", "write /* for every path"},
        {API "match = /users/[0-9]+\n", "looks like a regular expression"},
        {API "match = .example.com/*\n", "*.example.com for subdomains"},
        {API "tiers = /dev/null\n", "lists nobody"},
        {API "key = global\npenalty = 1h\n", "blocks everybody"},
        {API "penalty = 1m, 1h\npenalty_memory = 0\n", "only the penalty's first step"},
        {"[policy a]\nlimits = 5/s ; 900 tokens/min\n", "which starts a comment"},
    };
    for (size_t i = 0; i < COUNT(doubts); i++) {
        assert_ok(check(doubts[i][0]));
        if (strstr(warnings, doubts[i][1]) == NULL || strchr(warnings, '\n')[1] != '\0')
            fail_test("%s got: %s", doubts[i][0], warnings);
        assert_null(strstr(warnings, "TOKEN"));
    }
    char *many = repeated("", "[policy p%zu]\nmatch = /*\nlimits = 1/s\n", 33, "");
    assert_ok(check(many));
    assert_non_null(strstr(warnings, "33 policies match /*"));
    free(many);
}

static int load_as_an_application(void *path)
{
    const uid_t nobody = 65534;
    if (geteuid() == 0 && seteuid(nobody) != 0)
        return 1;
    assert_error(check(text_of(API "[server]\ntoken_file = %s\n", (const char *)path)),
                 RATION_INVALID, "this user may not read");
    assert_int_equal(strlen(ration_config_describe(config)->server.token), 32);
    return forget_config(NULL);
}

static void a_token_that_is_kept_from_an_application_fails_only_the_check(void **state)
{
    (void)state;
    char *path = strdup(write_file(scratch_path(), "secret\n"));
    assert_int_equal(chmod(path, 0), 0);
    assert_int_equal(child_wait(child_start(load_as_an_application, path)), 0);
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(what_opening_or_serving_would_reject_is_rejected),
        TEST(a_sound_file_passes_in_silence_and_creates_no_store),
        TEST(what_is_unlikely_to_be_meant_is_warned_of),
        TEST(a_token_that_is_kept_from_an_application_fails_only_the_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
