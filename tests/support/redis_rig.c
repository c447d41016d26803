#include "support/redis_rig.h"

#include "support/check.h"
#include "support/redis_server.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define CLUSTER_PRIMARIES 3

/* Neither a leap of the clock nor a busy machine may start a failover: tests that want one lower
 * these timeouts. */
#define CLUSTER_CONFIG "cluster-enabled yes\ncluster-node-timeout 600000\n"
#define TIMELESS_CLUSTER "CONFIG SET cluster-node-timeout 100000000000000"
#define SENTINEL_CONFIG                                                                            \
    "sentinel monitor main 127.0.0.1 %d 1\nsentinel down-after-milliseconds main 600000\n"         \
    "sentinel failover-timeout main 2000\n"

struct redis_rig {
    struct redis_plan plan;
    struct redis_server servers[2 * CLUSTER_PRIMARIES];
    size_t count, primaries;
    char clock_path[64];
    _Atomic int64_t *clock_us;
    char url[512];
};

static bool is_shape(const redis_rig *rig, const char *shape)
{
    return strcmp(rig->plan.shape, shape) == 0;
}

static void make_clock(redis_rig *rig)
{
    snprintf(rig->clock_path, sizeof rig->clock_path, "%s", scratch_path());
    int fd = open(rig->clock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    assert_int_equal(ftruncate(fd, sizeof *rig->clock_us), 0);
    rig->clock_us = mmap(NULL, sizeof *rig->clock_us, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    assert_ptr_not_equal(rig->clock_us, MAP_FAILED);
    close(fd);
    *rig->clock_us = -1;
}

static struct redis_server *add_server(redis_rig *rig, const char *config)
{
    struct redis_server *server = &rig->servers[rig->count++];
    server->tls = rig->plan.tls;
    server->clock_path = rig->plan.real_time ? NULL : rig->clock_path;
    char all[1024];
    snprintf(all, sizeof all, "%s%s", config, rig->plan.config != NULL ? rig->plan.config : "");
    redis_server_start(server, all);
    return server;
}

static bool says(const struct redis_server *server, const char *command, const char *words)
{
    return strstr(redis_text(server, command), words) != NULL;
}

static void wait_for_sync(const struct redis_server *replica)
{
    wait_until(says(replica, "INFO replication", "master_link_status:up"));
}

static void build_sentinel(redis_rig *rig)
{
    int port = add_server(rig, "")->port;
    if (rig->plan.replicas)
        wait_for_sync(add_server(rig, text_of("replicaof 127.0.0.1 %d\n", port)));
    struct redis_server *first = &rig->servers[rig->count];
    size_t sentinels = rig->plan.replicas ? 3 : 1;
    for (size_t i = 0; i < sentinels; i++) {
        first[i] = (struct redis_server){.tls = rig->plan.tls, .sentinel = true};
        char config[256];
        snprintf(config, sizeof config, SENTINEL_CONFIG, port);
        redis_server_start(&first[i], config);
        rig->count++;
    }
    for (size_t i = 0; i < sentinels && rig->plan.replicas; i++)
        wait_until(says(&first[i], "INFO sentinel", "slaves=1,sentinels=3") &&
                   says(&first[i], "SENTINEL REPLICAS main", "master-link-status ok"));
}

static void build_cluster(redis_rig *rig)
{
    rig->primaries = CLUSTER_PRIMARIES;
    size_t count = rig->plan.replicas ? 2 * CLUSTER_PRIMARIES : CLUSTER_PRIMARIES;
    struct redis_server *servers = rig->servers;
    for (int i = 0; i < (int)count; i++) {
        add_server(rig, CLUSTER_CONFIG);
        redis_text(&servers[i], "CLUSTER SET-CONFIG-EPOCH %d", i + 1);
        if (i < CLUSTER_PRIMARIES)
            redis_text(&servers[i], "CLUSTER ADDSLOTSRANGE %d %d", 16384 * i / CLUSTER_PRIMARIES,
                       16384 * (i + 1) / CLUSTER_PRIMARIES - 1);
        for (int other = 0; other < i; other++)
            redis_text(&servers[i], "CLUSTER MEET 127.0.0.1 %d %d", servers[other].port,
                       servers[other].bus_port);
    }
    for (size_t i = 0; i < count; i++)
        wait_until(says(&servers[i], "CLUSTER INFO", "cluster_state:ok") &&
                   !says(&servers[i], "CLUSTER NODES", "handshake"));
    for (size_t i = CLUSTER_PRIMARIES; i < count; i++)
        redis_text(&servers[i], "CLUSTER REPLICATE %s",
                   redis_text(&servers[i - CLUSTER_PRIMARIES], "CLUSTER MYID"));
    for (size_t i = CLUSTER_PRIMARIES; i < count; i++)
        wait_for_sync(&servers[i]);
    /* Not from the start: Valkey spaces its attempts to connect by a share of this timeout. */
    for (size_t i = 0; i < count && !rig->plan.real_time; i++)
        redis_text(&servers[i], TIMELESS_CLUSTER);
}

static void write_url(redis_rig *rig)
{
    FILE *url = fmemopen(rig->url, sizeof rig->url, "w");
    const char *scheme = rig->plan.tls ? "rediss" : "redis";
    const struct redis_server *first = rig->servers;
    while (is_shape(rig, "sentinel") && !first->sentinel)
        first++;
    if (is_shape(rig, "unix"))
        fprintf(url, "redis+unix://%s", first->socket_path);
    else if (is_shape(rig, "sentinel") || is_shape(rig, "cluster"))
        fprintf(url, "%s+%s://127.0.0.1:%d", scheme, rig->plan.shape, first->port);
    else
        fprintf(url, "%s://127.0.0.1:%d", scheme, first->port);
    fprintf(url, "?timeout=60s");
    if (first->sentinel) {
        fprintf(url, "&primary=main");
        while (++first < rig->servers + rig->count)
            fprintf(url, "&node=127.0.0.1:%d", first->port);
    }
    if (rig->plan.tls) {
        const char *from = certificate_directory();
        fprintf(url, "&tls_ca=%s/ca.pem&tls_cert=%s/client.pem&tls_key=%s/client.key", from, from,
                from);
    }
    assert_int_equal(fclose(url), 0);
}

redis_rig *redis_rig_build(struct redis_plan plan)
{
    redis_rig *rig = calloc(1, sizeof *rig);
    assert_non_null(rig);
    rig->plan = plan;
    rig->plan.tls |= is_shape(rig, "tls");
    rig->primaries = 1;
    make_clock(rig);
    if (is_shape(rig, "sentinel"))
        build_sentinel(rig);
    else if (is_shape(rig, "cluster"))
        build_cluster(rig);
    else if (is_shape(rig, "redis") || is_shape(rig, "tls") || is_shape(rig, "unix"))
        add_server(rig, "");
    else
        fail_test("there is no shape \"%s\"", plan.shape);
    write_url(rig);
    redis_rig_set_time(rig, time(NULL) * RATION_SECOND);
    return rig;
}

redis_rig *redis_rig_start(const char *shape)
{
    return redis_rig_build((struct redis_plan){.shape = shape});
}

void redis_rig_stop(redis_rig *rig)
{
    for (size_t i = 0; i < rig->count; i++)
        redis_server_kill(&rig->servers[i]);
    munmap((void *)rig->clock_us, sizeof *rig->clock_us);
    free(rig);
}

const char *redis_rig_url(const redis_rig *rig)
{
    return rig->url;
}

void redis_rig_set_time(redis_rig *rig, int64_t now_us)
{
    *rig->clock_us = now_us;
}

void redis_rig_command_all(redis_rig *rig, const char *command)
{
    for (size_t i = 0; i < rig->primaries; i++)
        redis_text(&rig->servers[i], command);
}

struct redis_server *redis_rig_server(redis_rig *rig, size_t index)
{
    assert_true(index < rig->count);
    return &rig->servers[index];
}
