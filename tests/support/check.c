#include "support/check.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT 16

_Thread_local ration_error test_error;

void check_failed(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    _fail(file, line);
    abort();
}

void check_status(ration_status status, ration_status expected, const char *words, const char *file,
                  int line)
{
    const char *message = status == RATION_OK ? "" : test_error.message;
    if (status != expected)
        check_failed(file, line, "status %d, not %d: %s", status, expected, message);
    if (words != NULL && (test_error.status != status || strstr(message, words) == NULL))
        check_failed(file, line, "no \"%s\" in the error: %s", words, message);
}

const ration_rule *rule_of(const char *text)
{
    static _Thread_local ration_rule rules[KEPT];
    static _Thread_local size_t next;
    ration_rule *rule = &rules[next++ % KEPT];
    assert_ok(ration_rule_parse(text, rule, &test_error));
    return rule;
}

const char *text_of(const char *format, ...)
{
    static _Thread_local char texts[KEPT][1024];
    static _Thread_local size_t next;
    char *text = texts[next++ % KEPT];
    va_list arguments;
    va_start(arguments, format);
    int len = vsnprintf(text, sizeof texts[0], format, arguments);
    va_end(arguments);
    assert_in_range(len, 0, sizeof texts[0] - 1);
    return text;
}

static char scratch[] = "/tmp/ration-test-XXXXXX";
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    if (getpid() == scratch_owner)
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_directory(void)
{
    if (scratch_owner == 0) {
        assert_non_null(mkdtemp(scratch));
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    return scratch;
}

const char *scratch_path(void)
{
    static int count;
    return text_of("%s/%d-%d", scratch_directory(), getpid(), count++);
}

void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return memory;
}

pid_t child_start(int (*work)(void *argument), void *argument)
{
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        /* Otherwise cmocka would catch the failure, and run the remaining tests in the child. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        _exit(work(argument));
    }
    return child;
}

int child_wait(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint64_t)(((unsigned __int128)*seed * bound) >> 64);
}
