/* The tally: its top keys over minutes and under a flood, its log, and its sharing. */
#include "support/check.h"

#include "tally/tally.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static ration_config *config;
static ration_tally *tally;
static struct sketch_row rows[100];
static size_t lines;

static int set_up(void **unused)
{
    (void)unused;
    const char *text = "[policy api]\nlimits = 1/h\n";
    return ration_tally_open(NULL, 0, &tally, NULL) ||
           ration_config_parse(text, strlen(text), "test", &config, NULL);
}

static int tear_down(void **unused)
{
    (void)unused;
    ration_tally_close(tally);
    ration_config_free(config);
    return 0;
}

static bool count_line(void *unused, const char *line)
{
    (void)unused;
    (void)line;
    lines++;
    return true;
}

/* Returns whether it was logged. */
static bool refuse(const char *key, int64_t now_us, int64_t retry_after_us)
{
    ration_member member = {ration_config_describe(config)->policies[0], .key = key,
                            .key_len = strlen(key), .result.retry_after_us = retry_after_us};
    ration_group group = {.members = &(const ration_member *){&member}, .count = 1};
    size_t before = lines;
    tally_add(tally->shared, &group, -1, count_line, NULL, now_us);
    return lines > before;
}

static size_t list(int64_t now_us, size_t room)
{
    return sketch_list(&tally->shared->refused, tally_minute(now_us), rows, room);
}

static uint64_t most_refused(int64_t now_us)
{
    return list(now_us, 1) == 1 ? rows[0].count : 0;
}

static const char *key_of(size_t row)
{
    const struct label *label = &rows[row].label;
    return text_of("%.*s", (int)label->key_len, label->text + label->name_len);
}

static void a_refusal_counts_for_five_minutes(void **unused)
{
    (void)unused;
    for (int64_t minute = 0; minute < 12; minute++) {
        refuse("alice", minute * RATION_MINUTE, 0);
        assert_int_equal(most_refused(minute * RATION_MINUTE), minute < 5 ? minute + 1 : 5);
    }
    assert_int_equal(most_refused(16 * RATION_MINUTE - 1), 1);
    assert_int_equal(most_refused(16 * RATION_MINUTE), 0);
    refuse("alice", RATION_DAY, 0);
    assert_int_equal(most_refused(RATION_DAY), 1);
}

static void a_flood_of_keys_hides_no_persistent_one(void **unused)
{
    (void)unused;
    tally->shared->seed = 1;
    for (int i = 0; i < 200000; i++) {
        refuse(text_of("flood-%d", i), i, 0);
        if (i % 500 == 0)
            refuse("early", i, 0);
        if (i % 100 == 0 && i >= 100000)
            refuse("late", i, 0);
    }
    assert_int_equal(list(200000, 4), 4);
    assert_string_equal(key_of(0), "late");
    assert_in_range(rows[0].count, 990, 1000);
    assert_string_equal(key_of(1), "early");
    assert_in_range(rows[1].count, 390, 400);
    assert_int_equal(rows[2].count, 1);
}

static void a_refusal_is_news_again_once_it_has_run_out(void **unused)
{
    (void)unused;
    assert_true(refuse("alice", 0, RATION_HOUR));
    assert_false(refuse("alice", RATION_HOUR - 1, 1));
    assert_true(refuse("alice", RATION_HOUR, 1));
    assert_false(refuse("alice", RATION_HOUR + 10 * RATION_SECOND - 1, 1));
    assert_true(refuse("alice", RATION_HOUR + 10 * RATION_SECOND, 1));
}

static void fifty_refusals_a_second_are_logged_and_the_rest_counted(void **unused)
{
    (void)unused;
    for (int i = 0; i < 200; i++)
        assert_int_equal(refuse(text_of("%d", i), i * (RATION_SECOND / 100), 0), i % 100 < 50);
    assert_int_equal(tally->shared->lines_dropped, 100);
}

static void long_keys_are_cut_but_kept_apart(void **unused)
{
    (void)unused;
    refuse(text_of("%0240d", 1), 0, 0);
    refuse(text_of("%0240d", 2), 0, 0);
    assert_int_equal(list(0, 4), 2);
    assert_string_equal(key_of(0), text_of("%0230d...", 0));
}

static void any_key_is_json(void **unused)
{
    (void)unused;
    refuse("z\xc3\xab\"\\\n", tally_now_us(), 0);
    refuse("\xff\"", tally_now_us(), 0);
    char *text = ration_tally_report(tally, config, RATION_REPORT_TOP);
    assert_non_null(strstr(text, "\"key\":\"z\xc3\xab\\u0022\\u005c\\u000a\",\"refused\":1}"));
    assert_non_null(strstr(text, "\"key\":\"\\u005cxff\\u005cx22\",\"refused\":1}"));
    free(text);
}

/* Each key is one letter repeated, so that a label made of two would show. */
static void add_for_ever(void)
{
    for (unsigned i = (unsigned)getpid();; i++) {
        char key[200] = "";
        memset(key, 'a' + (int)(i % 26), 1 + i % 199);
        refuse(key, 0, 0);
    }
}

static void killed_writers_leave_no_torn_key_and_hold_nobody_up(void **unused)
{
    (void)unused;
    struct meter *meter = tally_meter(tally->shared, "api");
    for (int round = 0; round < 20; round++) {
        uint64_t before = meter->counts[COUNT_REFUSED];
        pid_t children[2];
        for (size_t i = 0; i < 2; i++)
            if ((children[i] = fork()) == 0)
                add_for_ever();
        assert_true(children[0] > 0 && children[1] > 0);
        while (meter->counts[COUNT_REFUSED] < before + 1000)
            usleep(100);
        for (size_t i = 0; i < 2; i++)
            assert_true(kill(children[i], SIGKILL) == 0 && waitpid(children[i], NULL, 0) > 0);
        assert_int_equal(list(0, 100), 100);
        for (size_t row = 0; row < 100; row++)
            assert_int_equal(strspn(key_of(row), text_of("%.1s", key_of(row))),
                             rows[row].label.key_len);
    }
}

static void a_policy_files_tally_is_found_again_while_it_is_open(void **unused)
{
    (void)unused;
    char path[] = "/tmp/ration-tally-XXXXXX";
    close(mkstemp(path));
    ration_tally *first;
    ration_tally *again;
    assert_int_equal(ration_tally_open(path, 0, &first, NULL), RATION_OK);
    first->shared->lines_dropped = 7;
    for (uint32_t flags = 0; flags <= RATION_OPEN_EXISTING; flags++) {
        assert_int_equal(ration_tally_open(path, flags, &again, NULL), RATION_OK);
        assert_int_equal(again->shared->lines_dropped, 7);
        ration_tally_close(again);
    }
    ration_tally_close(first);
    assert_int_equal(ration_tally_open(path, RATION_OPEN_EXISTING, &again, NULL),
                     RATION_UNAVAILABLE);
    unlink(path);
}

#define tally_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        tally_test(a_refusal_counts_for_five_minutes),
        tally_test(a_flood_of_keys_hides_no_persistent_one),
        tally_test(a_refusal_is_news_again_once_it_has_run_out),
        tally_test(fifty_refusals_a_second_are_logged_and_the_rest_counted),
        tally_test(long_keys_are_cut_but_kept_apart),
        tally_test(any_key_is_json),
        tally_test(killed_writers_leave_no_torn_key_and_hold_nobody_up),
        tally_test(a_policy_files_tally_is_found_again_while_it_is_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
