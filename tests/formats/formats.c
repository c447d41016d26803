/* What earlier releases stored still opens, whole.
 *
 * Each directory here holds a store file, Redis contents and a policy file, as the release that
 * introduced a format wrote them. `test_formats DIRECTORY` records a new one; its policies.ini has
 * to be there. A recorded directory never changes.
 *
 * From v2 on, `store` has been enlarged. v2's `upgraded-store` is v1's after an upgrade, and
 * conversion.c describes its `renamed-store`. v3's `converted-store` is v2's `store` after that. */
#include "formats/kept.h"
#include "groups/actions.h"

#include <string.h>

/* Tells where the copy is. */
static const char *copy_file(const char *from_path, const char *to_path)
{
    FILE *from = fopen(from_path, "rb");
    FILE *to = fopen(to_path, "wb");
    assert_true(from != NULL && to != NULL);
    for (int byte; (byte = getc(from)) != EOF;)
        putc(byte, to);
    fclose(from);
    fclose(to);
    return to_path;
}

static ration_store *open_copy(const char *name)
{
    ration_store *store =
        open_store(copy_file(text_of("%s/%s", FORMATS_DIRECTORY, name), scratch_path()));
    assert_ok(ration_verify(store, &test_error));
    return store;
}

static void record_files(void)
{
    ration_store *store = open_store(text_of("file:%s/store?keys=10&log_space=1K", directory));
    assert_ok(ration_resize(store, 100, 8192, &test_error));
    fill(store, open_part("store-receipts.txt", "w"));
    ration_close(store);
    ration_close(open_store(
        copy_file(FORMATS_DIRECTORY "/v2/store", text_of("%s/converted-store", directory))));
}

static void store_files_of_every_version_open_whole_and_grow(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < VERSION_COUNT; i++) {
        use_version(i);
        assert_whole(open_copy(text_of("%s/store", versions[i])),
                     open_part("store-receipts.txt", "r"));
        use_version(i);
        ration_store *store = open_copy(text_of("%s/store", versions[i]));
        assert_ok(ration_resize(store, 50000, 65536, &test_error));
        assert_ok(ration_verify(store, &test_error));
        assert_whole(store, open_part("store-receipts.txt", "r"));
    }
}

static void a_file_that_was_upgraded_or_converted_opens_whole(void **unused)
{
    (void)unused;
    use_version(0);
    assert_whole(open_copy("v2/upgraded-store"), open_part("store-receipts.txt", "r"));
    use_version(1);
    assert_whole(open_copy("v3/converted-store"), open_part("store-receipts.txt", "r"));
}

static bool file_holds(const char *path, const char *text)
{
    static char bytes[1 << 22];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t len = fread(bytes, 1, sizeof bytes, file);
    assert_true(feof(file));
    fclose(file);
    return memmem(bytes, len, text, strlen(text)) != NULL;
}

static int64_t second_10(void *unused)
{
    (void)unused;
    return RECORDED_AT_US + 10 * S;
}

/* A policy that counts by address stores any key as it comes, as format 2 did. */
static void a_blocked_token_leaves_the_file_when_it_is_opened_with_its_policy(void **unused)
{
    (void)unused;
    static const char key[] = "header:a-blocked-token";
    use_version(1);
    const char *path = copy_file(FORMATS_DIRECTORY "/v2/store", scratch_path());
    ration_store *store = open_store(path);
    ration_config *by_address = config_of("[policy api]\nlimits = 9/h\n");
    assert_ok(ration_block(store, policy_in(by_address, "api"), key, strlen(key), RATION_HOUR, NULL,
                           &test_error));
    ration_close(store);
    ration_config_free(by_address);
    assert_true(file_holds(path, "blocked-token"));

    assert_ok(ration_open(path, &(ration_options){.now_us = second_10, .config = config}, &store,
                          &test_error));
    assert_false(file_holds(path, "blocked-token"));
    ration_request request = ration_policy_request(policy_in(config, "api"), "a-blocked-token", 15);
    ration_result result;
    assert_ok(ration_request_peek(store, &request, &result, &test_error));
    assert_int_equal(result.retry_after_us, RATION_HOUR);
    assert_ok(ration_verify(store, &test_error));
    ration_close(store);
}

static const char *as_printed(const char *line)
{
    if (strcmp(line, "token = example-token\n") == 0)
        return "token = ";
    return strcmp(line, "tiers = tiers.txt\n") == 0 ? "/tiers.txt\n" : line;
}

/* Each policies.ini is written as `ration check` prints it. Later releases may print more. */
static void policy_files_of_every_version_mean_the_same(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < VERSION_COUNT; i++) {
        use_version(i);
        static char understood[TEXT_SIZE];
        ration_config_format(config, understood, sizeof understood);
        FILE *file = open_part("policies.ini", "r");
        for (char line[256]; fgets(line, sizeof line, file) != NULL;)
            if (strstr(understood, as_printed(line)) == NULL)
                fail_test("this is not how it was understood: %s", line);
        fclose(file);
        assert_string_equal(ration_config_describe(config)->server.token, "example-token");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(store_files_of_every_version_open_whole_and_grow),
        cmocka_unit_test(a_file_that_was_upgraded_or_converted_opens_whole),
        cmocka_unit_test(a_blocked_token_leaves_the_file_when_it_is_opened_with_its_policy),
        cmocka_unit_test(policy_files_of_every_version_mean_the_same),
    };
    int failed = 0;
    if (argc == 2) {
        use_directory(argv[1]);
        record_files();
    } else {
        failed = cmocka_run_group_tests(tests, NULL, NULL);
    }
    ration_config_free(config);
    return failed;
}
