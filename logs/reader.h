/* Reads the lines of a log, in the format that was given or in whichever known one they have. */
#ifndef LOGS_READER_H
#define LOGS_READER_H

#include "logs/split.h"
#include "logs/unnamed.h"

#define FORMAT_NAMES_SIZE 512
#define MAX_WRAPPERS 5 /* around one line */

/* What the readers of all logs share. */
struct formats;

/* `given` is --format, or NULL. Returns NULL with `*fault` if that is wrong or memory runs out.
 * Release it with free(). */
struct formats *formats_create(const char *given, const char **fault);

/* The formats of the lines read so far, with commas between them. */
char *formats_seen(const struct formats *formats, char names[FORMAT_NAMES_SIZE]);

/* One for each log. Start with only `formats` set. */
struct reader {
    struct formats *formats;
    const struct format *expected; /* that of the last request */
    struct w3c w3c;
    bool w3c_is_bare; /* its head had no wrapper */
    uint64_t capture_scores[MAX_CAPTURES];
    json_t *objects[MAX_WRAPPERS + 1]; /* they hold the texts of the last line */
    struct pieces pieces[2];           /* of stdout and stderr */
};

/* `line` is any bytes. The entry is good for as long as the line, and until the next call. */
enum verdict reader_read(struct reader *reader, struct text line, struct entry *entry);

/* At the end of a log: the start of a line whose last piece never came, if there is one. */
bool reader_take_rest(struct reader *reader, struct text *line);

/* What is wrong with a line that is neither read nor blank. */
const char *reader_explain(const struct reader *reader, enum verdict verdict);

void reader_free(struct reader *reader);

#endif
