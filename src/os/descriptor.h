#ifndef RATION_DESCRIPTOR_H
#define RATION_DESCRIPTOR_H

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Moves a new descriptor above 2, and passes a failure on. A program that runs with a standard
 * stream closed would otherwise print into the store, or put /dev/null in its place. */
static inline int descriptor_raise(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int raised = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int cause = errno;
    close(fd);
    errno = cause;
    return raised;
}

#endif
