#include "store/local/table/time.h"

void table_note_skew(struct table *table, int64_t now_us)
{
    atomic_store_explicit(&table->skew_due_us, now_us + SKEW_INTERVAL_US, memory_order_relaxed);
    int64_t skew_us = host_time_us(table) + table->epoch_us - system_time_us(CLOCK_REALTIME);
    word_store(&table->header->wall_skew_us, (uint64_t)skew_us);
}
