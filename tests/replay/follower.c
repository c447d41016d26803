/* Each request's target is its number, so a test can say exactly which ones came, and in which
 * order. */
#include "logs/follower.h"
#include "logs/http_request.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define LOG "access.log"
#define ROTATED "access.log.1"

static char folder[64];
static struct follower *follower;
static int written; /* requests so far */
static int seen;    /* the number of the request that must come next */

static void append(const char *path, const char *text)
{
    FILE *file = fopen(path, "a");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static const char *next_line(void)
{
    static char line[128];
    snprintf(line, sizeof line,
             "192.0.2.7 - - [01/Mar/2024:09:00:00 +0000] \"GET /%d HTTP/1.1\" 404 5\n", written++);
    return line;
}

static void add_requests(const char *path, int count)
{
    while (count-- > 0)
        append(path, next_line());
}

static void copy(const char *from, const char *to)
{
    static char content[1 << 16];
    int fd = open(from, O_RDONLY);
    ssize_t len = read(fd, content, sizeof content - 1);
    close(fd);
    assert_true(len > 0);
    content[len] = '\0';
    append(to, content);
}

static void check_entry(void *context, const struct entry *entry)
{
    (void)context;
    static struct http_request http;
    http_request_build(&http, entry, NULL, entry_forwarded_for(entry));
    assert_int_equal(strtol(http.request.target + 1, NULL, 10), seen++);
    assert_int_equal(entry->status, 404);
}

static void start(void)
{
    const char *fault;
    follower = follower_open(LOG, NULL, NULL, NULL, &fault);
    assert_non_null(follower);
    seen = written;
}

static void poll_to_end(void)
{
    while (follower_poll(follower, check_entry, NULL))
        continue;
}

static void expect_all(void)
{
    poll_to_end();
    assert_int_equal(seen, written);
    assert_int_equal(follower_health(follower)->unreadable_lines, 0);
}

static void it_starts_at_the_end_and_a_poll_is_bounded(void **state)
{
    (void)state;
    add_requests(LOG, 3000);
    start();
    expect_all();
    add_requests(LOG, 3000);
    assert_true(follower_poll(follower, check_entry, NULL));
    assert_in_range(seen, 3001, 5000);
    expect_all();
}

static void a_half_written_line_waits_for_its_end(void **state)
{
    (void)state;
    start();
    append(LOG, "192.0.2.7 - - [01/Mar/2024:09:00:00 +0000] \"GET /0 HTTP/1.1\" 40");
    expect_all();
    append(LOG, "4 5\n");
    written++;
    expect_all();
}

static void a_renamed_log_is_read_while_it_has_writers(void **state)
{
    (void)state;
    add_requests(LOG, 2);
    start();
    for (int round = 0; round < 3; round++) {
        add_requests(LOG, 2);
        assert_int_equal(rename(LOG, ROTATED), 0);
        add_requests(ROTATED, 2);
        if (round == 1) {
            expect_all();
            assert_true(follower_health(follower)->is_missing);
        }
        add_requests(LOG, 2);
        expect_all();
        add_requests(ROTATED, 1);
        add_requests(LOG, 1);
        expect_all();
    }
    assert_null(follower_health(follower)->failure);
}

static void copytruncate_loses_nothing_though_the_log_has_grown_again(void **state)
{
    (void)state;
    add_requests(LOG, 2);
    start();
    for (int regrown = 1; regrown < 100; regrown *= 9) {
        add_requests(LOG, 2);
        unlink(ROTATED);
        copy(LOG, ROTATED);
        assert_int_equal(truncate(LOG, 0), 0);
        add_requests(LOG, regrown);
        expect_all();
    }
}

static void a_writer_may_keep_its_offset_after_a_truncation(void **state)
{
    (void)state;
    add_requests(LOG, 200);
    start();
    struct stat file;
    assert_int_equal(stat(LOG, &file), 0);
    assert_int_equal(truncate(LOG, 0), 0);
    assert_int_equal(truncate(LOG, file.st_size), 0);
    add_requests(LOG, 2);
    expect_all();
}

static void a_log_that_comes_back_or_is_replaced_by_its_copy_is_not_read_again(void **state)
{
    (void)state;
    start();
    add_requests(LOG, 2);
    expect_all();
    assert_int_equal(rename(LOG, ROTATED), 0);
    append(LOG, "");
    expect_all();
    assert_int_equal(rename(ROTATED, LOG), 0);
    add_requests(LOG, 1);
    expect_all();
    copy(LOG, "edited");
    assert_int_equal(rename("edited", LOG), 0);
    add_requests(LOG, 1);
    expect_all();
}

static void the_head_of_a_long_log_names_its_columns(void **state)
{
    (void)state;
    append(LOG, "#Fields: date time c-ip cs-uri-stem sc-status\n");
    for (int i = 0; i < 4000; i++)
        append(LOG, "2024-03-01 09:00:00 192.0.2.7 /old 200\n");
    start();
    append(LOG, "2024-03-01 09:00:00 192.0.2.7 /0 404\n");
    written++;
    expect_all();
}

struct ids {
    struct follower *follower;
    uint64_t of_line[3];
    size_t count;
};

static void note_id(void *context, const struct entry *entry)
{
    (void)entry;
    struct ids *ids = context;
    assert_in_range(ids->count, 0, 2);
    ids->of_line[ids->count++] = follower_line_id(ids->follower);
}

static void two_followers_number_a_line_alike_and_equal_lines_apart(void **state)
{
    (void)state;
    add_requests(LOG, 1);
    start();
    const char *fault;
    struct ids eager = {.follower = follower};
    struct ids late = {.follower = follower_open(LOG, NULL, NULL, NULL, &fault)};
    const char *line = next_line();
    for (int i = 0; i < 3; i++) {
        append(LOG, line);
        follower_poll(eager.follower, note_id, &eager);
    }
    copy(LOG, ROTATED);
    assert_int_equal(truncate(LOG, 0), 0);
    while (follower_poll(late.follower, note_id, &late))
        continue;
    follower_close(late.follower);
    assert_int_equal(late.count, 3);
    assert_memory_equal(eager.of_line, late.of_line, sizeof late.of_line);
    assert_int_not_equal(late.of_line[0], late.of_line[1]);
}

static void trouble_is_reported(void **state)
{
    (void)state;
    assert_int_equal(mkfifo(LOG, 0600), 0);
    start();
    assert_string_equal(follower_health(follower)->failure, "it is not a regular file");
    unlink(LOG);
    poll_to_end();
    append(LOG, "nonsense\n");
    poll_to_end();
    assert_int_equal(follower_health(follower)->unreadable_lines, 1);
    assert_non_null(follower_health(follower)->line_fault);
}

static int enter_folder(void **state)
{
    (void)state;
    written = 0;
    snprintf(folder, sizeof folder, "/tmp/ration-follower-XXXXXX");
    return mkdtemp(folder) == NULL || chdir(folder) != 0;
}

static int leave_folder(void **state)
{
    (void)state;
    follower_close(follower);
    unlink(LOG);
    unlink(ROTATED);
    return rmdir(folder);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(it_starts_at_the_end_and_a_poll_is_bounded),
        TEST(a_half_written_line_waits_for_its_end),
        TEST(a_renamed_log_is_read_while_it_has_writers),
        TEST(copytruncate_loses_nothing_though_the_log_has_grown_again),
        TEST(a_writer_may_keep_its_offset_after_a_truncation),
        TEST(a_log_that_comes_back_or_is_replaced_by_its_copy_is_not_read_again),
        TEST(the_head_of_a_long_log_names_its_columns),
        TEST(two_followers_number_a_line_alike_and_equal_lines_apart),
        TEST(trouble_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
