/* The list of network blocks and overrides. */
#include "redis/seam.h"

static ration_status try_write(const char *name, int64_t duration_us, bool keep_longer,
                               int64_t *left_us)
{
    struct order order = {name, strlen(name), "v; %\0.", 6, duration_us};
    return store->methods->write_order(store, &order, keep_longer, left_us, &test_error);
}

static int64_t write_order(const char *name, int64_t duration_us, bool keep_longer)
{
    int64_t left_us = 0;
    assert_ok(try_write(name, duration_us, keep_longer, &left_us));
    return left_us;
}

static struct seen {
    size_t count;
    int64_t total_us;
    char last_name[ORDER_MAX_NAME + 1];
} seen;

static void note(void *unused, const struct order *order)
{
    (void)unused;
    assert_int_equal(order->value_len, 6);
    assert_memory_equal(order->value, "v; %\0.", 6);
    *(char *)mempcpy(seen.last_name, order->name, order->name_len) = '\0';
    seen.total_us += order->ends_in_us;
    seen.count++;
}

static uint64_t read_since(uint64_t version)
{
    seen = (struct seen){0};
    assert_ok(store->methods->read_orders(store, &version, note, NULL, &test_error));
    return version;
}

static void orders_are_replaced_kept_if_longer_and_removed(void **state)
{
    (void)state;
    static const char name[] = "a b;%20\xff";
    redis_rig_command_all(rig, text_of("ACL SETUSER ann on >secret ~shop:* %s +cluster|slots",
                                       documented_commands()));
    use_url(
        text_of("redis+cluster://ann:secret@127.0.0.1:%d?prefix=shop:&timeout=60s", server->port));
    assert_int_equal(read_since(0), 0);
    assert_int_equal(write_order(name, RATION_HOUR, false), 0);
    uint64_t version = read_since(0);
    assert_string_equal(seen.last_name, name);
    assert_int_equal(write_order(name, RATION_MINUTE, true), RATION_HOUR);
    assert_int_equal(read_since(version), version);
    assert_int_equal(seen.count, 0);
    assert_int_equal(write_order(name, RATION_MINUTE, false), RATION_HOUR);
    assert_int_not_equal(read_since(version), version);
    assert_int_equal(seen.total_us, RATION_MINUTE);
    assert_int_equal(write_order(name, 0, false), RATION_MINUTE);
    assert_int_not_equal(read_since(version), version);
    assert_int_equal(seen.count, 0);
}

static void an_unchanged_list_costs_one_round_trip_and_one_field(void **state)
{
    (void)state;
    for (int i = 0; i < 100; i++)
        write_order(text_of("%d", i), RATION_HOUR, false);
    uint64_t version = read_since(0);
    assert_int_equal(seen.count, 100);
    redis_text(server, "CONFIG RESETSTAT");
    count_round_trips();
    assert_int_equal(read_since(version), version);
    assert_int_equal(round_trips, 1);
    assert_int_equal(commands_run(), 3); /* with the reset itself */
}

static void orders_lapse_and_their_key_expires_with_the_last(void **state)
{
    (void)state;
    write_order("long", RATION_HOUR, false);
    write_order("short", RATION_MINUTE, false);
    advance(RATION_MINUTE);
    read_since(0);
    assert_int_equal(seen.total_us, 59 * RATION_MINUTE);
    assert_int_equal(write_order("short", 0, false), 0);
    advance(RATION_HOUR);
    assert_string_equal(redis_text(server, "KEYS *"), "");
}

static void each_namespace_has_its_own(void **state)
{
    (void)state;
    write_order("a", RATION_HOUR, false);
    use_store("&namespace=shop");
    assert_int_equal(read_since(0), 0);
}

static void a_server_out_of_memory_still_takes_an_order(void **state)
{
    (void)state;
    redis_text(server, "CONFIG SET maxmemory 1");
    write_order("flood", RATION_HOUR, false);
    redis_text(server, "CONFIG SET maxmemory 0");
    read_since(0);
    assert_int_equal(seen.count, 1);
}

/* Adds to a list of one order as many as it can hold but one, which end in a minute. */
static const char plant[] =
    "local key, time = redis.call('KEYS', '*')[1], redis.call('TIME') "
    "local ends, parts = time[1] * 1e6 + time[2] + 60e6, {} "
    "for i = 1, 199998 do "
    "  local part = parts[i % 1024 + 1] or {redis.call('HGET', key, i % 1024 + 1) or ''} "
    "  parts[i % 1024 + 1], part[#part + 1] = part, string.format('%d n%d v%%3B%%20%%25%%00.;', "
    "ends, i) "
    "end "
    "for i, part in ipairs(parts) do redis.call('HSET', key, i, table.concat(part)) end "
    "local _, _, latest = struct.unpack('<ddd', redis.call('HGET', key, 'totals')) "
    "redis.call('HSET', key, 'filled', string.rep('1', 1024), "
    "  'totals', struct.pack('<ddd', 199999, ends, latest))";

static void the_longest_list_is_read_in_pieces_and_takes_no_more_until_some_lapse(void **state)
{
    (void)state;
    write_order("first", RATION_HOUR, false);
    redis_text(server, "EVAL %s 0", plant);
    write_order("last", RATION_HOUR, false);
    assert_error(try_write("more", RATION_HOUR, false, &(int64_t){0}), RATION_INVALID, "200000");
    assert_int_equal(write_order("last", RATION_DAY, false), RATION_HOUR);
    count_round_trips();
    read_since(0);
    assert_int_equal(seen.count, MAX_ORDERS);
    assert_in_range(round_trips, 20, 60);
    advance(RATION_MINUTE);
    write_order("more", RATION_HOUR, false);
    read_since(0);
    assert_int_equal(seen.count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test(an_unchanged_list_costs_one_round_trip_and_one_field),
        test(orders_lapse_and_their_key_expires_with_the_last),
        test(each_namespace_has_its_own),
        test(a_server_out_of_memory_still_takes_an_order),
        test(the_longest_list_is_read_in_pieces_and_takes_no_more_until_some_lapse),
    };
    const struct CMUnitTest on_a_cluster[] = {test(orders_are_replaced_kept_if_longer_and_removed)};
    use_rig((struct redis_plan){.shape = "redis"});
    int failures = cmocka_run_group_tests(tests, NULL, stop_rig);
    use_rig((struct redis_plan){.shape = "cluster"});
    return failures + cmocka_run_group_tests(on_a_cluster, NULL, stop_rig);
}
