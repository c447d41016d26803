/* Mapping a store file. A process maps far more than the file has, so growth moves nothing in its
 * memory. */
#include "store/local/file/file.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* Addresses cost nothing until they are used. This many beyond its end let a file grow to the
 * largest that there is, and a process open some 2,000 stores. */
#define ROOM_TO_GROW (UINT64_C(64) << 30)

/* Where addresses are limited, the first file gets a quarter of them, since another process may
 * make it grow. Each further one gets less, so that dozens together take under half. */
static _Atomic uint64_t files_mapped;

ration_status file_map(struct table *table, const struct file_header *header, ration_error *error)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    uint64_t nth = files_mapped + 1;
    uint64_t room = smaller(limit.rlim_cur / 4 / nth / nth, ROOM_TO_GROW);
    for (; table->region.size == 0; room /= 8) {
        void *base = disk_map(table->owner.fd, header->end + room);
        if (base != MAP_FAILED)
            table->region = (struct region){(uintptr_t)base, header->end + room};
        else if (room == 0)
            return fail_to(error, "map it", errno);
    }
    files_mapped++;
    table->shape = header->shape;
    table->header = table_at(table, 0);
    table->space = table_at(table, table->shape.start);
    table->long_hash = table->shape.long_hash != 0;
    sip_start(table->hash_start, table->shape.secret);
    struct first_parts parts = shape_parts(&table->shape);
    return directory_open(table, parts.shards, parts.slot_count, error);
}

void file_unmap(struct table *table)
{
    if (table->region.size != 0) {
        munmap(table_at(table, 0), table->region.size);
        files_mapped--;
    }
    table->region.size = 0;
    directory_close(table);
}
