/* Every reading of a path is in plain form, and none hangs on a question that the path was not
 * found to raise. */
#include "../core/fuzz_input.h"

#include "http/path.h"

static void require_plain(struct span path, unsigned reading)
{
    require(*path.from == '/' && path.to[-1] == '/');
    require(memmem(path.from, span_len(path), "//", 2) == NULL);
    for (const char *c = path.from; c < path.to; c++)
        require(*c == ascii_lower(*c));
    if (!(reading & (KEEPS_DOT_SEGMENTS | KEEPS_ENCODED_DOTS | KEEPS_ENCODED_MARKS)))
        require(memmem(path.from, span_len(path), "/../", 4) == NULL);
}

/* The first two bytes choose the reading. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    unsigned reading = (data[0] << 8 | data[1]) & ALL_AMBIGUITIES;
    struct span path = span_at((const char *)data + 2, size - 2);
    char *room = malloc(PATH_ROOM(span_len(path)));
    char *other_room = malloc(PATH_ROOM(span_len(path)));
    struct span read = path_read(path, reading, room);
    require_plain(read, reading);
    unsigned raised = reading & path_ambiguities(path);
    require(spans_are_equal(read, path_read(path, raised, other_room)));
    if (path_is_plain(path))
        require(path_ambiguities(path) == 0 && memcmp(read.from, path.from, span_len(path)) == 0 &&
                span_len(read) == span_len(path) + (path.to[-1] != '/'));
    free(other_room);
    free(room);
    return 0;
}
