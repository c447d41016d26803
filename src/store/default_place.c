#include "store/default_place.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The shipped service's StateDirectory, which is all that its sandbox lets it write. */
#define SERVICE_DIRECTORY "/var/lib/ration"
/* Made by the packages. As in /tmp, anyone may add to it, and nobody may move what is another's. */
#define USERS_DIRECTORY "/var/lib/ration-users"

static bool is_local_disk(const char *directory)
{
    static const uint32_t others[] = {
        0x01021994 /* tmpfs */, 0x858458f6 /* ramfs */, 0x00006969 /* NFS */,
        0x0000517b /* SMB */,   0xff534d42 /* CIFS */,  0xfe534d42 /* SMB2 */,
        0x00c36400 /* Ceph */,  0x5346414f /* AFS */,   0x6b414653 /* kAFS */,
        0x01021997 /* 9P */,    0x65735546 /* FUSE */,  0x0bd00bd0 /* Lustre */,
        0x47504653 /* GPFS */,  0x01161970 /* GFS2 */,  0x7461636f /* OCFS2 */,
    };
    struct statfs system;
    if (statfs(directory, &system) != 0)
        return false;
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if ((uint32_t)system.f_type == others[i])
            return false;
    return true;
}

static bool is_directory_of(const char *path, uid_t user)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == user;
}

/* Whether nobody else can have put it there: another user's link may lead to one of the user's. */
static bool is_own_directory(const char *path, uid_t user)
{
    struct stat entry;
    return lstat(path, &entry) == 0 && (entry.st_uid == user || entry.st_uid == 0) &&
           is_directory_of(path, user);
}

static void add(struct places *places, uid_t user, const char *base, const char *below)
{
    struct place_on_disk *place = &places->list[places->count];
    if (snprintf(place->directory, sizeof place->directory, "%s%s", base, below) >=
        (int)sizeof place->directory)
        return;
    stpcpy(stpcpy(place->path, place->directory), "/default");
    place->base_len = strlen(base);
    place->is_made = is_own_directory(place->directory, user);
    place->has_store = place->is_made && lstat(place->path, &(struct stat){0}) == 0;
    if (is_local_disk(place->is_made ? place->directory : base))
        places->count++;
}

ration_status places_find(uid_t user, struct places *places, ration_error *error)
{
    places->count = 0;
    if (user != 0 && is_directory_of(SERVICE_DIRECTORY, user))
        add(places, user, SERVICE_DIRECTORY, "");

    /* Before the home, which a service with ProtectHome cannot reach. */
    struct stat shared;
    char number[16];
    snprintf(number, sizeof number, "/%u", user);
    if (stat(USERS_DIRECTORY, &shared) == 0 && shared.st_uid == 0 &&
        ((shared.st_mode & S_ISVTX) != 0 || (shared.st_mode & (S_IWGRP | S_IWOTH)) == 0))
        add(places, user, USERS_DIRECTORY, number);

    struct passwd entry;
    struct passwd *found;
    char text[4 * PATH_MAX];
    int cause = getpwuid_r(user, &entry, text, sizeof text, &found);
    if (cause != 0 && cause != ENOENT && cause != ESRCH)
        return fail(error, RATION_UNAVAILABLE,
                    "cannot look up the home of user %u, for the default store: %s", user,
                    SHOWN_ERRNO(cause));
    if (found != NULL && *entry.pw_dir == '/' && is_directory_of(entry.pw_dir, user))
        add(places, user, entry.pw_dir, "/.local/state/ration");
    return RATION_OK;
}

bool place_prepare(const struct place_on_disk *place, uid_t user)
{
    char part[sizeof place->directory] = "";
    for (const char *end = place->directory + place->base_len; *end != '\0';) {
        end = strchrnul(end + 1, '/');
        memcpy(part, place->directory, (size_t)(end - place->directory));
        if (mkdir(part, 0700) != 0 && errno != EEXIST)
            return false;
    }
    return is_own_directory(place->directory, user) && is_local_disk(place->directory) &&
           faccessat(AT_FDCWD, place->directory, W_OK | X_OK, AT_EACCESS) == 0;
}
