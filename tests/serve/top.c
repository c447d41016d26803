/* The table of the most refused keys, over minutes and under a flood. */
#include "support/check.h"

#include "server/core/top.h"

#include <string.h>

static ration_config *config;
static struct top *top;
static struct top_row rows[4];

static int set_up(void **unused)
{
    (void)unused;
    const char *text = "[policy api]\nlimits = 1/h\n";
    top = top_make();
    return top == NULL || ration_config_parse(text, strlen(text), "test", &config, NULL);
}

static int tear_down(void **unused)
{
    (void)unused;
    top_free(top);
    ration_config_free(config);
    return 0;
}

static bool refuse(const char *key, int64_t now_us, int64_t retry_after_us)
{
    ration_request request =
        ration_policy_request(ration_config_policy_at(config, 0), key, strlen(key));
    return top_add(top, &request, &(ration_result){.retry_after_us = retry_after_us}, now_us);
}

static uint64_t most_refused(int64_t now_us)
{
    return top_list(top, rows, 1, now_us) == 1 ? rows[0].refused : 0;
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
    for (int i = 0; i < 200000; i++) {
        refuse(text_of("flood-%d", i), i, 0);
        if (i % 500 == 0)
            refuse("early", i, 0);
        if (i % 100 == 0 && i >= 100000)
            refuse("late", i, 0);
    }
    assert_int_equal(top_list(top, rows, 4, 200000), 4);
    assert_memory_equal(rows[0].key, "late", rows[0].key_len);
    assert_in_range(rows[0].refused, 990, 1000);
    assert_memory_equal(rows[1].key, "early", rows[1].key_len);
    assert_in_range(rows[1].refused, 390, 400);
    assert_int_equal(rows[2].refused, 1);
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

static void long_keys_are_cut_but_kept_apart(void **unused)
{
    (void)unused;
    refuse(text_of("%0200d", 1), 0, 0);
    refuse(text_of("%0200d", 2), 0, 0);
    assert_int_equal(top_list(top, rows, 4, 0), 2);
    assert_int_equal(rows[0].key_len, TOP_KEY_SIZE);
    assert_memory_equal(rows[0].key + TOP_KEY_SIZE - 4, "0...", 4);
}

#define top_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        top_test(a_refusal_counts_for_five_minutes),
        top_test(a_flood_of_keys_hides_no_persistent_one),
        top_test(a_refusal_is_news_again_once_it_has_run_out),
        top_test(long_keys_are_cut_but_kept_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
