#include "config/files.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define LEAST_READ 4096

ration_status text_check(const char *text, size_t len, size_t max_mib, ration_error *error)
{
    if (len > max_mib << 20)
        return fail(error, RATION_INVALID, "it is over %zu MiB, the most for such a file", max_mib);
    if (memchr(text, '\0', len) != NULL)
        return fail(error, RATION_INVALID,
                    "it holds NUL bytes, so it is UTF-16 or not text; save it as UTF-8");
    return RATION_OK;
}

static ration_status cannot_read(const char *what, ration_error *error)
{
    int cause = errno;
    error_write(error, "cannot read the %s: %s", what, SHOWN_ERRNO(cause));
    errno = cause;
    return error_mark(error, RATION_INVALID);
}

static ration_status stamp(FILE *file, const char *what, const char *path, struct file_stamps *read,
                           ration_error *error)
{
    struct file_stamp *stamps = array_grow(read->stamps, read->count, sizeof *stamps);
    if (stamps == NULL)
        return fail_no_memory(error);
    read->stamps = stamps;
    stamps[read->count].path = path;
    if (fstat(fileno(file), &stamps[read->count].status) != 0)
        return cannot_read(what, error);
    read->count++;
    return RATION_OK;
}

/* A pipe has no size to go by, so the room doubles until the file ends. */
static ration_status read_to_end(FILE *file, const char *what, size_t max_mib, char **text,
                                 ration_error *error)
{
    size_t len = 0;
    do {
        size_t room = len + LEAST_READ;
        char *larger = realloc(*text, len + room + 1);
        if (larger == NULL)
            return fail_no_memory(error);
        *text = larger;
        len += fread(*text + len, 1, room, file);
        if (ferror(file))
            return cannot_read(what, error);
        (*text)[len] = '\0';
        TRY(text_check(*text, len, max_mib, error));
    } while (!feof(file));
    return RATION_OK;
}

ration_status file_read(const char *what, const char *path, size_t max_mib,
                        struct file_stamps *read, char **text, ration_error *error)
{
    *text = NULL;
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return cannot_read(what, error);
    ration_status status = stamp(file, what, path, read, error);
    if (status == RATION_OK)
        status = read_to_end(file, what, max_mib, text, error);
    fclose(file);
    if (status != RATION_OK) {
        free(*text);
        *text = NULL;
        errno = 0;
    }
    return status;
}

bool files_have_changed(const struct file_stamps *read)
{
    for (size_t i = 0; i < read->count; i++) {
        const struct stat *then = &read->stamps[i].status;
        struct stat now;
        if (stat(read->stamps[i].path, &now) != 0 || now.st_dev != then->st_dev ||
            now.st_ino != then->st_ino || now.st_size != then->st_size ||
            now.st_ctim.tv_sec != then->st_ctim.tv_sec ||
            now.st_ctim.tv_nsec != then->st_ctim.tv_nsec)
            return true;
    }
    return false;
}

ration_status path_anchor(const char **path, const char *directory, struct owned *owned,
                          ration_error *error)
{
    if (**path == '/')
        return RATION_OK;
    if (**path == '~' || **path == '$')
        return fail(error, RATION_INVALID, "%c is not expanded; write the value itself", **path);
    if (directory == NULL)
        return fail(error, RATION_INVALID,
                    "a relative path starts at the policy file's directory, and this one has "
                    "none; write an absolute path");
    char *joined;
    if (asprintf(&joined, "%s/%s", strcmp(directory, "/") != 0 ? directory : "", *path) < 0 ||
        owned_adopt(owned, joined) == NULL)
        return fail_no_memory(error);
    *path = joined;
    return RATION_OK;
}
