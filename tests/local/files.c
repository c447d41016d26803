/* Creating, opening, copying and damaging store files. */
#include "local/fixture.h"
#include "local/workload.h"
#include "os/clock.h"
#include "store/local/file/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define COPIES 400
#define FIRST_SHARD (FILE_HEADER_SIZE + sizeof(struct space))

static char path[256];

static const char *new_url(const char *options)
{
    snprintf(path, sizeof path, "%s", scratch_path());
    return text_of("file:%s?%s", path, options);
}

static void assert_does_not_open(const char *url, ration_status status, const char *words)
{
    ration_store *store;
    assert_error(ration_open(url, NULL, &store, &test_error), status, words);
    assert_null(store);
}

static void assert_child_passes(int (*work)(void *))
{
    assert_int_equal(child_wait(child_start(work, NULL)), 0);
}

static int entries_in(const char *directory)
{
    DIR *listing = opendir(directory);
    int count = 0;
    while (readdir(listing) != NULL)
        count++;
    closedir(listing);
    return count - 2;
}

static int create_and_take(void *go)
{
    await_flag(go);
    return take(open_store(text_of("%s/store?timeout=1min", path)), "k", "5/min", 1).accepted;
}

static int race_to_create(void *unused)
{
    (void)unused;
    mount_private(path, "24M");
    atomic_int *go = shared_memory(sizeof *go);
    pid_t racers[40];
    for (int i = 0; i < 40; i++)
        racers[i] = child_start(create_and_take, go);
    *go = 1;
    int passed = 0;
    for (int i = 0; i < 40; i++)
        passed += child_wait(racers[i]);
    assert_int_equal(passed, 5);
    return entries_in(path) != 1;
}

static void new_directory(void)
{
    new_url("");
    assert_int_equal(mkdir(path, 0700), 0);
}

static void racing_creators_share_one_file_and_need_room_for_one(void **unused)
{
    (void)unused;
    new_directory();
    assert_child_passes(race_to_create);
}

static int die_while_creating(void *unused)
{
    (void)unused;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fchmod, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    filter_system_calls(filter, sizeof filter / sizeof *filter);
    open_store(text_of("%s/store", path));
    return 0;
}

static void a_creator_that_dies_halfway_leaves_nothing(void **unused)
{
    (void)unused;
    new_directory();
    assert_int_equal(child_wait(child_start(die_while_creating, NULL)), 128 + SIGSYS);
    assert_int_equal(entries_in(path), 0);
    ration_close(open_store(text_of("%s/store", path)));
}

/* The kernel answers as it does on overlayfs before Linux 6.10. */
static int race_without_nameless_files(void *unused)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_TMPFILE & ~O_DIRECTORY, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    filter_system_calls(filter, sizeof filter / sizeof *filter);
    assert_true(open(path, O_TMPFILE | O_RDWR, 0600) < 0 && errno == EOPNOTSUPP);
    return race_to_create(unused);
}

static void creation_is_atomic_without_nameless_files_too(void **unused)
{
    (void)unused;
    new_directory();
    assert_child_passes(race_without_nameless_files);
}

static int answer_as_gvisor(void *has_file)
{
    if (has_file != NULL)
        ration_close(open_store(path));
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_TMPFILE & ~O_DIRECTORY, 0, 5),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EISDIR),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fcntl, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, F_OFD_SETLK, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    filter_system_calls(filter, sizeof filter / sizeof *filter);
    assert_does_not_open(path, RATION_UNAVAILABLE, has_file ? "description locks" : "O_TMPFILE");
    assert_true(strstr(test_error.message, "gVisor") && strstr(test_error.message, "redis://"));
    return !take(open_store("memory:"), "k", "1/h", 1).accepted;
}

static void a_kernel_that_lacks_what_a_file_needs_is_named_with_the_stores_that_work(void **unused)
{
    (void)unused;
    new_url("");
    assert_int_equal(child_wait(child_start(answer_as_gvisor, NULL)), 0);
    assert_int_equal(child_wait(child_start(answer_as_gvisor, path)), 0);
}

static int fill_the_disk(void *unused)
{
    (void)unused;
    mount_private(path, "1M");
    assert_does_not_open(text_of("%s/large?keys=250000", path), RATION_UNAVAILABLE,
                         "No space left");
    assert_int_equal(entries_in(path), 0);
    ration_store *store = open_store(text_of("%s/small?keys=4000&log_space=512K", path));
    FILE *filler = fopen(text_of("%s/filler", path), "w");
    while (fputs("filler", filler) >= 0)
        continue;
    for (int i = 0; i < 8000; i++)
        assert_true(take(store, text_of("key %d", i / 2), "2/h sliding", 1).accepted);
    return 0;
}

static void a_full_disk_fails_creation_but_never_a_take(void **unused)
{
    (void)unused;
    new_directory();
    assert_child_passes(fill_the_disk);
}

static int lack_permission(void *unused)
{
    (void)unused;
    assert_true(geteuid() != 0 || setuid(65534) == 0);
    assert_does_not_open(path, RATION_UNAVAILABLE, "Permission denied");
    return strstr(test_error.message, path) == NULL;
}

static void a_file_is_private_unless_asked_and_says_so_to_others(void **unused)
{
    (void)unused;
    struct stat status;
    ration_close(open_store(new_url("keys=10&mode=0660")));
    assert_true(stat(path, &status) == 0 && (status.st_mode & 0777) == 0660);
    ration_close(open_store(new_url("keys=10")));
    assert_true(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    chmod(path, 0);
    assert_child_passes(lack_permission);
}

static void assert_refused_and_kept(struct image image, const char *words)
{
    new_url("");
    image_write(path, image);
    assert_does_not_open(path, RATION_DAMAGED, words);
    struct image after = image_read(path);
    assert_int_equal(after.size, image.size);
    assert_true(memcmp(after.bytes, image.bytes, image.size) == 0);
    free(after.bytes);
}

static void a_foreign_truncated_or_newer_file_is_refused_and_left_alone(void **unused)
{
    (void)unused;
    ration_close(open_store(new_url("keys=10&log_space=1K")));
    struct image image = image_read(path);
    assert_refused_and_kept((struct image){image.bytes, 0}, "empty");
    assert_refused_and_kept((struct image){image.bytes, 20}, "truncated");
    assert_refused_and_kept((struct image){image.bytes, image.size - 1}, "truncated");
    assert_refused_and_kept((struct image){image.bytes + 1, image.size - 1}, "not a ration store");
    image.bytes[offsetof(struct file_shape, secret)] ^= 1;
    assert_refused_and_kept(image, "header is not valid");
    ((struct file_shape *)image.bytes)->version = 4;
    assert_refused_and_kept(image, "needs a newer ration: it has format 4");
    free(image.bytes);

    new_url("");
    assert_int_equal(mkfifo(path, 0600), 0);
    assert_does_not_open(path, RATION_UNAVAILABLE, "not a regular file");
    assert_does_not_open(scratch_directory(), RATION_UNAVAILABLE, "Is a directory");
    assert_does_not_open(text_of("%s/missing/store", scratch_directory()), RATION_UNAVAILABLE,
                         "No such file");
}

static void a_missing_file_is_not_created_if_it_has_to_exist(void **unused)
{
    (void)unused;
    ration_store *store;
    ration_options options = {.flags = RATION_OPEN_EXISTING};
    assert_error(ration_open(new_url("keys=10"), &options, &store, &test_error), RATION_UNAVAILABLE,
                 "No such file");
    assert_int_not_equal(access(path, F_OK), 0);
}

static void a_missing_file_reads_as_empty_if_it_is_not_to_be_created(void **unused)
{
    (void)unused;
    ration_store *store;
    ration_options options = {.flags = RATION_OPEN_NO_CREATE};
    assert_ok(ration_open(new_url("keys=10"), &options, &store, &test_error));
    assert_string_equal(ration_store_describe(store)->name, text_of("file:%s", path));
    assert_int_equal(used(store, "k", "5/h"), 0);
    ration_close(store);
    assert_int_not_equal(access(path, F_OK), 0);
    assert_error(ration_open(text_of("%s/store", path), &options, &store, &test_error),
                 RATION_UNAVAILABLE, "No such file");

    ration_close(open_store(text_of("%s?keys=10", path)));
    assert_ok(ration_open(text_of("%s?keys=20", path), &options, &store, &test_error));
    assert_int_equal(stats_of(store).capacity, 10);
    ration_close(store);
}

static void no_key_lands_in_the_file(void **unused)
{
    (void)unused;
    ration_store *store = open_store(new_url("keys=10&log_space=1K"));
    take(store, "alice@example.com", "1/h", 1);
    struct image image = image_read(path);
    assert_null(memmem(image.bytes, image.size, "alice", 5));
    free(image.bytes);
    ration_close(store);
}

static const char *const lockouts[] = {"3/900d", "3/900d sliding", "3/900d bucket"};

static void lock_out(ration_store *store)
{
    for (int i = 0; i < 9; i++, *test_clock() += 1000)
        take(store, "abuser", lockouts[i % 3], 1);
}

static void assert_copy_keeps_lockouts(struct image image)
{
    const char *copy = scratch_path();
    image_write(copy, image);
    ration_store *store = open_store(copy);
    unlink(copy);
    for (int i = 0; i < 3; i++)
        assert_false(take(store, "abuser", lockouts[i], 1).accepted);
    assert_sound_and_leakless(store);
    ration_close(store);
    free(image.bytes);
}

static void copy_now(void)
{
    assert_copy_keeps_lockouts(image_read(path));
}

static void a_copy_made_while_a_lock_is_held_opens_with_its_lockouts(void **unused)
{
    (void)unused;
    ration_store *store = open_store(new_url("keys=100&log_space=4K"));
    lock_out(store);
    with_lock_held(store, copy_now);
    ration_close(store);
}

static void a_copy_with_a_torn_journal_opens(void **unused)
{
    (void)unused;
    ration_store *store = open_store(new_url("keys=100&log_space=4K"));
    lock_out(store);
    struct image image = image_read(path);
    uint64_t count = JOURNAL_CAPACITY;
    memcpy(image.bytes + FIRST_SHARD + offsetof(struct shard, journal), &count, sizeof count);
    assert_copy_keeps_lockouts(image);
    ration_close(store);
}

static void churn(ration_store *store, uint64_t *seed, int steps)
{
    for (int step = 0; step < steps; step++, *test_clock() += 5000)
        assert_ok(workload_extended_step(store, random_below(seed, UINT64_MAX), 30, &test_error));
}

/* cp reads from front to back while takes go on, so each page is from a later instant. */
static void a_copy_whose_pages_are_of_different_instants_is_recovered(void **unused)
{
    (void)unused;
    ration_store *store = open_store(new_url("keys=600&log_space=128K&max_size=0"));
    lock_out(store);
    uint64_t seed = 1;
    for (int copy = 0; copy < 40; copy++) {
        struct image torn = image_read(path);
        for (size_t page = 0; page < torn.size; page += 4096) {
            churn(store, &seed, 20);
            struct image now = image_read(path);
            memcpy(torn.bytes + page, now.bytes + page, torn.size - page);
            free(now.bytes);
        }
        assert_copy_keeps_lockouts(torn);
    }
    ration_close(store);
}

static int churn_for_ever(void *store)
{
    for (uint64_t seed = (uint64_t)getpid(); seed != 0;)
        churn(store, &seed, 1);
    return 0;
}

/* The writer is stopped at any instruction for each piece of the copy, so that it is torn as
 * badly on one processor as on many. */
static void every_copy_made_under_load_is_sound(void **unused)
{
    (void)unused;
    ration_store *store = open_store(new_url("keys=400&log_space=64K&max_size=0&timeout=1min"));
    char copy_path[256];
    snprintf(copy_path, sizeof copy_path, "%s", scratch_path());
    pid_t writer = child_start(churn_for_ever, store);
    int fd = open(path, O_RDONLY);
    struct image torn = image_read(path);
    for (int round = 0; round < COPIES; round++) {
        /* The header, the shard, its slots in two halves, and the log space. */
        const size_t cuts[] = {0,     FIRST_SHARD, FIRST_SHARD + sizeof(struct shard),
                               20480, 28672,       torn.size};
        for (size_t i = 0; i + 1 < sizeof cuts / sizeof *cuts; i++) {
            usleep(20);
            kill(writer, SIGSTOP);
            waitpid(writer, NULL, WUNTRACED);
            size_t size = cuts[i + 1] - cuts[i];
            assert_int_equal(pread(fd, torn.bytes + cuts[i], size, cuts[i]), size);
            kill(writer, SIGCONT);
        }
        image_write(copy_path, torn);
        ration_store *restored = open_store(copy_path);
        assert_ok(ration_verify(restored, &test_error));
        ration_close(restored);
    }
    kill(writer, SIGKILL);
    assert_int_equal(child_wait(writer), 128 + SIGKILL);
    free(torn.bytes);
    close(fd);
    ration_close(store);
}

static void use_damaged(ration_store *store, uint64_t *seed, int steps, unsigned key_count)
{
    for (int step = 0; step < steps; step++) {
        ration_status status =
            workload_extended_step(store, random_below(seed, UINT64_MAX), key_count, NULL);
        assert_true(status == RATION_OK || status == RATION_DAMAGED || status == RATION_FULL);
    }
}

static void random_damage_gives_errors_and_verify_finds_it(void **unused)
{
    (void)unused;
    ration_store *store = open_store(new_url("keys=300&log_space=32K&max_size=0"));
    uint64_t seed = 2;
    churn(store, &seed, 400);
    ration_close(store);
    struct image sound = image_read(path);
    int found = 0;
    for (int round = 0; round < 300; round++) {
        image_write(path, sound);
        struct image image = image_read(path);
        for (int i = 0; i < 30; i++)
            image.bytes[FILE_HEADER_SIZE + random_below(&seed, image.size - FILE_HEADER_SIZE)] =
                random_below(&seed, 256);
        image_write(path, image);
        free(image.bytes);
        store = open_store(path);
        found += ration_verify(store, NULL) == RATION_DAMAGED;
        use_damaged(store, &seed, 200, 30);
        ration_close(store);
    }
    assert_in_range(found, 280, 300);
    free(sound.bytes);
}

/* Every kind of take on every key, so that no state goes unread. */
static void use_every_state(ration_store *store, unsigned key_count)
{
    for (unsigned i = 0; i < 4 * key_count; i++) {
        const char *key = text_of("key %u", i / 4);
        ration_rule rule = {.limit = 40, .period_us = S, .algorithm = i % 4};
        ration_result result;
        ration_status peeked = ration_peek(store, key, strlen(key), &rule, 1, &result, NULL);
        assert_true(peeked == RATION_OK || peeked == RATION_DAMAGED);
        ration_status taken = ration_take(store, key, strlen(key), &rule, 1, &result, NULL);
        assert_true(taken == RATION_OK || taken == RATION_DAMAGED || taken == RATION_FULL);
        assert_true(result.reset_in_us >= 0 && result.retry_after_us >= 0 && result.used >= 0);
    }
}

/* Random bytes seldom make the values at which a sum overflows. */
static void no_extreme_value_in_any_word_overflows(void **unused)
{
    (void)unused;
    static const int64_t extremes[] = {
        INT64_MIN, -1, 0, CLOCK_END_US, 2 * CLOCK_END_US, 4 * CLOCK_END_US, INT64_MAX};
    ration_store *store = open_store(new_url("keys=40&log_space=8K&max_size=0"));
    uint64_t seed = 3;
    for (int step = 0; step < 80; step++, *test_clock() += 100)
        assert_ok(workload_extended_step(store, random_below(&seed, UINT64_MAX), 3, &test_error));
    struct image sound = image_read(path);
    struct image image = image_read(path);
    for (size_t at = FILE_HEADER_SIZE; at < sound.size; at += sizeof(int64_t)) {
        /* Of a long run of zeroes, the first words stand for the rest. */
        if (memcmp(sound.bytes + at - 128, (char[136]){0}, 136) == 0 && at % 256 != 0)
            continue;
        for (size_t i = 0; i < sizeof extremes / sizeof *extremes; i++) {
            memcpy(image.bytes, sound.bytes, sound.size);
            memcpy(image.bytes + at, &extremes[i], sizeof extremes[i]);
            image_write(path, image);
            use_every_state(store, 3);
            image_write(path, image);
            use_damaged(store, &seed, 30, 3);
        }
    }
    ration_close(store);
    free(image.bytes);
    free(sound.bytes);
}

static void a_file_is_mapped_where_huge_pages_can_be(void **unused)
{
    (void)unused;
    ration_store *stores[4];
    for (size_t i = 0; i < 4; i++) {
        stores[i] = open_store(text_of("%s?keys=100&log_space=4K", scratch_path()));
        assert_int_equal((uintptr_t)((struct table *)stores[i])->header % (2 << 20), 0);
    }
    for (size_t i = 0; i < 4; i++)
        ration_close(stores[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(racing_creators_share_one_file_and_need_room_for_one),
        cmocka_unit_test(a_creator_that_dies_halfway_leaves_nothing),
        cmocka_unit_test(creation_is_atomic_without_nameless_files_too),
        cmocka_unit_test(a_kernel_that_lacks_what_a_file_needs_is_named_with_the_stores_that_work),
        cmocka_unit_test(a_full_disk_fails_creation_but_never_a_take),
        cmocka_unit_test(a_file_is_private_unless_asked_and_says_so_to_others),
        cmocka_unit_test(a_foreign_truncated_or_newer_file_is_refused_and_left_alone),
        cmocka_unit_test(a_missing_file_is_not_created_if_it_has_to_exist),
        cmocka_unit_test(a_missing_file_reads_as_empty_if_it_is_not_to_be_created),
        cmocka_unit_test(a_file_is_mapped_where_huge_pages_can_be),
        cmocka_unit_test(no_key_lands_in_the_file),
        cmocka_unit_test(a_copy_made_while_a_lock_is_held_opens_with_its_lockouts),
        cmocka_unit_test(a_copy_with_a_torn_journal_opens),
        cmocka_unit_test(a_copy_whose_pages_are_of_different_instants_is_recovered),
        cmocka_unit_test(every_copy_made_under_load_is_sound),
        cmocka_unit_test(random_damage_gives_errors_and_verify_finds_it),
        cmocka_unit_test(no_extreme_value_in_any_word_overflows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
