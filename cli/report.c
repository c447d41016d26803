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

void die(int exit_status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_note(format, arguments);
    va_end(arguments);
    exit(exit_status);
}

void must(ration_status status)
{
    bool is_mistake = status == RATION_INVALID || status == RATION_NEVER_FITS;
    if (status != RATION_OK)
        die(is_mistake ? EXIT_BAD_INPUT : EXIT_STORE_FAILED, "%s", last_error.message);
}

void must_run(ration_group *group, ration_action action)
{
    if (ration_group_run(group, &action) != RATION_OK)
        last_error = group->error;
    must(group->status);
}

void *allocated(void *memory)
{
    if (memory == NULL)
        die(EXIT_STORE_FAILED, "out of memory");
    return memory;
}

void check_temporary_file(bool worked)
{
    if (!worked)
        die(EXIT_STORE_FAILED, "cannot use a temporary file in %s: %s", P_tmpdir, strerror(errno));
}

void refuse_url(const char *word)
{
    if (strstr(word, "://") != NULL)
        die(EXIT_BAD_INPUT, "a URL stands where none belongs; give a store as --store URL");
}
