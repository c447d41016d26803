/* The files that a configuration is read from: the policy file, and those that it names. */
#ifndef RATION_CONFIG_FILES_H
#define RATION_CONFIG_FILES_H

#include "config/owned.h"

#include <sys/stat.h>

/* A file as it was when it was read. */
struct file_stamp {
    const char *path;
    struct stat status;
};

struct file_stamps {
    struct file_stamp *stamps;
    size_t count;
};

/* Reads a whole text file of up to `max_mib` MiB, and keeps `path` in `read`. `what` names the
 * file in a message. The caller frees `*text`, which is NULL after a failure; `errno` is then
 * EACCES only if this user may not open the file. */
ration_status file_read(const char *what, const char *path, size_t max_mib,
                        struct file_stamps *read, char **text, ration_error *error);

/* What file_read() asks of a file's contents. */
ration_status text_check(const char *text, size_t len, size_t max_mib, ration_error *error);

bool files_have_changed(const struct file_stamps *read);

/* Makes `*path` absolute, if it is not. `directory` is the policy file's, or NULL if it has none.
 */
ration_status path_anchor(const char **path, const char *directory, struct owned *owned,
                          ration_error *error);

#endif
