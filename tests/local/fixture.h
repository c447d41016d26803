/* What the tests of the local stores share. */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include "local/images.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdatomic.h>

#define S RATION_SECOND
#define START_US (INT64_C(4000000000) * S)

/* A clock that forked children share. It starts at START_US. */
_Atomic int64_t *test_clock(void);

/* Under the test's clock, and under the system's. */
ration_store *open_store(const char *url);
ration_store *open_with_flags(const char *url, uint32_t flags);
ration_store *open_on_system_clock(const char *url);

ration_result take(ration_store *store, const char *key, const char *rule, int64_t cost);
int64_t used(ration_store *store, const char *key, const char *rule);
ration_stats stats_of(ration_store *store);

/* A policy with this name and these lines of a policy file. It lasts as long as the program. */
const ration_policy *policy_of(const char *name, const char *settings);
ration_status try_policy(ration_store *store, const ration_policy *policy, const char *key,
                         ration_result *result);
int64_t used_under(ration_store *store, const ration_policy *policy, const char *key);
uint64_t keys_under(ration_store *store, const ration_policy *policy);

/* Creates an empty file with a fixed secret. Unlike a real one it can be small and still have
 * several shards. */
void create_file(const char *path, uint64_t keys, uint64_t shard_count, uint64_t log_space);
uint64_t size_of(const char *path);

/* Checks the store, lets everything in it expire, and checks that all its space comes back. */
void assert_sound_and_leakless(ration_store *store);

/* Calls `inside` with the store's first shard locked and half changed: the change is for whoever
 * takes over to undo. */
void with_lock_held(ration_store *store, void (*inside)(void));

/* unshare(), through a user namespace if the tests are not run by root. Mounts stay private. */
void enter_namespaces(int flags);
/* In a child: an empty directory of limited size that no other process sees. */
void mount_private(const char *directory, const char *size);
void write_text(const char *path, const char *text);

/* Has the kernel judge this process's system calls by a seccomp program. */
void filter_system_calls(struct sock_filter *filter, unsigned short len);

/* Waits for another process to set the flag. */
void await_flag(const atomic_int *flag);

#endif
