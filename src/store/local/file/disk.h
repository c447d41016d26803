/* The room that a store file has on its file system. Ranges are from `start` up to `end`, and the
 * functions that can fail return 0 or an errno. */
#ifndef RATION_DISK_H
#define RATION_DISK_H

#include <stddef.h>
#include <stdint.h>

/* Comes before any use of the range. A full tmpfs would otherwise kill a take with SIGBUS. */
int disk_allocate(int fd, uint64_t start, uint64_t end);

/* Whether `size` more bytes could be allocated from `start` on. */
int disk_check_room(int fd, uint64_t start, uint64_t size);

int disk_write(int fd, const void *bytes, size_t size, uint64_t start);

/* Writes zeroes. The kernel then maps the pages many at a time, where pages that have never been
 * written would each cost some take a fault. */
int disk_zero(int fd, uint64_t start, uint64_t end);

/* Maps the file from its start, at an address where huge pages can be used. Else MAP_FAILED. */
void *disk_map(int fd, uint64_t size);

/* Moves a range into huge pages, if the file is in memory and the kernel has
 * them to spare. Finding a slot among many then takes fewer trips to memory. */
void disk_use_huge_pages(int fd, uint64_t start, uint64_t end);

/* Gives back a range that is of no more use or, if the file system cannot, blanks it. */
void disk_give_back(int fd, uint64_t start, uint64_t end);

#endif
