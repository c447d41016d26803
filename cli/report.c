#include "report.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

ration_error last_error;

__attribute__((format(printf, 1, 0))) static void write_note(const char *format, va_list arguments)
{
    char line[1024];
    vsnprintf(line, sizeof line, format, arguments);
    /* In one write, so that the lines of parallel jobs do not mix. */
    fprintf(stderr, "ration: %s\n", line);
}

void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_note(format, arguments);
    va_end(arguments);
}

void reject(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_note(format, arguments);
    va_end(arguments);
    exit(EXIT_BAD_INPUT);
}

void must(ration_status status)
{
    if (status == RATION_OK)
        return;
    note("%s", last_error.message);
    exit(status == RATION_INVALID || status == RATION_NEVER_FITS ? EXIT_BAD_INPUT
                                                                 : EXIT_STORE_FAILED);
}

void must_run(ration_group *group, ration_action action)
{
    if (ration_group_run(group, &action) != RATION_OK)
        last_error = group->error;
    must(group->status);
}

void die_without_memory(void)
{
    note("out of memory");
    exit(EXIT_STORE_FAILED);
}

void *allocated(void *memory)
{
    if (memory == NULL)
        die_without_memory();
    return memory;
}

void check_temporary_file(bool worked)
{
    if (worked)
        return;
    note("cannot use a temporary file in %s: %s", P_tmpdir, strerror(errno));
    exit(EXIT_STORE_FAILED);
}

void reject_url(const char *word)
{
    if (strstr(word, "://") != NULL)
        reject("a URL stands where none belongs; give a store as --store URL");
}
