#include "store/local/table/journal.h"

bool journal_roll_back(struct region region, struct journal *journal)
{
    uint64_t count = word_load(&journal->count);
    if (count > JOURNAL_CAPACITY)
        return false;
    while (count > 0) {
        uint64_t offset = word_load(&journal->entries[--count].offset);
        if (offset % 8 != 0 || offset < FILE_HEADER_SIZE || offset > region.size - 8)
            return false;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): on the heap an offset is an address. */
        word_store((void *)(region.base + offset), journal->entries[count].value);
    }
    journal_commit(journal);
    return true;
}
