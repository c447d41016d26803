#include "config/files.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

/* A file as it was when it was read. */
struct file_stamp {
    const char *path;
    struct stat status;
    const struct file_stamp *next;
};

ration_status text_check(const char *text, size_t len, size_t max_mib, ration_error *error)
{
    if (len > max_mib << 20)
        return fail(error, RATION_INVALID, "it is over %zu MiB, the most for such a file", max_mib);
    if (memchr(text, '\0', len) != NULL)
        return fail(error, RATION_INVALID,
                    "it holds NUL bytes, so it is UTF-16 or not text; save it as UTF-8");
    return RATION_OK;
}

/* A pipe has no size to go by, so the room doubles until the file ends or fails. */
static ration_status read_to_end(struct owned *owned, FILE *file, off_t size, size_t max_mib,
                                 char **text, ration_error *error)
{
    size_t room = (size_t)least(size, (int64_t)max_mib << 20) + BUFSIZ;
    for (size_t len = 0; !feof(file) && !ferror(file); room *= 2) {
        char *larger = owned_zeroes(owned, room + 1, 1);
        if (larger == NULL)
            return fail_no_memory(error);
        if (len > 0) {
            memcpy(larger, *text, len);
            owned_drop(*text);
        }
        *text = larger;
        len += fread(*text + len, 1, room - len, file);
        TRY(text_check(*text, len, max_mib, error));
    }
    return RATION_OK;
}

ration_status file_read(ration_config *config, const char *what, const char *path, size_t max_mib,
                        char **text, ration_error *error)
{
    struct file_stamp *stamp = owned_zeroes(&config->owned, 1, sizeof *stamp);
    if (stamp == NULL)
        return fail_no_memory(error);
    *stamp = (struct file_stamp){.path = path, .next = config->files};
    FILE *file = fopen(path, "re");
    ration_status status = RATION_OK;
    bool is_open = file != NULL && fstat(fileno(file), &stamp->status) == 0;
    if (is_open) {
        config->files = stamp;
        status = read_to_end(&config->owned, file, stamp->status.st_size, max_mib, text, error);
    }
    int cause = errno;
    if (!is_open || ferror(file))
        status = fail(error, RATION_INVALID, "cannot read the %s: %s", what, SHOWN_ERRNO(cause));
    if (file != NULL)
        fclose(file);
    errno = is_open ? 0 : cause;
    return status;
}

bool ration_config_is_stale(const ration_config *config)
{
    for (const struct file_stamp *file = config->files; file != NULL; file = file->next) {
        const struct stat *then = &file->status;
        struct stat now;
        if (stat(file->path, &now) != 0 || now.st_dev != then->st_dev ||
            now.st_ino != then->st_ino || now.st_size != then->st_size ||
            now.st_ctim.tv_sec != then->st_ctim.tv_sec ||
            now.st_ctim.tv_nsec != then->st_ctim.tv_nsec)
            return true;
    }
    return false;
}

ration_status path_anchor(ration_config *config, const char **path, ration_error *error)
{
    if (**path == '/')
        return RATION_OK;
    if (**path == '~' || **path == '$')
        return fail(error, RATION_INVALID, "%c is not expanded; write the value itself", **path);
    if (config->path == NULL)
        return fail(error, RATION_INVALID,
                    "a relative path starts at the policy file's directory, and this one has "
                    "none; write an absolute path");
    size_t directory_len = (size_t)(strrchr(config->path, '/') + 1 - config->path);
    char *joined = owned_zeroes(&config->owned, directory_len + strlen(*path) + 1, 1);
    if (joined == NULL)
        return fail_no_memory(error);
    stpcpy(mempcpy(joined, config->path, directory_len), *path);
    *path = joined;
    return RATION_OK;
}
