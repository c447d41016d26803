#include "replay/log.h"

#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#define LINES_PER_PROGRESS 200000

/* The lines that have one fault. */
struct fault {
    long long count;
    long long first_number;
    const char *first_cause;
    char first_text[200];
};

struct open_log {
    gzFile stream;
    bool stream_ended;
    bool can_reopen;
    struct lines lines;
    struct reader reader;
    struct text line;
    long long line_number;
    struct entry entry;
    bool repeats_entry;
    long long entries;
    struct fault skipped;
    struct fault ambiguous; /* these are skipped too */
    struct fault too_late;
};

struct reading reading;
static bool shows_progress;

static void show_progress(int64_t time_us)
{
    time_t time_s = (time_t)(time_us / RATION_SECOND);
    char time[32];
    strftime(time, sizeof time, "%F %R", gmtime(&time_s));
    fprintf(stderr, "\r%lld lines read, at %s UTC\033[K", reading.entries, time);
    shows_progress = true;
}

static void hide_progress(void)
{
    if (shows_progress)
        fputs("\r\033[K", stderr);
    shows_progress = false;
}

_Noreturn static void reject_unreadable(const struct log *log, const char *cause)
{
    hide_progress();
    reject_url(log->path);
    reject("%s: cannot read the log: %s", LOG_NAME(log), cause);
}

static void open_log(struct log *log)
{
    bool is_input = strcmp(log->path, "-") == 0;
    int fd = is_input ? dup(STDIN_FILENO) : open(log->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        reject_unreadable(log, strerror(errno));
    struct stat file;
    log->open = allocated(calloc(1, sizeof *log->open));
    log->open->stream = allocated(gzdopen(fd, "r"));
    log->open->can_reopen = !is_input && fstat(fd, &file) == 0 && S_ISREG(file.st_mode);
    log->open->reader.formats = reading.formats;
}

static void close_log(struct log *log)
{
    gzclose(log->open->stream);
    reader_free(&log->open->reader);
    free(log->open);
    log->open = NULL;
}

static void count_fault(const struct open_log *open, struct fault *fault, enum verdict verdict)
{
    if (fault->count++ > 0)
        return;
    fault->first_number = open->line_number;
    fault->first_cause = reader_explain(&open->reader, verdict);
    ration_escape(open->line.at, open->line.len, fault->first_text, sizeof fault->first_text);
    /* Quotes are safe here, and the line should look as it does in the file. */
    for (char *quote; (quote = strstr(fault->first_text, "\\x22")) != NULL;) {
        *quote = '"';
        memmove(quote + 1, quote + 4, strlen(quote + 4) + 1);
    }
}

_Noreturn static void reject_lines(const struct log *log, const struct fault *fault)
{
    bool is_text = strstr(fault->first_text, "\\x00") == NULL;
    reject("%s: cannot tell the clients and their times; line %lld: %s: %s; %s", LOG_NAME(log),
           fault->first_number, fault->first_cause, fault->first_text,
           is_text ? "name its fields as in nginx's log_format, such as "
                     "--format '$host $remote_addr - $remote_user [$time_local] \"$request\"'"
                   : "a log must be uncompressed or gzip, and not UTF-16");
}

static void end_log(struct log *log)
{
    const struct open_log *open = log->open;
    const struct fault *skipped = &open->skipped;
    const struct fault *too_late = &open->too_late;
    hide_progress();
    /* The few lines that seemed plain may have been misread. */
    if (open->ambiguous.count > open->entries)
        reject_lines(log, &open->ambiguous);
    if (skipped->count > 0 && open->entries == 0)
        reject_lines(log, skipped);
    if (skipped->count > 0)
        note("%s: skipped %lld unreadable line%s line %lld: %s: %s", LOG_NAME(log), skipped->count,
             skipped->count == 1 ? "," : "s, from", skipped->first_number, skipped->first_cause,
             skipped->first_text);
    if (too_late->count > 0)
        note("%s:%lld: %lld line%s over two hours late, or a million lines, and may "
             "count at a later time; name each log as a file of its own, or give logs oldest first",
             LOG_NAME(log), too_late->first_number, too_late->count,
             too_late->count == 1 ? " is" : "s from here on are");
    reading.skipped += skipped->count;
    reading.too_late += too_late->count;
    log->is_plain_file = open->can_reopen && gzdirect(open->stream);
    log->ended = true;
    close_log(log);
}

static bool read_line(const struct log *log)
{
    struct open_log *open = log->open;
    while (!lines_next(&open->lines, open->stream_ended, &open->line)) {
        if (open->stream_ended)
            return reader_take_rest(&open->reader, &open->line);
        size_t size;
        char *room = lines_make_room(&open->lines, &size);
        int count = gzread(open->stream, room, (unsigned)size);
        int code;
        gzerror(open->stream, &code);
        if (code != Z_OK)
            reject_unreadable(log, code == Z_ERRNO ? strerror(errno)
                                                   : "its gzip data is damaged or cut short");
        open->lines.end += (size_t)count;
        open->stream_ended = count == 0;
    }
    open->line_number++;
    return true;
}

/* False once it has ended the log. */
static bool read_entry(struct log *log)
{
    struct open_log *open = log->open;
    while (read_line(log)) {
        enum verdict verdict = reader_read(&open->reader, open->line, &open->entry);
        if (verdict == LINE_READ)
            return true;
        if (verdict != LINE_BLANK)
            count_fault(open, &open->skipped, verdict);
        if (verdict == LINE_AMBIGUOUS)
            count_fault(open, &open->ambiguous, verdict);
    }
    end_log(log);
    return false;
}

void log_survey(struct log *log)
{
    open_log(log);
    if (!read_entry(log))
        return;
    log->latest_us = log->open->entry.timestamp.time_us;
    log->open->repeats_entry = true;
    if (log->open->can_reopen)
        close_log(log);
}

const struct entry *log_next(struct log *log, int64_t passed_us)
{
    if (log->open == NULL)
        open_log(log);
    struct open_log *open = log->open;
    if (!open->repeats_entry && !read_entry(log))
        return NULL;
    open->repeats_entry = false;
    open->entries++;
    int64_t time_us = open->entry.timestamp.time_us;
    if (time_us < log->latest_us - LOG_MAX_LATENESS_US || time_us < passed_us)
        count_fault(open, &open->too_late, LINE_READ);
    if (time_us < log->latest_us)
        reading.out_of_order++;
    else
        log->latest_us = time_us;
    if (++reading.entries % LINES_PER_PROGRESS == 0 && isatty(STDERR_FILENO))
        show_progress(time_us);
    return &open->entry;
}
