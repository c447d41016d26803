#include "replay/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static bool shown;

void progress_show(uint64_t lines, int64_t time_us)
{
    if (!isatty(STDERR_FILENO))
        return;
    time_t time_s = (time_t)(time_us / RATION_SECOND);
    struct tm fields;
    char time[32];
    strftime(time, sizeof time, "%F %R", gmtime_r(&time_s, &fields));
    fprintf(stderr, "\r%" PRIu64 " lines read, at %s UTC\033[K", lines, time);
    shown = true;
}

void progress_hide(void)
{
    if (shown)
        fputs("\r\033[K", stderr);
    shown = false;
}
