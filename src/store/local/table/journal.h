/* Undo records, so that whoever takes over a dead holder's lock finds sound state.
 *
 * A process dies between two instructions, and the kernel has seen to its stores before anyone can
 * learn that it is gone. So only the compiler has to be kept from reordering them. */
#ifndef RATION_JOURNAL_H
#define RATION_JOURNAL_H

#include "store/local/table/layout.h"

#include <stdbool.h>

/* The memory that journals may name. */
struct region {
    uintptr_t base; /* 0 on the heap */
    size_t size;
};

/* Stores one aligned word, after every store before it and before every store after it. By itself
 * this is for a change that leaves sound state whether or not the next one follows. */
static inline void word_store(void *word, uint64_t value)
{
    atomic_signal_fence(memory_order_seq_cst);
    __atomic_store_n((uint64_t *)word, value, __ATOMIC_RELAXED);
    atomic_signal_fence(memory_order_seq_cst);
}

/* Reads a word once, with or without its lock. */
static inline uint64_t word_load(const void *word)
{
    return __atomic_load_n((const uint64_t *)word, __ATOMIC_RELAXED);
}

static inline void journal_write(struct region region, struct journal *journal, void *word,
                                 uint64_t value)
{
    /* No transaction fills the journal. The remainder keeps a damaged count inside it. */
    uint64_t index = journal->count % JOURNAL_CAPACITY;
    journal->entries[index].offset = (uintptr_t)word - region.base;
    /* Atomic, since those who wait for the log space's lock watch it for signs of work. */
    __atomic_store_n(&journal->entries[index].value, word_load(word), __ATOMIC_RELAXED);
    word_store(&journal->count, index + 1);
    word_store(word, value);
}

static inline void journal_commit(struct journal *journal)
{
    word_store(&journal->count, 0);
}

/* Undoes what was not committed. It may be interrupted and repeated. False if it is damaged. */
static inline bool journal_roll_back(struct region region, struct journal *journal)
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

#endif
