#include "base/glob.h"

/* Each piece between stars goes at the first place where it fits, so nothing is tried twice. */
bool glob_fits(struct span glob, struct span text)
{
    size_t start_len = (size_t)(span_find(glob, '*') - glob.from);
    if (span_len(text) < start_len || memcmp(text.from, glob.from, start_len) != 0)
        return false;
    glob.from += start_len;
    text.from += start_len;
    if (span_is_empty(glob))
        return span_is_empty(text);
    for (; glob.to[-1] != '*'; glob.to--, text.to--)
        if (span_is_empty(text) || text.to[-1] != glob.to[-1])
            return false;
    for (glob.from++; !span_is_empty(glob);) {
        struct span piece = span_cut(&glob, '*');
        const char *found = memmem(text.from, span_len(text), piece.from, span_len(piece));
        if (found == NULL)
            return false;
        text.from = found + span_len(piece);
    }
    return true;
}
