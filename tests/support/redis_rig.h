/* Real Redis servers on free loopback ports, for tests. They end with the test program, and one
 * that cannot be started fails it. Programs are found on PATH, or named by $RATION_REDIS_SERVER.
 */
#ifndef TESTS_REDIS_RIG_H
#define TESTS_REDIS_RIG_H

#include <stdint.h>

typedef struct redis_rig redis_rig;

/* `shape` is "redis", "tls", "unix", "sentinel" or "cluster". The servers' clock stands still
 * between calls of redis_rig_set_time(), so that keys expire exactly when a test says. */
redis_rig *redis_rig_start(const char *shape);
void redis_rig_stop(redis_rig *rig);

/* A store URL that already has a query, so that "&prefix=..." can follow. */
const char *redis_rig_url(const redis_rig *rig);

/* Microseconds since 1970. It may jump years either way. Safe in a forked child. */
void redis_rig_set_time(redis_rig *rig, int64_t now_us);

/* Runs a command without quoting, such as "SCRIPT FLUSH", on every primary. */
void redis_rig_command_all(redis_rig *rig, const char *command);

#endif
