/* Counting what each scope holds. The counts are exact unless more than LEDGER_WAYS scopes meet in
 * one set: then the one that holds least loses its row, and so seems to hold less than it does. */
#ifndef RATION_LEDGER_H
#define RATION_LEDGER_H

#include "base/hot.h"
#include "store/local/table/journal.h"

HOT uint64_t row_amount(uint64_t row)
{
    return row % (UINT64_C(1) << LEDGER_TAG_SHIFT);
}

HOT bool row_is_of(uint64_t row, uint32_t tag)
{
    return row >> LEDGER_TAG_SHIFT == tag;
}

/* The scope's row, or else the one that it would get. Without the lock it is a guess. */
HOT uint64_t *ledger_row(struct ledger *ledger, uint32_t tag)
{
    uint64_t *set = ledger->rows[tag % LEDGER_SETS];
    uint64_t *smallest = set;
    for (uint64_t *row = set; row < set + LEDGER_WAYS; row++) {
        if (LIKELY(row_is_of(word_load(row), tag)))
            return row;
        smallest = row_amount(word_load(row)) < row_amount(word_load(smallest)) ? row : smallest;
    }
    return smallest;
}

static inline uint64_t ledger_amount(struct ledger *ledger, uint32_t tag)
{
    uint64_t row = word_load(ledger_row(ledger, tag));
    return row_is_of(row, tag) ? row_amount(row) : 0;
}

/* What a row that ledger_row() gave becomes when the scope's amount changes. */
HOT uint64_t row_after(uint64_t row, uint32_t tag, int64_t change)
{
    if (UNLIKELY(!row_is_of(row, tag)))
        return change > 0 ? (uint64_t)tag << LEDGER_TAG_SHIFT | (uint64_t)change : row;
    return change > 0 || row_amount(row) > (uint64_t)-change ? row + (uint64_t)change
                                                             : row - row_amount(row);
}

HOT void ledger_add(struct ledger *ledger, uint32_t tag, int64_t change)
{
    uint64_t *row = ledger_row(ledger, tag);
    word_store(row, row_after(*row, tag, change));
}

#endif
