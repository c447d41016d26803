/* The list of orders in a local store, through the store's own methods. */
#include "local/fixture.h"

#include "store/store.h"

#include <stdio.h>
#include <stdlib.h>

static ration_store *store;
static char path[256];

static void open_new(const char *options)
{
    snprintf(path, sizeof path, "%s", scratch_path());
    *test_clock() = START_US;
    store = open_store(text_of("%s?%s", path, options));
}

static ration_status write_order(const char *name, const char *value, int64_t ends_in_us)
{
    struct order order = {name, strlen(name), value, strlen(value), ends_in_us};
    return store->methods->write_order(store, &order, false, &(int64_t){0}, &test_error);
}

struct reading {
    uint64_t version;
    int count;
    size_t value_len; /* of the last */
};

static void count_order(void *reading, const struct order *order)
{
    ((struct reading *)reading)->count++;
    ((struct reading *)reading)->value_len = order->value_len;
}

static struct reading read_orders(void)
{
    struct reading reading = {0};
    assert_ok(
        store->methods->read_orders(store, &reading.version, count_order, &reading, &test_error));
    assert_int_equal(reading.version, *store->orders_version);
    return reading;
}

static void orders_outgrow_a_flooded_ceiling_up_to_their_own_limit(void **unused)
{
    (void)unused;
    open_new("max_size=256K");
    ration_result result;
    for (int64_t key = 0; key < 20000; key++)
        (void)!ration_take(store, &key, sizeof key, rule_of("5/day"), 1, &result, NULL);
    uint64_t live_keys = stats_of(store).live_keys;
    assert_true(live_keys < 10000);
    for (int i = 0; i < MAX_ORDERS; i++)
        assert_ok(write_order(text_of("%d", i), "", i < 10 ? S : RATION_HOUR));
    assert_error(write_order("one more", "", S), RATION_INVALID, "the most");
    assert_ok(write_order("77", "another value", RATION_HOUR));
    *test_clock() += S;
    assert_ok(write_order("one more", "", S));
    assert_int_equal(read_orders().count, MAX_ORDERS - 9);
    assert_int_equal(stats_of(store).live_keys, live_keys);
    ration_close(store);
}

static void open_again(void)
{
    store = open_store(path);
}

static void replace_the_order(void)
{
    assert_ok(write_order("name", "a value that is too long for the chunk", RATION_HOUR));
}

static void a_kill_leaves_one_value_or_the_other_and_never_an_old_version(void **unused)
{
    (void)unused;
    open_new("keys=10&log_space=1K");
    assert_ok(write_order("name", "old", RATION_HOUR));
    uint64_t version = read_orders().version;
    ration_close(store);
    static struct image images[MOST_IMAGES];
    size_t count = images_record(path, open_again, replace_the_order, EACH_INSTRUCTION, images);
    for (size_t i = 0; i < count; free(images[i++].bytes)) {
        image_write(path, images[i]);
        open_again();
        struct reading reading = read_orders();
        assert_int_equal(reading.count, 1);
        assert_true(reading.value_len == 3 ? i + 1 < count
                                           : reading.value_len == 38 && reading.version != version);
        assert_sound_and_leakless(store);
        ration_close(store);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orders_outgrow_a_flooded_ceiling_up_to_their_own_limit),
        cmocka_unit_test(a_kill_leaves_one_value_or_the_other_and_never_an_old_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
