/* What the Redis tests share: one rig and one store at a time, and short ways to use them. */
#ifndef TESTS_REDIS_FIXTURE_H
#define TESTS_REDIS_FIXTURE_H

#include "support/check.h"
#include "support/redis_rig.h"
#include "support/redis_server.h"

#include <pthread.h>
#include <string.h>

#define HASH_OF_K "k~ration~v1::023146"

extern redis_rig *rig;
extern struct redis_server *server; /* the rig's first */
extern ration_store *store;

void use_rig(struct redis_plan plan);
/* Each closes the store before. On a rig without real time, the store has the servers' clock. */
void use_url(const char *url);
void use_store(const char *more_options);
/* Moves that clock. */
void advance(int64_t duration_us);

/* For cmocka: the first gives each test an empty server and a new store, and the others end the
 * store, or the rig with it. */
int start_empty(void **state);
int close_store(void **state);
int stop_rig(void **state);

/* These fail the test unless the status is RATION_OK. */
ration_result take_cost(const char *key, const char *rule, int64_t cost);
ration_result take(const char *key, const char *rule);
ration_result peek(const char *key, const char *rule);

/* For assert_error(). */
ration_status try_take(const char *key, const char *rule);

/* The last 256 stay valid, with their keys. */
ration_request request_of(const char *key, const char *rule);
/* Adds a limit to such a request. */
void request_add(ration_request *request, const char *key, const char *rule);

/* A request under the policy "p" with these settings. The last 16 stay valid. */
ration_request policy_request(const char *key, const char *settings);
/* This fails the test unless the status is RATION_OK. */
ration_result take_request(ration_request request);

/* Takes from a key, and tells whether that failed with these words. */
bool take_fails_with(const char *words);

/* Starts a take of "k" under 9/min in a thread, and has the server keep it waiting. */
pthread_t hold_a_take(void);
/* Lets it finish, and fails the test unless it succeeds. */
void release_the_take(pthread_t thread);

/* The commands that the manual's ACL line grants, as it writes them. */
const char *documented_commands(void);

/* How many commands the server has run, scripts' calls and these questions included. */
int64_t commands_run(void);
/* How often the server has run a command, scripts' calls included. */
int64_t calls_of(const struct redis_server *of, const char *command);

#define test(name) cmocka_unit_test_setup(name, start_empty)

#endif
