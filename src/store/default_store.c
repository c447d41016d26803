#include "store/default_store.h"

#include "base/siphash.h"
#include "base/span.h"
#include "os/host.h"
#include "os/random.h"
#include "os/user.h"
#include "store/default_place.h"
#include "store/local/file/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* The holder may be copying a large file to a slow disk. */
#define CHOICE_TIMEOUT_US (30 * RATION_SECOND)
#define NAME_A_STORE "name a store with $RATION_STORE or a URL"

/* What lies at /dev/shm/ration-UID. */
enum anchor { ANCHOR_NONE, ANCHOR_STORE, ANCHOR_LINK, ANCHOR_FOREIGN };

struct choice {
    uid_t user;
    enum opening opening;
    char anchor_path[32];
    char lock_path[40];
    int lock_fd;    /* -1 if /dev/shm cannot be written, or another user has taken the name */
    int lock_cause; /* then, an errno */
    enum anchor anchor;
    struct places places;
    const char *path; /* what was chosen; NULL if there is no store, and none is to be made */
};

/* ---- Moving from /dev/shm to a disk, safe against a kill at any step ----------------------------
 *
 * 1. The store is copied to PATH.draft, which becomes PATH.incoming when it is whole.
 * 2. A link to PATH replaces the original. Until this step the original is the store.
 * 3. PATH.incoming becomes PATH.
 *
 * The lock on the user's choice is held throughout. */

#define NAME_SIZE (PATH_MAX + 32)
#define BESIDE(path, suffix) beside(path, suffix, (char[NAME_SIZE]){0})

static const char *beside(const char *path, const char *suffix, char name[NAME_SIZE])
{
    snprintf(name, NAME_SIZE, "%s.%s", path, suffix);
    return name;
}

static bool copy(int from, const char *path)
{
    int to = host_open(path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW);
    if (to < 0)
        return false;
    struct stat original;
    bool copied =
        fstat(from, &original) == 0 && disk_allocate(to, 0, (uint64_t)original.st_size) == 0;
    for (off_t done = 0; copied && done < original.st_size;)
        copied = sendfile(to, from, &done, (size_t)(original.st_size - done)) > 0;
    copied = copied && fsync(to) == 0;
    close(to);
    return copied;
}

/* The link's first name is one that no other user can foresee, and so take. */
static bool replace_with_link(const char *original, const char *path)
{
    uint64_t words[2];
    if (random_draw(words, NULL) != RATION_OK)
        return false;
    char link[NAME_SIZE];
    snprintf(link, sizeof link, "%s.%llx", original, (unsigned long long)words[0]);
    if (symlink(path, link) != 0)
        return false;
    if (rename(link, original) == 0)
        return true;
    unlink(link);
    return false;
}

/* Steps 1 and 2. False, with the original in place, if a process has it open or a step fails. */
static bool move_begin(const char *original, const char *path)
{
    int from = host_open(original, O_RDWR | O_NOFOLLOW);
    if (from < 0)
        return false;
    const char *draft = BESIDE(path, "draft");
    const char *incoming = BESIDE(path, "incoming");
    /* Every handle, of every format, holds a lock on some byte. This also keeps new ones out. */
    bool moved = fcntl(from, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 &&
                 copy(from, draft) && rename(draft, incoming) == 0 &&
                 replace_with_link(original, path);
    if (!moved) {
        unlink(draft);
        unlink(incoming);
        /* A child that another thread has forked meanwhile shares the lock. */
        fcntl(from, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    }
    close(from);
    return moved;
}

/* Step 3, for when the original is gone. False if there was nothing to finish. */
static bool move_finish(const char *path)
{
    return rename(BESIDE(path, "incoming"), path) == 0;
}

/* ---- Choosing -------------------------------------------------------------------------------- */

static enum anchor read_anchor(const struct choice *choice)
{
    struct stat entry;
    if (lstat(choice->anchor_path, &entry) != 0)
        return ANCHOR_NONE;
    return entry.st_uid != choice->user ? ANCHOR_FOREIGN
           : S_ISLNK(entry.st_mode)     ? ANCHOR_LINK
           : S_ISREG(entry.st_mode)     ? ANCHOR_STORE
                                        : ANCHOR_FOREIGN;
}

static ration_status lock_choice(struct choice *choice, ration_error *error)
{
    int fd = host_open(choice->lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK);
    choice->lock_cause = fd < 0 ? errno : EPERM;
    struct stat file;
    if (fd >= 0 && fstat(fd, &file) == 0 && file.st_uid == choice->user && S_ISREG(file.st_mode))
        choice->lock_fd = fd;
    else if (fd >= 0)
        close(fd);
    int64_t deadline_us = system_time_us(CLOCK_MONOTONIC) + CHOICE_TIMEOUT_US;
    while (choice->lock_fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || system_time_us(CLOCK_MONOTONIC) > deadline_us)
            return fail(error, RATION_TIMEOUT,
                        "cannot lock %s; a process may have stopped while it opened the default "
                        "store",
                        choice->lock_path);
        clock_sleep(&(struct clock_source){0}, RATION_MILLISECOND / 4);
    }
    return RATION_OK;
}

static void unlock_choice(const struct choice *choice)
{
    if (choice->lock_fd >= 0)
        flock(choice->lock_fd, LOCK_UN);
}

static ration_status fail_for_two(const char *one, const char *other, ration_error *error)
{
    return fail(error, RATION_UNAVAILABLE,
                "this user has two default stores, %s and %s, as a process that could not reach "
                "one made the other; remove one, and for that process " NAME_A_STORE,
                SHOWN(one), SHOWN(other));
}

static ration_status follow_link(struct choice *choice, ration_error *error)
{
    char target[PATH_MAX] = "";
    if (readlink(choice->anchor_path, target, sizeof target - 1) > 0) {
        for (size_t i = 0; i < choice->places.count; i++) {
            const struct place_on_disk *place = &choice->places.list[i];
            if (strcmp(place->path, target) != 0)
                continue;
            bool is_wanted = place->has_store || choice->opening == OPEN_OR_CREATE;
            if (is_wanted && !place->has_store && !place_prepare(place, choice->user))
                break;
            choice->path = is_wanted ? place->path : NULL;
            return RATION_OK;
        }
    }
    return fail(error, RATION_UNAVAILABLE,
                "this user's other processes have their default store at %s, which this one "
                "cannot use; let it write there, or " NAME_A_STORE ". If that place is gone for "
                "good, remove the symbolic link %s",
                SHOWN(target), choice->anchor_path);
}

static const char *first_writable(const struct choice *choice)
{
    for (size_t i = 0; i < choice->places.count; i++)
        if (place_prepare(&choice->places.list[i], choice->user))
            return choice->places.list[i].path;
    return NULL;
}

/* No place on disk has a store. One in /dev/shm stays there while a process has it open. */
static ration_status choose_afresh(struct choice *choice, ration_error *error)
{
    bool is_in_memory = choice->anchor == ANCHOR_STORE;
    if (!is_in_memory && choice->opening != OPEN_OR_CREATE)
        return RATION_OK;
    const char *on_disk = choice->opening != OPEN_EXISTING ? first_writable(choice) : NULL;
    if (on_disk != NULL &&
        (!is_in_memory || (choice->lock_fd >= 0 && move_begin(choice->anchor_path, on_disk)))) {
        if (is_in_memory && !move_finish(on_disk))
            return fail(error, RATION_UNAVAILABLE, "cannot move the default store to %s: %s",
                        SHOWN(on_disk), SHOWN_ERRNO(errno));
        choice->path = on_disk;
        return RATION_OK;
    }
    if (choice->anchor == ANCHOR_FOREIGN)
        return fail(error, RATION_UNAVAILABLE,
                    "%s is not a file of this user's; remove it, or " NAME_A_STORE,
                    choice->anchor_path);
    if (choice->lock_fd < 0)
        return fail(error, RATION_UNAVAILABLE,
                    "cannot use %s for the default store: %s; " NAME_A_STORE, choice->lock_path,
                    SHOWN_ERRNO(choice->lock_cause));
    choice->path = choice->anchor_path;
    return RATION_OK;
}

static ration_status choose(struct choice *choice, ration_error *error)
{
    TRY(lock_choice(choice, error));
    TRY(places_find(choice->user, &choice->places, error));
    choice->anchor = read_anchor(choice);
    const char *existing = choice->anchor == ANCHOR_STORE ? choice->anchor_path : NULL;
    for (size_t i = 0; i < choice->places.count; i++) {
        struct place_on_disk *place = &choice->places.list[i];
        if (existing == NULL && place->is_made && !place->has_store)
            place->has_store = move_finish(place->path);
        if (place->has_store && existing != NULL)
            return fail_for_two(existing, place->path, error);
        if (place->has_store)
            existing = place->path;
    }
    if (choice->anchor == ANCHOR_LINK) {
        TRY(follow_link(choice, error));
        if (existing == NULL || existing == choice->path)
            return RATION_OK;
        return fail_for_two(existing, "the one that " SHARED_MEMORY " links to", error);
    }
    if (existing == NULL || choice->anchor == ANCHOR_STORE)
        return choose_afresh(choice, error);
    choice->path = existing;
    return RATION_OK;
}

/* ---- Opening --------------------------------------------------------------------------------- */

uint64_t store_fingerprint(const ration_store *store)
{
    struct span name = span_of(store->name);
    uint64_t salt[2] = {store->identity, span_is(name, "memory:") ? (uint64_t)getpid() : 0};
    struct stat file;
    if (!span_skip(&name, "file:") || stat(name.from, &file) != 0)
        return siphash(salt, store->name, strlen(store->name)).word[0];
    uint64_t where[2] = {file.st_dev, file.st_ino};
    return siphash(salt, where, sizeof where).word[0];
}

/* One path can lead to two files: after one was removed, or a disk was mounted over it. */
static ration_status join_others(struct choice *choice, ration_store *store, ration_error *error)
{
    bool is_in_memory = choice->path == choice->anchor_path;
    if (is_in_memory && read_anchor(choice) != ANCHOR_STORE)
        return fail(error, RATION_UNAVAILABLE, "%s is not a file of this user's", choice->path);
    store->longest_us = is_in_memory ? RATION_DAY : 0;
    if (choice->lock_fd < 0)
        return RATION_OK;
    off_t own = (off_t)(store_fingerprint(store) >> 2) + 1;
    if (!presence_mark(choice->lock_fd, own) || presence_find(choice->lock_fd, 0, own) >= 0 ||
        presence_find(choice->lock_fd, own + 1, INT64_MAX) >= 0)
        return fail(error, RATION_UNAVAILABLE,
                    "another process of this user has a default store open that is not this "
                    "one's, %s; restart it if that file was removed, or " NAME_A_STORE,
                    SHOWN(choice->path));
    return RATION_OK;
}

static ration_status open_nothing(const struct choice *choice, ration_store **store,
                                  ration_error *error)
{
    if (choice->opening == OPEN_EXISTING)
        return fail(error, RATION_UNAVAILABLE,
                    "user %u has no default store yet; the first take makes one", choice->user);
    TRY(memory_create(store, error));
    snprintf((*store)->name, sizeof(*store)->name, "file:");
    return RATION_OK;
}

static ration_status open_chosen(struct choice *choice, struct url *url, ration_store **store,
                                 ration_error *error)
{
    TRY(choose(choice, error));
    if (choice->path == NULL)
        return open_nothing(choice, store, error);
    /* Nothing is left to decide, so others need not wait while the file is opened. */
    if (choice->anchor == ANCHOR_LINK)
        unlock_choice(choice);
    url->path = choice->path;
    ration_status status = file_open(url, choice->opening, store, error);
    url->path = "";
    TRY(status);
    status = join_others(choice, *store, error);
    /* Without the link, a process that cannot see the disk would make a store of its own. */
    if (status == RATION_OK && choice->path != choice->anchor_path && choice->lock_fd >= 0 &&
        symlink(choice->path, choice->anchor_path) != 0 && errno != EEXIST)
        status = fail(error, RATION_UNAVAILABLE, "cannot link %s to the default store: %s",
                      choice->anchor_path, SHOWN_ERRNO(errno));
    if (status != RATION_OK)
        (*store)->methods->close(*store);
    return status;
}

ration_status default_open(struct url *url, enum opening opening, uid_t user, ration_store **store,
                           ration_error *error)
{
    struct url unread = *url;
    TRY(file_open(&unread, CHECK_ONLY, store, error));
    struct choice choice = {.user = user, .opening = opening, .lock_fd = -1};
    snprintf(choice.anchor_path, sizeof choice.anchor_path, SHARED_MEMORY "/ration-%u", user);
    snprintf(choice.lock_path, sizeof choice.lock_path, "%s.lock", choice.anchor_path);

    struct file_rights own;
    TRY(user_assume(user, &own, error));
    ration_status status = open_chosen(&choice, url, store, error);
    user_resume(own);
    unlock_choice(&choice);
    if (status == RATION_OK)
        presence_keep(&(*store)->default_presence, choice.lock_fd);
    else if (choice.lock_fd >= 0)
        close(choice.lock_fd);
    return status;
}
