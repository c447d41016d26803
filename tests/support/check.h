/* What every C test needs: cmocka, assertions on statuses, scratch files and child processes. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* The library has a fail() of its own. */
#undef fail
#undef fail_msg
#define fail_test(...) check_failed(__FILE__, __LINE__, __VA_ARGS__)

#include "ration.h"

#include <sys/types.h>

__attribute__((noreturn, format(printf, 3, 4))) void check_failed(const char *file, int line,
                                                                  const char *format, ...);

/* The error to pass to the call inside assert_ok() and assert_error(). */
extern _Thread_local ration_error test_error;

void check_status(ration_status status, ration_status expected, const char *words, const char *file,
                  int line);
#define assert_ok(call) check_status(call, RATION_OK, NULL, __FILE__, __LINE__)
#define assert_error(call, status, words) check_status(call, status, words, __FILE__, __LINE__)

/* The rule that `text` spells. The last 16 stay valid. */
const ration_rule *rule_of(const char *text);

/* A formatted string. The last 16 stay valid. */
__attribute__((format(printf, 1, 2))) const char *text_of(const char *format, ...);

/* A directory that is removed when the test program ends, and a path in it that is not used yet. */
const char *scratch_directory(void);
const char *scratch_path(void);

/* Zeroed memory that forked children share. */
void *shared_memory(size_t size);

/* Runs `work` in a child that ends with the test program, and exits with what `work` returns.
 * A cmocka assertion that fails in it aborts it. */
pid_t child_start(int (*work)(void *argument), void *argument);
/* Its exit status, or 128 plus the signal that ended it. */
int child_wait(pid_t child);

/* A seeded generator: a number below `bound`. */
uint64_t random_below(uint64_t *seed, uint64_t bound);

#endif
