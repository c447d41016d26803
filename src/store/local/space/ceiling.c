#include "os/host.h"
#include "store/local/space/space.h"

#include <sys/resource.h>
#include <sys/statvfs.h>

#define USUAL_CEILING (UINT64_C(1) << 30)
#define STUNTED_US (100 * RATION_MILLISECOND)

uint64_t table_size(const struct table *table)
{
    if (table->is_file)
        return word_load(&table->header->end) - table->shape.start + FILE_HEADER_SIZE;
    return sizeof(struct file_header) + sizeof(struct space) + word_load(&table->space->claimed) +
           word_load(&table->space->log_space_used);
}

/* By default a store leaves the rest of the machine as much as it takes. */
uint64_t table_ceiling(struct table *table)
{
    uint64_t size = table_size(table);
    uint64_t ceiling = word_load(&table->header->max_size);
    bool is_default = ceiling == DEFAULT_MAX_SIZE;
    if (is_default && table->memory_limit == 0)
        table->memory_limit = host_memory_limit(!table->is_file);
    if (is_default)
        ceiling = smaller(USUAL_CEILING, table->memory_limit / 2);
    struct statvfs disk;
    if (table->is_file && fstatvfs(table->owner.fd, &disk) == 0 && disk.f_blocks != 0)
        ceiling = smaller(ceiling, (size + disk.f_bavail * disk.f_frsize) / (is_default ? 2 : 1));
    struct rlimit file_size;
    if (table->is_file && getrlimit(RLIMIT_FSIZE, &file_size) == 0) {
        uint64_t end = smaller(file_size.rlim_cur, table->region.size);
        ceiling = smaller(ceiling, end - smaller(end, table->shape.start - FILE_HEADER_SIZE));
    }
    return larger(ceiling, size);
}

bool ceiling_allows(struct table *table, bool for_slots, uint64_t step)
{
    uint64_t ceiling = table_ceiling(table);
    uint64_t size = table_size(table);
    const struct space *space = table->space;
    uint64_t log_space =
        smaller(word_load(table->is_file ? &space->log_space : &space->log_space_used), size);
    return size + step <= ceiling &&
           is_fair(ROOM_FOR_NEW_KEY, (for_slots ? size - log_space : log_space) + step,
                   ceiling - size - step);
}

void table_note_stunted(struct table *table, bool of_slots)
{
    table->stunted[of_slots].max_size = word_load(&table->header->max_size);
    table->stunted[of_slots].until_us = table_now_us(table) + STUNTED_US;
}

bool table_may_grow(struct table *table, const struct operation *operation, bool of_slots,
                    int64_t now_us)
{
    uint64_t max_size = word_load(&table->header->max_size);
    return max_size != 0 &&
           (operation->past_ceiling || now_us >= table->stunted[of_slots].until_us ||
            max_size != table->stunted[of_slots].max_size);
}

bool is_fair(enum room room, uint64_t held, uint64_t vacant)
{
    static const unsigned times[] = {
        [ROOM_FOR_TEXT] = 8,     [ROOM_FOR_NEW_KEY] = 8,       [ROOM_FOR_LIVE_KEY] = 12,
        [ROOM_FOR_NETWORK] = 14, [ROOM_FOR_WIDE_NETWORK] = 15, [ROOM_FOR_POOL] = 18};
    return room == ROOM_FOR_OPERATOR || held <= (wide)vacant * times[room];
}

ration_status report_full(const struct locked_shard *locked, bool of_slots)
{
    ration_error *error = error_of(locked);
    if (error == NULL)
        return RATION_FULL;
    char *end = stpcpy(error->message, of_slots ? "the store is full" : "the log space is full");
    end = stpcpy(end, " and cannot grow; raise its ?max_size=");
    if (locked->table->is_file)
        stpcpy(end, of_slots ? ", free some disk, or run `ration resize --keys`"
                             : ", free some disk, or run `ration resize --log-space`");
    return error_mark(error, RATION_FULL);
}
