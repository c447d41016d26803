#include "replay/log.h"

#include "logs/lines.h"
#include "options.h"
#include "replay/progress.h"
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define SHOWN_LINE_SIZE 200

/* The lines that have one fault. */
struct fault {
    uint64_t count;
    uint64_t first_number;
    enum verdict first_verdict;
    char first_text[SHOWN_LINE_SIZE];
};

struct open_log {
    gzFile stream;
    bool stream_ended;
    const char *failure; /* why a read failed */
    uint64_t line_number;
    struct lines lines;
    struct reader reader;
    struct text line;
    struct entry entry;
    bool repeats_entry;
    bool can_reopen;
    uint64_t entries;
    struct fault skipped;
    struct fault ambiguous; /* these are skipped too */
    struct fault too_late;
};

static bool is_standard_input(const struct log *log)
{
    return strcmp(log->path, "-") == 0;
}

const char *log_name(const struct log *log)
{
    return is_standard_input(log) ? "standard input" : log->path;
}

static int report_unreadable(const struct log *log, const char *cause)
{
    STOP_UNLESS_DONE(options_refuse_url(log->path));
    return report_bad_input("%s: cannot read the log: %s", ESCAPED(log_name(log)), cause);
}

static int open_log(struct log *log)
{
    int fd = is_standard_input(log) ? dup(STDIN_FILENO) : open(log->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return report_unreadable(log, strerror(errno));
    log->open = calloc(1, sizeof *log->open);
    if (log->open == NULL || (log->open->stream = gzdopen(fd, "r")) == NULL) {
        close(fd);
        return report_no_memory();
    }
    struct stat status;
    log->open->can_reopen =
        !is_standard_input(log) && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    log->open->reader.formats = log->formats;
    return EXIT_DONE;
}

void log_close(struct log *log)
{
    if (log->open == NULL)
        return;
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
    fault->first_verdict = verdict;
    ration_escape(open->line.at, open->line.len, fault->first_text, sizeof fault->first_text);
    /* Quotes are safe here, and the line should look as it does in the file. */
    for (char *quote; (quote = strstr(fault->first_text, "\\x22")) != NULL;) {
        *quote = '"';
        memmove(quote + 1, quote + 4, strlen(quote + 4) + 1);
    }
}

static int refuse_log(const struct log *log, const struct fault *fault)
{
    bool is_text = strstr(fault->first_text, "\\x00") == NULL;
    return report_bad_input(
        "%s: cannot tell the clients and their times; line %" PRIu64 ": %s: %s; %s",
        ESCAPED(log_name(log)), fault->first_number,
        reader_explain(&log->open->reader, fault->first_verdict), fault->first_text,
        is_text ? "name its fields as in nginx's log_format, such as "
                  "--format '$host $remote_addr - $remote_user [$time_local] \"$request\"'"
                : "a log must be uncompressed or gzip, and not UTF-16");
}

static int report_faults(const struct log *log)
{
    const struct open_log *open = log->open;
    const struct fault *skipped = &open->skipped;
    const struct fault *too_late = &open->too_late;
    progress_hide();
    if (open->failure != NULL)
        return report_unreadable(log, open->failure);
    /* The few lines that seemed plain may have been misread. */
    if (open->ambiguous.count > open->entries)
        return refuse_log(log, &open->ambiguous);
    if (skipped->count > 0 && open->entries == 0)
        return refuse_log(log, skipped);
    if (skipped->count > 0)
        report_note("%s: skipped %" PRIu64 " unreadable line%s line %" PRIu64 ": %s: %s",
                    ESCAPED(log_name(log)), skipped->count, skipped->count == 1 ? "," : "s, from",
                    skipped->first_number, reader_explain(&open->reader, skipped->first_verdict),
                    skipped->first_text);
    if (too_late->count > 0)
        report_note("%s:%" PRIu64 ": %" PRIu64
                    " line%s over two hours late, or a million lines, and may count at a later "
                    "time; name each log as a file of its own, or give logs oldest first",
                    ESCAPED(log_name(log)), too_late->first_number, too_late->count,
                    too_late->count == 1 ? " is" : "s from here on are");
    return EXIT_DONE;
}

static int end_log(struct log *log)
{
    int status = report_faults(log);
    log->counts.skipped = log->open->skipped.count;
    log->counts.too_late = log->open->too_late.count;
    log->is_plain_file = log->open->can_reopen && gzdirect(log->open->stream);
    log->ended = true;
    log_close(log);
    return status;
}

static bool read_line(struct open_log *open)
{
    while (!lines_next(&open->lines, open->stream_ended, &open->line)) {
        if (open->stream_ended)
            return reader_take_rest(&open->reader, &open->line);
        size_t size;
        char *room = lines_make_room(&open->lines, &size);
        int count = gzread(open->stream, room, (unsigned)size);
        int code;
        gzerror(open->stream, &code);
        if (code != Z_OK) {
            open->failure =
                code == Z_ERRNO ? strerror(errno) : "its gzip data is damaged or cut short";
            return false;
        }
        open->lines.end += (size_t)count;
        open->stream_ended = count == 0;
    }
    open->line_number++;
    return true;
}

static bool read_entry(struct open_log *open)
{
    while (read_line(open)) {
        enum verdict verdict = reader_read(&open->reader, open->line, &open->entry);
        if (verdict == LINE_READ)
            return true;
        if (verdict != LINE_BLANK)
            count_fault(open, &open->skipped, verdict);
        if (verdict == LINE_AMBIGUOUS)
            count_fault(open, &open->ambiguous, verdict);
    }
    return false;
}

int log_survey(struct log *log)
{
    STOP_UNLESS_DONE(open_log(log));
    if (!read_entry(log->open))
        return end_log(log);
    log->latest_us = log->open->entry.timestamp.time_us;
    log->open->repeats_entry = true;
    if (log->open->can_reopen)
        log_close(log);
    return EXIT_DONE;
}

int log_next(struct log *log, int64_t passed_us, const struct entry **entry)
{
    if (log->open == NULL)
        STOP_UNLESS_DONE(open_log(log));
    struct open_log *open = log->open;
    if (!open->repeats_entry && !read_entry(open))
        return end_log(log);
    open->repeats_entry = false;
    open->entries++;
    *entry = &open->entry;
    int64_t time_us = open->entry.timestamp.time_us;
    if (time_us < log->latest_us - LOG_MAX_LATENESS_US || time_us < passed_us)
        count_fault(open, &open->too_late, LINE_READ);
    if (time_us < log->latest_us)
        log->counts.out_of_order++;
    else
        log->latest_us = time_us;
    return EXIT_DONE;
}
