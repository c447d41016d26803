/* What the file store needs of the kernel: descriptors, and facts from /proc. */
#ifndef RATION_HOST_H
#define RATION_HOST_H

#include "ration.h"

#include <sys/types.h>

/* open(), for a descriptor that is kept: above 2, and closed on exec. */
int host_open(const char *path, int flags);

/* Reads a small file, and adds a NUL. Returns its length, or -1 with an empty text and errno. */
ssize_t host_read(const char *path, char *text, size_t size);

/* A number that changes when the machine reboots. */
ration_status host_boot(uint64_t *boot, ration_error *error);

/* How far this process's CLOCK_BOOTTIME is ahead of the host's. Where the kernel has no time
 * namespaces, or a forked child has lost sight of /proc, `*offset_us` is left alone. */
ration_status host_boot_offset(int64_t *offset_us, ration_error *error);

/* The bytes that this process may use: the machine's memory, or its control group's limit. The heap
 * is bound by the limits on address space and data too. */
uint64_t host_memory_limit(bool on_heap);

/* A path that opens the same file as `fd`, even if that has no name. */
#define FD_PATH_SIZE 40
char *host_fd_path(int fd, char path[FD_PATH_SIZE]);

#endif
