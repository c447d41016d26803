/* What becomes of the states of formats 1 and 2. tests/formats has whole databases of them. */
#include "redis/seam.h"
#include "store/redis/handle.h"

#include <stdlib.h>

#define S RATION_SECOND

/* Writes the hash of "k" as format 2 did. `states` is Lua that calls these three, with times in
 * seconds from now, and a period of 0 for a key's only rule. */
static void plant(const char *states)
{
    static const char tools[] =
        "local time = redis.call('TIME'); local now = time[1] * 1e6 + time[2] "
        "local list = struct.pack('<d', now) "
        "local function state(tag, period, left, first, second) "
        "  local id = tag .. struct.pack('<I7', 8e6 * period) "
        "  list = list .. struct.pack('<c8dI4I4', id, now + left * 1e6, first, second or 0) "
        "  return id "
        "end "
        "local function log(period, left, times) "
        "  local id = state('l', period, left, #times) "
        "  for i, at in ipairs(times) do redis.call('HSET', KEYS[1], id .. struct.pack('<I4', i - "
        "1), "
        "    struct.pack('<ddI4', now + at * 1e6, i - 1, 1)) end "
        "end "
        "local function receipt(tag, period, left, nonce) "
        "  redis.call('HSET', KEYS[1], state(tag, period, left, 1) .. struct.pack('<I4', 0), "
        "    struct.pack('<ddI8dI4', now + left * 1e6, nonce, nonce, now - 1e6, 1)) "
        "end ";
    redis_text(server, "EVAL %s%s%s 1 " HASH_OF_K, tools, states,
               " redis.call('HSET', KEYS[1], 'states', list) redis.call('EXPIRE', KEYS[1], 3600)");
}

/* A planted receipt's time of issue is its nonce. */
static bool return_planted_receipt(const char *rule, uint64_t nonce)
{
    struct test_job *job = job_of(VERB_GIVE_BACK, &plain_scope, "k", rule);
    job->calls->receipt = &(struct receipt){nonce, (int64_t)nonce};
    return run_job(job)->done;
}

static void a_state_without_a_period_goes_once_to_the_first_rule_that_it_fits(void **state)
{
    (void)state;
    static const char *const kinds[] = {"", " sliding", " bucket"};
    redis_text(server, "SET k 3 EX 1800");
    plant("log(0, 1800, {-1802, -1801, -1800}) state('b', 0, 1800, 6)");
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(take("k", text_of("6/min%s", kinds[i])).used, 1);
        assert_true(peek("k", text_of("6/day%s", kinds[i])).used > 0);
        assert_int_equal(take("k", text_of("6/h%s", kinds[i])).used, 4);
        assert_int_equal(take("k", text_of("6/h%s", kinds[i])).used, 5);
        assert_int_equal(take("k", text_of("6/day%s", kinds[i])).used, 1);
    }
    assert_string_equal(redis_text(server, "GET k"), "3");
    assert_string_equal(redis_text(server, "TTL k"), "1800");
}

static void a_rule_that_is_refused_has_met_the_state_too(void **state)
{
    (void)state;
    redis_text(server, "SET k 3 EX 1800");
    assert_int_equal(take("k", "3/h").retry_after_us, 1800 * S);
    assert_int_equal(take("k", "9/day").used, 1);
    assert_false(take("k", "3/h").accepted);
}

static void a_bucket_with_a_burst_and_a_booked_log_fit_their_own_rules(void **state)
{
    (void)state;
    plant("state('b', 0, 50, 1) log(0, 3, {0, 1, 2})");
    assert_int_equal(take("k", "1/s bucket burst=100").used, 51);
    assert_int_equal(take("k", "1/s sliding").retry_after_us, 3 * S);
}

static void where_a_key_has_both_states_every_hit_and_receipt_is_kept(void **state)
{
    (void)state;
    redis_text(server, "SET k 3 EX 50");
    plant("state('w', 60, 20, 2) receipt('W', 60, 20, 5) receipt('C', 0, 50, 3) "
          "log(60, 50, {-30, -10}) log(0, 59, {-40, -20, -1}) receipt('L', 0, 59, 7) "
          "state('b', 60, 12, 10) state('b', 0, 18, 10)");
    take("k", "10/s");
    ration_result window = take("k", "10/min");
    assert_int_equal(window.used, 6);
    assert_int_equal(window.reset_in_us, 50 * S);
    assert_true(return_planted_receipt("10/min", 3) && return_planted_receipt("10/min", 5));
    assert_int_equal(peek("k", "10/min").used, 4);

    assert_int_equal(take("k", "10/min bucket").used, 6);

    assert_int_equal(take("k", "10/min sliding").used, 6);
    assert_true(return_planted_receipt("10/min sliding", 7));
    for (int used = 5; used > 1; used--) {
        advance(used == 5 ? 19 * S : 10 * S);
        assert_int_equal(peek("k", "10/min sliding").used, used);
    }
}

static void a_count_that_was_cleared_or_given_back_does_not_return(void **state)
{
    (void)state;
    redis_text(server, "SET k 3 EX 50");
    assert_ok(ration_give_back(store, "k", 1, NULL, 2, NULL, &test_error));
    assert_int_equal(take("k", "9/min").used, 2);
    for (int i = 0; i < 2; i++) {
        assert_ok(ration_clear(store, "k", 1, &test_error));
        assert_int_equal(take("k", "9/min").used, 1);
    }
    redis_text(server, "UNLINK " HASH_OF_K);
    assert_ok(ration_clear(store, "k", 1, &test_error));
    assert_int_equal(peek("k", "9/min").used, 0);
    assert_string_equal(redis_text(server, "GET k"), "3");
    advance(51 * S);
    assert_string_equal(redis_text(server, "KEYS *"), "");
}

static void a_counter_keeps_its_count_from_the_window_beside_it(void **state)
{
    (void)state;
    redis_text(server, "SET k 3 EX 50");
    ration_request both = request_of("k", "9/min");
    request_add(&both, "k", "9/min counter");
    take_request(both);
    assert_int_equal(peek("k", "9/min counter").used, 4);
    assert_int_equal(peek("k", "9/min").used, 1);
    assert_int_equal(take("k", "9/h").used, 1);
}

/* ---- Keys that have become digests ---- */

#define SECRET "header:Bearer secret"
#define DIGEST "header.cret.0123"

static struct test_job *on_digest(enum verb verb, const char *rule)
{
    struct test_job *job = job_of(verb, &policy_scope, DIGEST, rule);
    job->calls->former_key = SECRET;
    job->calls->former_key_len = strlen(SECRET);
    return job;
}

static bool secret_is_stored(void)
{
    bool found = false;
    for (size_t i = 0; i < (strstr(redis_rig_url(rig), "cluster") != NULL ? 3U : 1U); i++)
        found |= *redis_text(redis_rig_server(rig, i), "KEYS *secret*") != '\0';
    return found;
}

static struct receipt lease;

static void fill_secret(int hits)
{
    lease = (struct receipt){.nonce = 9};
    struct test_job *job = job_of(VERB_TAKE, &policy_scope, SECRET, "2 concurrent lease=1h");
    job->calls->receipt = &lease;
    run_job(job);
    for (int i = 0; i < hits; i++) {
        advance(1);
        run_job(job_of(VERB_TAKE, &policy_scope, SECRET, "9999/h sliding"));
    }
    run_job(job_of(VERB_BLOCK, &policy_scope, SECRET, NULL));
}

static void assert_digest_has_it_all(int hits, int64_t blocked_us)
{
    const struct answer *answer = run_job(on_digest(VERB_TAKE, "9999/h sliding"));
    assert_int_equal(answer->verdicts->used, hits);
    assert_int_equal(answer->blocked_us, blocked_us);
    struct test_job *release = on_digest(VERB_RELEASE, "2 concurrent lease=1h");
    release->calls->receipt = &lease;
    assert_true(run_job(release)->done);
}

static void a_secret_keys_counts_leases_and_block_move_to_its_digest(void **state)
{
    (void)state;
    fill_secret(1500);
    assert_digest_has_it_all(1500, RATION_HOUR);
    assert_false(secret_is_stored());
}

static void a_policy_that_counts_by_a_header_finds_what_its_plain_key_had(void **state)
{
    (void)state;
    for (int i = 0; i < 3; i++)
        run_job(job_of(VERB_TAKE, &policy_scope, SECRET, "9/h"));
    assert_int_equal(
        take_request(policy_request(SECRET, "limits = 9/h\nkey = header:Authorization")).used, 4);
    assert_false(secret_is_stored());
}

static void a_longer_block_of_the_digest_outlasts_the_move(void **state)
{
    (void)state;
    fill_secret(3);
    struct test_job *block = job_of(VERB_BLOCK, &policy_scope, DIGEST, NULL);
    block->job.duration_us = RATION_DAY;
    run_job(block);
    assert_digest_has_it_all(3, RATION_DAY);
    assert_false(secret_is_stored());
}

static void an_unblock_and_a_clear_reach_what_has_not_moved_yet(void **state)
{
    for (int clears = 0; clears < 2; clears++) {
        start_empty(state);
        fill_secret(3);
        assert_true(run_job(clears ? on_digest(VERB_CLEAR, "9999/h sliding")
                                   : on_digest(VERB_UNBLOCK, NULL))
                        ->done);
        assert_false(secret_is_stored());
        assert_int_equal(run_job(on_digest(VERB_TAKE, "9999/h sliding"))->verdicts->used,
                         clears ? 1 : 4);
    }
}

static struct link real_link;
static int trips_left;
static bool secret_was_sent;

static void run_until_killed(struct link *link, struct eval *evals, int64_t deadline_us)
{
    for (struct eval *eval = evals; eval != NULL; eval = eval->next) {
        (void)fail(&eval->error, RATION_UNAVAILABLE, "killed");
        struct words command = {0};
        eval_write(eval, &command);
        secret_was_sent |= memmem(command.bytes, command.len, SECRET, strlen(SECRET)) != NULL;
        free(command.bytes);
    }
    if (trips_left-- > 0)
        real_link.run(link, evals, deadline_us);
}

static void open_store_that_dies_after(int trips)
{
    use_store("");
    struct link *link = ((struct redis_store *)store)->link;
    real_link = *link;
    link->run = run_until_killed;
    trips_left = trips;
    secret_was_sent = false;
}

static void a_move_that_is_killed_at_any_step_loses_and_doubles_nothing(void **state)
{
    int trips = 0;
    for (bool killed = true; killed; trips++) {
        start_empty(state);
        fill_secret(3);
        open_store_that_dies_after(trips);
        struct test_job *job = on_digest(VERB_TAKE, "9999/h sliding");
        run_jobs(&job, 1);
        killed = job->answers->status != RATION_OK;
        use_store("");
        assert_digest_has_it_all(3, RATION_HOUR);
        assert_false(secret_is_stored());
    }
    assert_true(trips > 4);
}

static void the_plain_text_is_sent_once_and_never_for_a_key_that_has_its_state(void **state)
{
    (void)state;
    open_store_that_dies_after(99);
    run_job(on_digest(VERB_TAKE, "9/s"));
    assert_true(secret_was_sent);
    secret_was_sent = false;
    advance(2 * S);
    assert_int_equal(run_job(on_digest(VERB_TAKE, "9/s"))->verdicts->used, 1);
    assert_false(secret_was_sent);

    open_store_that_dies_after(1);
    assert_int_equal(run_job(on_digest(VERB_TAKE, "9/s"))->verdicts->used, 2);
    assert_false(secret_was_sent);
}

static void jobs_behind_a_move_keep_their_order(void **state)
{
    (void)state;
    run_job(job_of(VERB_TAKE, &policy_scope, SECRET, "9/h"));
    struct test_job *jobs[] = {
        on_digest(VERB_TAKE, "9/h"), job_of(VERB_TAKE, &policy_scope, "other", "9/h"),
        job_of(VERB_TAKE, &policy_scope, DIGEST, "9/h"), on_digest(VERB_TAKE, "9/h")};
    run_jobs(jobs, 4);
    static const int64_t used[] = {2, 1, 3, 4};
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(jobs[i]->answers->verdicts->used, used[i]);
}

int main(void)
{
    const struct CMUnitTest lanes[] = {
        test(a_state_without_a_period_goes_once_to_the_first_rule_that_it_fits),
        test(a_rule_that_is_refused_has_met_the_state_too),
        test(a_bucket_with_a_burst_and_a_booked_log_fit_their_own_rules),
        test(where_a_key_has_both_states_every_hit_and_receipt_is_kept),
        test(a_count_that_was_cleared_or_given_back_does_not_return),
        test(a_counter_keeps_its_count_from_the_window_beside_it),
    };
    const struct CMUnitTest digests[] = {
        test(a_secret_keys_counts_leases_and_block_move_to_its_digest),
        test(a_policy_that_counts_by_a_header_finds_what_its_plain_key_had),
        test(a_longer_block_of_the_digest_outlasts_the_move),
        test(an_unblock_and_a_clear_reach_what_has_not_moved_yet),
        test(a_move_that_is_killed_at_any_step_loses_and_doubles_nothing),
        test(the_plain_text_is_sent_once_and_never_for_a_key_that_has_its_state),
        test(jobs_behind_a_move_keep_their_order),
    };
    use_rig((struct redis_plan){.shape = "redis"});
    int failures =
        cmocka_run_group_tests(lanes, NULL, NULL) + cmocka_run_group_tests(digests, NULL, stop_rig);
    use_rig((struct redis_plan){.shape = "cluster"});
    return failures + cmocka_run_group_tests(digests, NULL, stop_rig);
}
