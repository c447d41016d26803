#include "local/fixture.h"

#include "store/local/file/file.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

_Atomic int64_t *test_clock(void)
{
    static _Atomic int64_t *now_us;
    if (now_us == NULL) {
        now_us = shared_memory(sizeof *now_us);
        *now_us = START_US;
    }
    return now_us;
}

static int64_t read_clock(void *now_us)
{
    return *(_Atomic int64_t *)now_us;
}

ration_store *open_with_flags(const char *url, uint32_t flags)
{
    ration_store *store;
    ration_options options = {
        .now_us = read_clock, .context = (void *)test_clock(), .flags = flags};
    assert_ok(ration_open(url, &options, &store, &test_error));
    return store;
}

ration_store *open_store(const char *url)
{
    return open_with_flags(url, 0);
}

ration_store *open_on_system_clock(const char *url)
{
    ration_store *store;
    assert_ok(ration_open(url, NULL, &store, &test_error));
    return store;
}

ration_result take(ration_store *store, const char *key, const char *rule, int64_t cost)
{
    ration_result result;
    assert_ok(ration_take(store, key, strlen(key), rule_of(rule), cost, &result, &test_error));
    return result;
}

int64_t used(ration_store *store, const char *key, const char *rule)
{
    ration_result result;
    assert_ok(ration_peek(store, key, strlen(key), rule_of(rule), 1, &result, &test_error));
    return result.used;
}

ration_stats stats_of(ration_store *store)
{
    ration_stats stats;
    assert_ok(ration_measure(store, &stats, &test_error));
    return stats;
}

const ration_policy *policy_of(const char *name, const char *settings)
{
    static ration_config *configs[256];
    static size_t count;
    assert_true(count < sizeof configs / sizeof(ration_config *));
    const char *text = text_of("[policy %s]\n%s\n", name, settings);
    const ration_policy *policy;
    assert_ok(ration_config_parse(text, strlen(text), "test", &configs[count], &test_error));
    assert_ok(ration_config_policy(configs[count++], name, &policy, &test_error));
    return policy;
}

ration_status try_policy(ration_store *store, const ration_policy *policy, const char *key,
                         ration_result *result)
{
    ration_request request = ration_policy_request(policy, key, strlen(key));
    return ration_request_take(store, &request, result, &test_error);
}

int64_t used_under(ration_store *store, const ration_policy *policy, const char *key)
{
    ration_request request = ration_policy_request(policy, key, strlen(key));
    ration_result result;
    assert_ok(ration_request_peek(store, &request, &result, &test_error));
    return result.used;
}

uint64_t keys_under(ration_store *store, const ration_policy *policy)
{
    uint64_t count;
    assert_ok(ration_count_keys(store, &policy, 1, &count, &test_error));
    return count;
}

void create_file(const char *path, uint64_t keys, uint64_t shard_count, uint64_t log_space)
{
    struct file_shape shape = shape_for(keys, log_space, (const uint64_t[2]){3, 4});
    shape.shard_count = shard_count;
    struct file_header header = shape_header(&shape, DEFAULT_MAX_SIZE);
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
    assert_int_equal(shape_write(fd, &shape), 0);
    assert_int_equal(write(fd, &header, sizeof header), sizeof header);
    close(fd);
}

uint64_t size_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return (uint64_t)status.st_size;
}

static ration_status count_filled(struct locked_shard *locked, void *filled)
{
    *(uint64_t *)filled += locked->shard->filled;
    return RATION_OK;
}

void assert_sound_and_leakless(ration_store *store)
{
    assert_ok(ration_verify(store, &test_error));
    int64_t now_us = atomic_fetch_add(test_clock(), 1000 * RATION_DAY);
    assert_ok(ration_purge(store, NULL, &test_error));
    assert_ok(ration_verify(store, &test_error));
    uint64_t filled = 0;
    assert_ok(shard_visit_all((struct table *)store, count_filled, &filled, &test_error));
    assert_int_equal(filled, 0);
    assert_int_equal(stats_of(store).log_space_used, 0);
    *test_clock() = now_us;
}

static void (*while_held)(void);

static ration_status meddle(struct locked_shard *locked, void *unused)
{
    (void)unused;
    uint64_t filled = locked->shard->filled;
    shard_write(locked, &locked->shard->filled, filled + 1);
    while_held();
    shard_write(locked, &locked->shard->filled, filled);
    shard_commit(locked);
    return RATION_OK;
}

void with_lock_held(ration_store *store, void (*inside)(void))
{
    while_held = inside;
    assert_ok(shard_visit((struct table *)store, &(uint64_t){0}, meddle, NULL, &test_error));
}

void write_text(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
    close(fd);
}

void enter_namespaces(int flags)
{
    uid_t user = geteuid();
    gid_t group = getegid();
    assert_int_equal(unshare(flags | (user != 0 ? CLONE_NEWUSER : 0)), 0);
    if (user != 0) {
        write_text("/proc/self/setgroups", "deny");
        write_text("/proc/self/uid_map", text_of("0 %u 1", user));
        write_text("/proc/self/gid_map", text_of("0 %u 1", group));
    }
    if (flags & CLONE_NEWNS)
        assert_int_equal(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
}

void mount_private(const char *directory, const char *size)
{
    enter_namespaces(CLONE_NEWNS);
    assert_int_equal(mount("tmpfs", directory, "tmpfs", 0, text_of("size=%s", size)), 0);
}

void filter_system_calls(struct sock_filter *filter, unsigned short len)
{
    struct sock_fprog program = {len, filter};
    assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

void await_flag(const atomic_int *flag)
{
    for (int naps = 0; *flag == 0; naps++) {
        assert_true(naps < 1000000);
        usleep(100);
    }
}
