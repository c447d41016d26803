/* Real Redis servers on free loopback ports, for tests. They end with the test program, and one
 * that cannot be started fails it. Programs are found on PATH, or named by $RATION_REDIS_SERVER.
 */
#ifndef TESTS_REDIS_RIG_H
#define TESTS_REDIS_RIG_H

#include <stdbool.h>
#include <stddef.h>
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

/* ---- For tests of Redis itself ---- */

struct redis_plan {
    const char *shape;
    bool tls;           /* whatever the shape */
    bool replicas;      /* one for each primary; and three Sentinels in place of one */
    bool real_time;     /* redis_rig_set_time() is then not to be called */
    const char *config; /* more lines for each server that holds data, or NULL */
};

redis_rig *redis_rig_build(struct redis_plan plan);

/* The primaries as they were at the start, then their replicas, then the Sentinels. */
struct redis_server *redis_rig_server(redis_rig *rig, size_t index);

#endif
