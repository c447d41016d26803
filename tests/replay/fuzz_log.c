/* The input is a log, whose first line is its --format if that starts with a quote. Whatever a line
 * holds, its client can be a key, its time a clock's and a chart's, and its target a path. */
#include "../core/fuzz_input.h"
#include "logs/http_request.h"
#include "logs/reader.h"
#include "replay/timeline.h"

#include <stdlib.h>

static void check_time(int64_t time_us)
{
    require(time_us >= 0 && time_us < INT64_MAX / 2);
    struct timeline timeline = {0};
    timeline_add(&timeline, time_us / RATION_SECOND / 3, true);
    timeline_add(&timeline, time_us / RATION_SECOND, false);
    require(timeline.rows[0].accepted == 1 && timeline.rows[timeline.row_count - 1].refused == 1);
}

static void check_entry(const struct entry *entry)
{
    require(entry->peer.len >= 1 && entry->peer.len <= ENTRY_MAX_CLIENT_LEN);
    require(!text_has_any(entry->peer, ","));
    check_time(entry->timestamp.time_us);

    static struct http_request http;
    struct text forwarded = entry_forwarded_for(entry);
    ration_address_client(NULL, &entry->address, forwarded.at, forwarded.len);
    http_request_build(&http, entry, NULL, forwarded);
    require(http.request.target == NULL || *http.request.target == '/');
}

/* Each line gets a block of its own, so that a read past either end is caught. */
static void read_line(struct reader *reader, struct text line)
{
    static struct entry entry;
    char *copy = malloc(line.len + (line.len == 0));
    require(copy != NULL);
    if (reader_read(reader, (struct text){memcpy(copy, line.at, line.len), line.len}, &entry) ==
        LINE_READ)
        check_entry(&entry);
    free(copy);
}

static struct text next_line(struct text *text)
{
    const char *end = memchr(text->at, '\n', text->len);
    struct text line = end != NULL ? text_between(text->at, end) : *text;
    *text = text_between(text_end(line) + (end != NULL), text_end(*text));
    return line;
}

static void read_log(struct formats *formats, struct text text)
{
    static struct reader reader;
    reader = (struct reader){.formats = formats};
    while (text.len > 0)
        read_line(&reader, next_line(&text));
    reader_free(&reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct formats *known;
    struct text text = {(const char *)data, size};
    const char *fault;
    if (!text_skip(&text, "'")) {
        if (known == NULL)
            known = formats_create(NULL, &fault);
        require(known != NULL);
        read_log(known, text);
        return 0;
    }
    struct text line = next_line(&text);
    char *given = strndup(line.at, line.len);
    struct formats *formats = formats_create(given, &fault);
    if (formats != NULL)
        read_log(formats, text);
    free(formats);
    free(given);
    return 0;
}
