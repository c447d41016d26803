#include "store/local/table/time.h"

void table_note_skew(struct table *table, int64_t now_us)
{
    atomic_store_explicit(&table->skew_due_us, now_us + SKEW_INTERVAL_US, memory_order_relaxed);
    int64_t skew_us = host_time_us(table) + table->epoch_us - system_time_us(CLOCK_REALTIME);
    word_store(&table->header->wall_skew_us, (uint64_t)skew_us);
}

int64_t table_read_clock(struct table *table)
{
    int64_t now_us =
        table->store.clock.now_us != NULL
            ? clock_now_us(&table->store.clock)
            : cycle_clock_read(&table->cycle_clock, table->epoch_us - table->owner.boot_offset_us);
    if (now_us >= atomic_load_explicit(&table->skew_due_us, memory_order_relaxed))
        table_note_skew(table, now_us);
    return now_us;
}
