/* Whatever a line holds, its client lies inside it and its time can be a clock's and a chart's. */
#include "replay/log_line.h"
#include "replay/timeline.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    struct log_line line = {0};
    if (log_line_read(text, size, &line) != LOG_READ)
        return 0;
    if (line.client < text || line.client_len == 0 || line.client + line.client_len > text + size ||
        line.time_s < 0 || line.time_s > INT64_MAX / RATION_SECOND)
        abort();

    struct timeline timeline = {0};
    timeline_add(&timeline, line.time_s / 3, (struct tally){.accepted = 1});
    timeline_add(&timeline, line.time_s, (struct tally){.refused = 1});
    if (timeline.rows[0].accepted != 1 || timeline.rows[timeline.row_count - 1].refused != 1)
        abort();
    return 0;
}
