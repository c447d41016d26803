#include "os/presence.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool presence_mark(int fd, off_t offset)
{
    struct flock lock = {.l_type = F_RDLCK, .l_start = offset, .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

off_t presence_find(int fd, off_t start, off_t end)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = end - start};
    if (start >= end || fcntl(fd, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
        return -1;
    return lock.l_start > start ? lock.l_start : start;
}

void presence_keep(struct presence *presence, int fd)
{
    struct stat file;
    if (fd >= 0 && fstat(fd, &file) == 0)
        *presence = (struct presence){.fd = fd, .device = file.st_dev, .inode = file.st_ino};
}

void presence_end(const struct presence *presence)
{
    struct stat file;
    if (presence->fd > 0 && fstat(presence->fd, &file) == 0 && file.st_dev == presence->device &&
        file.st_ino == presence->inode)
        close(presence->fd);
}
