#include "logs/follower.h"

#include "logs/reader.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARK_SIZE 1024
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

/* A place in a file. */
struct source {
    int fd;      /* -1 if there is none */
    ino_t inode; /* of the file that it started in, not of a copy that it went on in */
    off_t offset;
    /* The bytes before the offset. A size does not show that a file was truncated and has grown
     * again, and these do; they also tell a copy of the file. */
    char mark[MARK_SIZE];
    size_t mark_len;
    struct lines lines;
};

struct follower {
    char *path;
    char *format;
    bool skips_history; /* a file that is found now was there at the start */
    struct source *current;
    struct source *rotated; /* its writers go on until they are told to reopen */
    struct source sources[2];
    struct reader reader;
    struct entry entry;
    struct text line;  /* the entry's */
    uint64_t place[2]; /* its inode, and the offset of its end */
    struct follower_health health;
};

/* ---- One file -------------------------------------------------------------------------------- */

static void source_move(struct source *source, off_t offset)
{
    size_t len = offset < MARK_SIZE ? (size_t)offset : MARK_SIZE;
    ssize_t count = pread(source->fd, source->mark, len, offset - (off_t)len);
    source->mark_len = count > 0 ? (size_t)count : 0;
    source->offset = offset;
    source->lines.start = source->lines.end = 0;
    source->lines.skips_rest_of_line = count > 0 && source->mark[count - 1] != '\n';
}

static void source_set_file(struct source *source, int fd)
{
    if (source->fd >= 0)
        close(source->fd);
    source->fd = fd;
}

static bool has_mark(int fd, const struct source *source)
{
    char found[MARK_SIZE];
    size_t len = source->mark_len;
    return pread(fd, found, len, source->offset - (off_t)len) == (ssize_t)len &&
           memcmp(found, source->mark, len) == 0;
}

static void extend_mark(struct source *source, const char *bytes, size_t len)
{
    size_t added = len < MARK_SIZE ? len : MARK_SIZE;
    size_t kept = source->mark_len + added > MARK_SIZE ? MARK_SIZE - added : source->mark_len;
    memmove(source->mark, source->mark + source->mark_len - kept, kept);
    memcpy(source->mark + kept, bytes + len - added, added);
    source->mark_len = kept + added;
}

enum progress { AT_END, HAS_MORE, TRUNCATED };

static enum progress read_source(struct follower *follower, struct source *source,
                                 entry_visitor *visit, void *context)
{
    if (source->fd < 0)
        return AT_END;
    size_t size;
    char *room = lines_make_room(&source->lines, &size);
    ssize_t count = pread(source->fd, room, size, source->offset);
    if (count < 0) {
        follower->health.failure = strerror(errno);
        return AT_END;
    }
    /* After the read, so that a truncation just before it is seen. */
    if (!has_mark(source->fd, source))
        return TRUNCATED;
    extend_mark(source, room, (size_t)count);
    source->offset += count;
    source->lines.end += (size_t)count;

    for (struct text line; lines_next(&source->lines, false, &line);) {
        enum verdict verdict = reader_read(&follower->reader, line, &follower->entry);
        if (verdict == LINE_READ) {
            follower->health.entries++;
            follower->line = line;
            follower->place[0] = source->inode;
            follower->place[1] =
                (uint64_t)source->offset - (source->lines.end - source->lines.start);
            if (visit != NULL)
                visit(context, &follower->entry);
        } else if (verdict != LINE_BLANK) {
            follower->health.unreadable_lines++;
            follower->health.line_fault = reader_explain(&follower->reader, verdict);
        }
    }
    return (size_t)count == size ? HAS_MORE : AT_END;
}

/* ---- Rotation -------------------------------------------------------------------------------- */

static bool is_file(int fd, const struct stat *file)
{
    struct stat own;
    return fd >= 0 && fstat(fd, &own) == 0 && own.st_dev == file->st_dev &&
           own.st_ino == file->st_ino;
}

static void swap_sources(struct follower *follower)
{
    struct source *current = follower->current;
    follower->current = follower->rotated;
    follower->rotated = current;
}

static void start_file(struct follower *follower, int fd)
{
    if (follower->current->fd >= 0)
        swap_sources(follower);
    source_set_file(follower->current, fd);
    source_move(follower->current, 0);
    struct stat file;
    follower->current->inode = fstat(fd, &file) == 0 ? file.st_ino : 0;
    off_t past_hole = lseek(fd, 0, SEEK_DATA);
    follower->current->offset = past_hole > 0 ? past_hole : 0;
}

/* The head of a W3C log names its columns, and the tail of any log shows today's format. */
static void skip_history(struct follower *follower, off_t size, entry_visitor *sample,
                         void *context)
{
    struct source *source = follower->current;
    if (size > LINES_BUFFER_SIZE) {
        read_source(follower, source, NULL, NULL);
        source_move(source, size - LINES_BUFFER_SIZE);
    }
    read_source(follower, source, sample, context);
}

/* Makes `current` the file that the path names now. */
static void find_file(struct follower *follower, entry_visitor *sample, void *context)
{
    struct stat file;
    int fd = open(follower->path, OPEN_FLAGS);
    bool found = fd >= 0 && fstat(fd, &file) == 0;
    follower->health.is_missing = !found && errno == ENOENT;
    follower->health.failure = !found                   ? strerror(errno)
                               : !S_ISREG(file.st_mode) ? "it is not a regular file"
                                                        : NULL;
    follower->skips_history &= !follower->health.is_missing;
    if (found && is_file(follower->rotated->fd, &file))
        swap_sources(follower);
    if (!found || !S_ISREG(file.st_mode) || is_file(follower->current->fd, &file)) {
        if (fd >= 0)
            close(fd);
    } else if (follower->current->mark_len > 0 && has_mark(fd, follower->current)) {
        source_set_file(follower->current, fd); /* a copy has taken the file's place */
    } else {
        start_file(follower, fd);
        if (follower->skips_history)
            skip_history(follower, file.st_size, sample, context);
        follower->skips_history = false;
    }
}

/* The lines between the last poll and a truncation are in the copy, whose name starts like the
 * log's. Returns -1 if there is none. */
static int open_copy(const struct follower *follower)
{
    const char *name = basename(strdupa(follower->path));
    DIR *listing = opendir(dirname(strdupa(follower->path)));
    if (listing == NULL)
        return -1;
    int copy = -1;
    for (const struct dirent *file; copy < 0 && (file = readdir(listing)) != NULL;) {
        if (strncmp(file->d_name, name, strcspn(name, ".")) != 0)
            continue;
        copy = openat(dirfd(listing), file->d_name, OPEN_FLAGS);
        if (copy >= 0 && !has_mark(copy, follower->current)) {
            close(copy);
            copy = -1;
        }
    }
    closedir(listing);
    return copy;
}

static bool is_deleted(int fd)
{
    struct stat file;
    return fd >= 0 && fstat(fd, &file) == 0 && file.st_nlink == 0;
}

bool follower_poll(struct follower *follower, entry_visitor *visit, void *context)
{
    bool was_deleted = is_deleted(follower->rotated->fd);
    enum progress progress = read_source(follower, follower->rotated, visit, context);
    if (progress == HAS_MORE)
        return true;
    if (progress == TRUNCATED || was_deleted)
        source_set_file(follower->rotated, -1);

    const struct source *before = follower->current;
    find_file(follower, NULL, NULL);
    if (follower->current != before)
        return true; /* the older lines come first */
    progress = read_source(follower, follower->current, visit, context);
    if (progress == TRUNCATED) {
        int truncated = follower->current->fd;
        follower->current->fd = open_copy(follower);
        start_file(follower, truncated);
    }
    return progress != AT_END;
}

/* ---- Opening and closing --------------------------------------------------------------------- */

struct follower *follower_open(const char *path, const char *format, entry_visitor *sample,
                               void *context, const char **fault)
{
    *fault = "out of memory";
    struct follower *follower = calloc(1, sizeof *follower);
    if (follower == NULL)
        return NULL;
    follower->current = &follower->sources[0];
    follower->rotated = &follower->sources[1];
    follower->current->fd = follower->rotated->fd = -1;
    follower->skips_history = true;
    follower->path = strdup(path);
    if (follower->path != NULL && (format == NULL || (follower->format = strdup(format))))
        follower->reader.formats = formats_create(follower->format, fault);
    if (follower->reader.formats == NULL) {
        follower_close(follower);
        return NULL;
    }
    find_file(follower, sample, context);
    return follower;
}

uint64_t follower_line_id(const struct follower *follower)
{
    struct text place = {(const char *)follower->place, sizeof follower->place};
    return text_hash(text_hash(0, place), follower->line);
}

const struct follower_health *follower_health(const struct follower *follower)
{
    return &follower->health;
}

void follower_close(struct follower *follower)
{
    if (follower == NULL)
        return;
    source_set_file(follower->current, -1);
    source_set_file(follower->rotated, -1);
    reader_free(&follower->reader);
    free(follower->reader.formats);
    free(follower->format);
    free(follower->path);
    free(follower);
}
