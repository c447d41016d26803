/* The room that a store file has on its file system. Ranges are from `start` up to `end`, and the
 * functions that can fail return 0 or an errno. */
#ifndef RATION_DISK_H
#define RATION_DISK_H

#include <stdint.h>

/* Comes before any use of the range. A full tmpfs would otherwise kill a take with SIGBUS. */
int disk_allocate(int fd, uint64_t start, uint64_t end);

/* Writes zeroes. The kernel then maps the pages many at a time, where pages that have never been
 * written would each cost some take a fault. */
int disk_zero(int fd, uint64_t start, uint64_t end);

/* Maps the file from its start, at an address where huge pages can be used. Else MAP_FAILED. */
void *disk_map(int fd, uint64_t size);

/* Moves a range that no one uses yet into huge pages, if the file is in memory and the kernel has
 * them to spare. Finding a slot among many then takes fewer trips to memory. */
void disk_use_huge_pages(int fd, uint64_t start, uint64_t end);

/* Gives back a range that is of no more use, if the file system can. */
void disk_give_back(int fd, uint64_t start, uint64_t end);

#endif
