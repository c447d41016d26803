/* Batches of jobs of every verb, on one server and on a Cluster. */
#include "redis/seam.h"

static struct test_job *with_receipt(struct test_job *job, struct receipt *receipt)
{
    job->calls->receipt = receipt;
    return job;
}

static void a_batch_of_every_verb_is_one_round_trip_and_keeps_each_keys_order(void **state)
{
    (void)state;
    enum { KEYS = 8, STEPS = 8 };
    struct test_job *jobs[KEYS * STEPS];
    for (size_t i = 0; i < KEYS; i++) {
        const char *key = text_of("k%zu", i);
        struct test_job *joint = job_of(VERB_TAKE, &policy_scope, key, "5/min");
        job_add(joint, &plain_scope, key, "5/min bucket");
        struct test_job *steps[STEPS] = {joint,
                                         job_of(VERB_TAKE, &policy_scope, key, "5/min"),
                                         job_of(VERB_GIVE_BACK, &policy_scope, key, "5/min"),
                                         job_of(VERB_BLOCK, &policy_scope, key, NULL),
                                         job_of(VERB_TAKE, &policy_scope, key, "5/min"),
                                         job_of(VERB_UNBLOCK, &policy_scope, key, NULL),
                                         job_of(VERB_CLEAR, &plain_scope, key, "5/min bucket"),
                                         job_of(VERB_CLEAR, &policy_scope, key, "5/min")};
        for (size_t step = 0; step < STEPS; step++)
            jobs[step * KEYS + i] = steps[step];
    }
    run_jobs(jobs, KEYS * STEPS);
    count_round_trips();
    run_jobs(jobs, KEYS * STEPS);
    assert_int_equal(round_trips, 1);
    for (struct test_job **job = jobs; job < jobs + KEYS; job++) {
        assert_int_equal(job[0]->answers[1].verdicts->used, 1);
        assert_int_equal(job[KEYS]->answers->verdicts->used, 2);
        assert_int_equal(job[3 * KEYS]->answers->blocked_us, RATION_HOUR);
        assert_int_equal(job[4 * KEYS]->answers->blocked_us, RATION_HOUR);
        assert_int_equal(job[4 * KEYS]->answers->verdicts->used, 1);
        assert_true(job[2 * KEYS]->answers->done && job[5 * KEYS]->answers->done &&
                    job[6 * KEYS]->answers->done && job[7 * KEYS]->answers->done);
    }
}

static void a_peek_beside_a_take_has_its_say_and_can_offend(void **state)
{
    (void)state;
    struct test_job *job = job_of(VERB_TAKE, &plain_scope, "k", "9/min");
    struct call *peek_call = job_add(job, &policy_scope, "k", "1/min sliding");
    peek_call->peek = true;
    peek_call->penalty = &(struct penalty){{RATION_DAY}, 1, RATION_DAY};
    assert_int_equal(run_job(job)->verdicts->used, 1);
    assert_int_equal(job->answers[1].verdicts->used, 0);
    run_job(job_of(VERB_TAKE, &policy_scope, "k", "1/min sliding"));
    assert_int_equal(run_job(job)->verdicts->used, 1);
    assert_true(job->answers[1].penalized);
    assert_int_equal(job->answers[1].blocked_us, RATION_DAY);
}

static void two_calls_on_one_key_are_both_charged(void **state)
{
    (void)state;
    struct test_job *job = job_of(VERB_TAKE, &plain_scope, "k", "9/min");
    job_add(job, &plain_scope, "k", "9/h sliding");
    run_job(job);
    assert_int_equal(run_job(job)->verdicts->used, 2);
    assert_int_equal(job->answers[1].verdicts->used, 2);
}

static void a_block_of_a_plain_key_holds_under_every_rule(void **state)
{
    (void)state;
    static const char *const rules[] = {"9/min", "9/min counter", "9/min bucket", "9/min sliding"};
    run_job(job_of(VERB_BLOCK, &plain_scope, "k", NULL));
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(run_job(job_of(VERB_TAKE, &plain_scope, "k", rules[i]))->blocked_us,
                         RATION_HOUR);
    assert_true(run_job(job_of(VERB_UNBLOCK, &plain_scope, "k", NULL))->done);
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(take("k", rules[i]).used, 1);
}

static void finishing_frees_a_lease_or_a_receipt_and_refunds_nothing(void **state)
{
    (void)state;
    static const char *const rules[] = {"2 concurrent", "9 tokens/min"};
    for (size_t i = 0; i < 2; i++) {
        struct receipt receipt = {.nonce = 7};
        run_job(with_receipt(job_of(VERB_TAKE, &plain_scope, "k", rules[i]), &receipt));
        struct test_job *finish =
            with_receipt(job_of(VERB_FINISH, &plain_scope, "k", rules[i]), &receipt);
        assert_true(run_job(finish)->done);
        assert_int_equal(run_job(finish)->done, i == 1);
        assert_false(
            run_job(with_receipt(job_of(VERB_GIVE_BACK, &plain_scope, "k", rules[i]), &receipt))
                ->done);
        assert_int_equal(peek("k", rules[i]).used, i);
    }
}

static void no_verb_waits_for_the_server_when_it_is_to_be_at_once(void **state)
{
    (void)state;
    count_round_trips();
    for (enum verb verb = VERB_TAKE; verb <= VERB_UNBLOCK; verb++) {
        struct test_job *job =
            job_of(verb, &policy_scope, "k", verb < VERB_BLOCK ? "1 concurrent" : NULL);
        job->calls->at_once = true;
        run_jobs(&job, 1);
        assert_int_equal(job->answers->status, RATION_BUSY);
    }
    assert_int_equal(round_trips, 0);
}

static void without_room_only_the_new_keys_call_fails_and_that_is_no_offence(void **state)
{
    (void)state;
    take("{t}live", "9/min");
    redis_rig_command_all(rig, "CONFIG SET maxmemory 1");
    struct test_job *job = job_of(VERB_TAKE, &plain_scope, "{t}live", "9/min");
    struct call *newcomer = job_add(job, &policy_scope, "{t}new", "9/min");
    newcomer->penalty = &(struct penalty){{RATION_DAY}, 1, RATION_DAY};
    assert_int_equal(run_job(job)->verdicts->used, 1);
    assert_int_equal(job->answers[1].status, RATION_FULL);
    assert_int_equal(job->answers[1].roomless, 1);
    assert_false(job->answers[1].penalized);
    assert_non_null(strstr(job->error.message, "maxmemory"));

    newcomer->sharing = 1;
    assert_int_equal(run_job(job)->verdicts->used, 2);
    assert_int_equal(job->answers[1].status, RATION_OK);
    redis_rig_command_all(rig, "CONFIG SET maxmemory 0");
}

static void damage_fails_only_its_own_call_and_charges_none(void **state)
{
    (void)state;
    take("{b}good", "9/min");
    redis_text(server, "SET {b}bad text");
    struct test_job *job = job_of(VERB_TAKE, &plain_scope, "{b}good", "9/min");
    job_add(job, &plain_scope, "{b}bad", "9/min counter");
    assert_int_equal(run_job(job)->verdicts->used, 1);
    assert_int_equal(job->answers[1].status, RATION_DAMAGED);
    assert_int_equal(peek("{b}good", "9/min").used, 1);
}

static void a_calendar_follows_the_servers_clock_however_wrong_ours_is(void **state)
{
    (void)state;
    /* The Sundays of 2031 on which Los Angeles has 23 and 25 hours, at their start. */
    static const struct {
        int64_t starts_at_s, hours;
    } days[] = {{1951369200, 25}, {1930809600, 23}};
    static const char rule[] = "9/day calendar tz=America/Los_Angeles";
    for (size_t i = 0; i < 2; i++) {
        redis_rig_set_time(rig, days[i].starts_at_s * RATION_SECOND);
        const char *key = i == 0 ? "{t}a" : "{t}b";
        struct test_job *jobs[] = {job_of(VERB_TAKE, &plain_scope, key, rule),
                                   job_of(VERB_GIVE_BACK, &plain_scope, key, rule)};
        run_jobs(jobs, 2);
        assert_int_equal(jobs[0]->answers->verdicts->reset_in_us, days[i].hours * RATION_HOUR);
        assert_true(jobs[1]->answers->done);
        count_round_trips();
        assert_int_equal(take(text_of("%s2", key), rule).reset_in_us, days[i].hours * RATION_HOUR);
        assert_int_equal(round_trips, 1);
    }
    advance(0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test(a_batch_of_every_verb_is_one_round_trip_and_keeps_each_keys_order),
        test(a_peek_beside_a_take_has_its_say_and_can_offend),
        test(two_calls_on_one_key_are_both_charged),
        test(a_block_of_a_plain_key_holds_under_every_rule),
        test(finishing_frees_a_lease_or_a_receipt_and_refunds_nothing),
        test(no_verb_waits_for_the_server_when_it_is_to_be_at_once),
        test(without_room_only_the_new_keys_call_fails_and_that_is_no_offence),
        test(damage_fails_only_its_own_call_and_charges_none),
        test(a_calendar_follows_the_servers_clock_however_wrong_ours_is),
    };
    use_rig((struct redis_plan){.shape = "redis"});
    int failures = cmocka_run_group_tests(tests, NULL, stop_rig);
    use_rig((struct redis_plan){.shape = "cluster"});
    return failures + cmocka_run_group_tests(tests, NULL, stop_rig);
}
