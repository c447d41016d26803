#ifndef RATION_FINGERPRINT_H
#define RATION_FINGERPRINT_H

#include "base/siphash.h"
#include "store/store.h"

#include <sys/stat.h>
#include <unistd.h>

/* The same number for handles that share their counts, in any process, however a file's path is
 * written. Take it just after opening. */
static inline uint64_t store_fingerprint(const ration_store *store)
{
    static const char file_scheme[] = "file:";
    const char *name = store->name;
    uint64_t salt[2] = {store->identity, strcmp(name, "memory:") == 0 ? (uint64_t)getpid() : 0};
    struct stat file;
    if (strncmp(name, file_scheme, strlen(file_scheme)) != 0 ||
        stat(name + strlen(file_scheme), &file) != 0)
        return siphash(salt, name, strlen(name)).word[0];
    uint64_t where[2] = {file.st_dev, file.st_ino};
    return siphash(salt, where, sizeof where).word[0];
}

#endif
