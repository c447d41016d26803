#include "report.h"

#include <stdarg.h>
#include <stdio.h>

void report_note(const char *format, ...)
{
    char note[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    /* In one write, so that the lines of parallel jobs do not mix. */
    fprintf(stderr, "ration: %s\n", note);
}

int report_status(ration_status status, const ration_error *error)
{
    if (status == RATION_OK)
        return EXIT_DONE;
    report_note("%s", error->message);
    return call_was_mistaken(status) ? EXIT_BAD_INPUT : EXIT_STORE_FAILED;
}

int report_json(json_t *json)
{
    if (json == NULL)
        return report_no_memory();
    /* main() reports a write that failed. */
    int failed = json_dumpf(json, stdout, JSON_COMPACT);
    json_decref(json);
    putchar('\n');
    return failed && !ferror(stdout) ? report_no_memory() : EXIT_DONE;
}
