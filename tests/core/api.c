/* URLs, arguments, failure policies and sleeping: what comes before and after any store. */
#include "support/check.h"

#include "store/url_options.h"

#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static ration_store *open_url(const char *url)
{
    ration_store *store;
    assert_ok(ration_open(url, NULL, &store, &test_error));
    return store;
}

static void a_url_comes_apart_decoded(void **unused)
{
    (void)unused;
    static struct url url;
    assert_ok(
        url_parse("REDIS://me:p%40ss:w@[::1]:6380/2?prefix={a b}%26+&&x=", &url, &test_error));
    const char *const parts[][2] = {{url.scheme, "redis"},
                                    {url.user, "me"},
                                    {url.password, "p@ss:w"},
                                    {url.host, "::1"},
                                    {url.port, "6380"},
                                    {url.path, "/2"},
                                    {url_text(&url, "prefix"), "{a b}&+"},
                                    {url_text(&url, "x"), ""}};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        assert_string_equal(parts[i][0], parts[i][1]);
}

static void every_spelling_of_a_path_opens_the_same_file(void **unused)
{
    (void)unused;
    const char *path = text_of("%s/my store", scratch_directory());
    const char *urls[] = {text_of("%s?keys=10", path), text_of("file:%s", path),
                          text_of("file://%s", path),
                          text_of("FILE://localhost%s/my%%20store", scratch_directory())};
    for (int i = 0; i < 4; i++) {
        ration_store *store = open_url(urls[i]);
        ration_result result;
        assert_ok(ration_take(store, "k", 1, rule_of("9/h"), 1, &result, &test_error));
        assert_int_equal(result.used, i + 1);
        ration_close(store);
    }
}

static void a_bad_url_names_its_fault_creates_nothing_and_shows_no_password(void **unused)
{
    (void)unused;
    const char *path = scratch_path();
    const char *const cases[][2] = {
        {"", "empty"},
        {"localhost:6379", "no store \"localhost:\""},
        {"memory:name", "takes no name"},
        {"memory:?keys=5", "no option \"keys\""},
        {"memory:?on_failure=open", "one of error, accept"},
        {"file://tmp/store", "no host"},
        {" redis://:secret@host", "starts or ends with a space"},
        {"memory:\n", "line end"},
        {"127.0.0.1:6379", "neither a URL"},
        {":secret@cache:6379", "neither a URL"},
        {"redis//:secret@cache", "neither a URL"},
        {":memory:", "neither a URL"},
        {"redis://me:secret/1@host", "percent-encode"},
        {"redis://:1?secret@host", "percent-encode"},
        {"redis://:secret#@host", "percent-encode"},
        {"memory:?fallback=redis:", "fallback must be"},
        {text_of("%s?key=5", path), "takes keys, log_space"},
        {text_of("%s?max_size=0&keys=1,000", path), "whole number"},
        {text_of("%s?keys=5&keys=6", path), "twice"},
        {text_of("%s?log_space=1T", path), "such as 64M"},
        {text_of("%s?mode=660x", path), "octal"},
        {text_of("%s?timeout=5", path), "write 5s"},
        {text_of("%s?keys", path), "NAME=VALUE"},
        {text_of("file:%s%%00x", path), "NUL"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ration_store *store;
        assert_error(ration_open(cases[i][0], NULL, &store, &test_error), RATION_INVALID,
                     cases[i][1]);
        assert_null(store);
        assert_null(strstr(test_error.message, "secret"));
        assert_int_not_equal(access(path, F_OK), 0);
    }
}

static void a_bad_argument_changes_nothing_and_never_reads_as_accepted(void **unused)
{
    (void)unused;
    ration_store *store = open_url("memory:");
    const struct {
        ration_rule rule;
        int64_t cost;
        const char *words;
    } cases[] = {
        {{.limit = 0, .period_us = RATION_SECOND}, 1, "limit must be"},
        {{.limit = RATION_MAX_COUNT + 1, .period_us = RATION_SECOND}, 1, "limit must be"},
        {{.limit = 1, .period_us = 999}, 1, "period must be"},
        {{.limit = 1, .period_us = RATION_MAX_DURATION + 1}, 1, "period must be"},
        {{.limit = 1, .period_us = RATION_SECOND, .algorithm = 99}, 1, "no algorithm 99"},
        {{.limit = 1, .period_us = RATION_SECOND, .algorithm = RATION_BUCKET, .burst = -1},
         1,
         "burst must be"},
        {{.limit = 1, .period_us = RATION_SECOND, .flags = 2}, 1, "no flag"},
        {{.limit = 1, .period_us = RATION_SECOND}, 0, "cost must be"},
        {{.limit = 1, .period_us = RATION_SECOND}, RATION_MAX_COUNT + 1, "cost must be"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ration_result taken = {.accepted = true};
        ration_result waited = {.accepted = true};
        const ration_rule *rule = &cases[i].rule;
        int64_t cost = cases[i].cost;
        assert_error(ration_take(store, "k", 1, rule, cost, &taken, &test_error), RATION_INVALID,
                     cases[i].words);
        assert_error(ration_wait(store, "k", 1, rule, cost, 1, &waited, &test_error),
                     RATION_INVALID, cases[i].words);
        assert_error(ration_give_back(store, "k", 1, rule, cost, NULL, &test_error), RATION_INVALID,
                     cases[i].words);
        assert_false(taken.accepted || waited.accepted);
    }
    ration_result result;
    assert_int_equal(ration_take(NULL, "k", 1, rule_of("1/s"), 1, &result, NULL), RATION_INVALID);
    assert_int_equal(ration_wait(store, "k", 1, NULL, 1, 1, &result, NULL), RATION_INVALID);
    assert_int_equal(ration_wait(store, "k", 1, rule_of("1/s"), 1, -1, &result, NULL),
                     RATION_INVALID);
    assert_int_equal(ration_request_take(store, NULL, &result, NULL), RATION_INVALID);
    assert_int_equal(ration_request_take(store, &(ration_request){.cost = 1}, &result, NULL),
                     RATION_INVALID);
    ration_stats stats;
    assert_ok(ration_measure(store, &stats, &test_error));
    assert_int_equal(stats.live_keys, 0);
    ration_close(store);
}

/* A store whose one place is taken, so that every other key fails. */
static ration_store *open_full(const char *options)
{
    ration_store *store =
        open_url(text_of("%s?max_size=0&keys=1&log_space=0&%s", scratch_path(), options));
    ration_result result;
    assert_ok(ration_take(store, "first", 5, rule_of("1/h"), 1, &result, &test_error));
    assert_false(result.degraded);
    return store;
}

static bool passes_degraded(ration_store *store)
{
    ration_result result;
    test_error = (ration_error){0};
    assert_ok(ration_take(store, "k", 1, rule_of("2/h"), 1, &result, &test_error));
    assert_true(result.degraded && result.cause == RATION_FULL);
    assert_error(test_error.status, RATION_FULL, ration_store_describe(store)->name);
    assert_int_equal(result.retry_after_us > 0, !result.accepted);
    return result.accepted;
}

static void a_failure_policy_answers_and_says_so(void **unused)
{
    (void)unused;
    const char *options[] = {"on_failure=accept", "on_failure=refuse",
                             "on_failure=local&fallback=memory:"};
    const int passing[] = {5, 0, 2};
    for (size_t i = 0; i < 3; i++) {
        ration_store *store = open_full(options[i]);
        int passed = 0;
        for (int tries = 0; tries < 5; tries++)
            passed += passes_degraded(store);
        assert_int_equal(passed, passing[i]);
        ration_result result;
        assert_error(ration_take(store, "k", 1, rule_of("2/h"), 3, &result, &test_error),
                     RATION_NEVER_FITS, "never");
        ration_close(store);
    }
}

static void stores_that_share_a_fallback_keep_their_counts_apart(void **unused)
{
    (void)unused;
    const char *options = text_of("on_failure=local&fallback=file:%s?keys=10", scratch_path());
    ration_store *stores[] = {open_full(options), open_full(options)};
    for (int i = 0; i < 6; i++)
        assert_int_equal(passes_degraded(stores[i % 2]), i < 4);
    assert_ok(ration_clear(stores[0], "k", 1, &test_error));
    assert_true(passes_degraded(stores[0]));
    assert_false(passes_degraded(stores[1]));
    ration_close(stores[0]);
    ration_close(stores[1]);
}

static void the_options_name_a_fallback_and_each_limit_says_that_it_is_degraded(void **unused)
{
    (void)unused;
    ration_store *store;
    ration_options options = {.on_failure = RATION_ON_FAILURE_LOCAL, .fallback_url = "memory:"};
    assert_ok(ration_open(text_of("%s?max_size=0&keys=1", scratch_path()), &options, &store,
                          &test_error));
    ration_limit limits[] = {{.key = "a", .key_len = 1, .rule = *rule_of("1/h")},
                             {.key = "b", .key_len = 1, .rule = *rule_of("1/h")}};
    ration_result each[2];
    ration_result result;
    ration_request request = {.limits = limits, .limit_count = 2, .cost = 1, .each = each};
    for (int i = 0; i < 2; i++) {
        assert_ok(ration_request_take(store, &request, &result, &test_error));
        assert_int_equal(result.accepted, i == 0);
        assert_true(each[1].degraded && each[1].cause == RATION_FULL);
    }
    ration_close(store);
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static int64_t boot_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * RATION_SECOND + now.tv_nsec / 1000;
}

/* A sleep that began again after each of these signals would never end. */
static void signals_neither_shorten_nor_stretch_a_wait(void **unused)
{
    (void)unused;
    ration_store *store = open_url("memory:");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    int64_t start_us = boot_time_us();
    ration_result result;
    for (int i = 0; i < 2; i++)
        assert_ok(ration_wait(store, "k", 1, rule_of("1/200ms sliding"), 1, RATION_SECOND, &result,
                              &test_error));
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    assert_true(result.accepted && signals > 0);
    assert_true(boot_time_us() - start_us >= 200 * RATION_MILLISECOND);
    ration_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_url_comes_apart_decoded),
        cmocka_unit_test(every_spelling_of_a_path_opens_the_same_file),
        cmocka_unit_test(a_bad_url_names_its_fault_creates_nothing_and_shows_no_password),
        cmocka_unit_test(a_bad_argument_changes_nothing_and_never_reads_as_accepted),
        cmocka_unit_test(a_failure_policy_answers_and_says_so),
        cmocka_unit_test(stores_that_share_a_fallback_keep_their_counts_apart),
        cmocka_unit_test(the_options_name_a_fallback_and_each_limit_says_that_it_is_degraded),
        cmocka_unit_test(signals_neither_shorten_nor_stretch_a_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
