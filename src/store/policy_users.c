#include "store/policy_users.h"

#include "base/siphash.h"
#include "os/host.h"
#include "os/user.h"
#include "store/default_store.h"
#include "store/open.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A mark's offset is 14 bits for the file's name, then 32 for the user, and 16 for the store. */
#define USER_SHIFT 16
#define FILE_SHIFT 48
#define MAX_USERS 16
#define NOTE_SIZE 64
#define SAY_WHICH "give the file a [store] url, or the command --store"

struct file_user {
    uid_t id;
    bool is_running;
    bool has_note;
};

struct survey {
    const char *file;
    int directory_fd; /* -1 if it cannot be read */
    off_t first_mark;
    struct file_user users[MAX_USERS];
    size_t count;
};

static struct survey survey_start(const char *file)
{
    const char *name = strrchr(file, '/') + 1;
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%.*s", (int)(name - file), file);
    uint64_t name_bits = digest_of(name, strlen(name)).word[0] >> (FILE_SHIFT + 2);
    return (struct survey){.file = file,
                           .directory_fd = host_open(directory, O_RDONLY | O_DIRECTORY),
                           .first_mark = (off_t)(name_bits << FILE_SHIFT)};
}

static off_t mark_of(const struct survey *survey, uid_t user, const ration_store *store)
{
    return survey->first_mark + ((off_t)user << USER_SHIFT) +
           (off_t)(store_fingerprint(store) % (1U << USER_SHIFT));
}

static const char *note_path(const char *file, uid_t user, char path[NOTE_SIZE])
{
    snprintf(path, NOTE_SIZE, SHARED_MEMORY "/ration-%u.uses-%016llx", user,
             (unsigned long long)digest_of(file, strlen(file)).word[0]);
    return path;
}

ration_status store_open_to_enforce(const char *file, const char *text,
                                    const ration_options *options, ration_store **store,
                                    ration_error *error)
{
    TRY(store_open(text, options, store, error));
    uid_t user = options_user(options);
    struct survey survey = survey_start(file);
    presence_mark(survey.directory_fd, mark_of(&survey, user, *store));
    presence_keep(&(*store)->policy_presence, survey.directory_fd);
    struct file_rights own;
    if (store_url_is_default(text) && user_assume(user, &own, NULL) == RATION_OK) {
        mknod(note_path(file, user, (char[NOTE_SIZE]){0}), S_IFREG | 0600, 0);
        user_resume(own);
    }
    return RATION_OK;
}

static struct file_user *user_named(struct survey *survey, uid_t id)
{
    size_t i = 0;
    while (i < survey->count && survey->users[i].id != id)
        i++;
    /* A list that is full has several users besides the caller, and more would change nothing. */
    if (i == MAX_USERS)
        i--;
    if (i == survey->count)
        survey->users[survey->count++].id = id;
    return &survey->users[i];
}

static void find_running(struct survey *survey)
{
    off_t start = survey->first_mark;
    off_t end = start + ((off_t)1 << FILE_SHIFT);
    for (off_t mark; survey->count < MAX_USERS &&
                     (mark = presence_find(survey->directory_fd, start, end)) >= 0;) {
        /* The kernel names any one mark, and not the lowest. */
        for (off_t lower; (lower = presence_find(survey->directory_fd, start, mark)) >= 0;)
            mark = lower;
        user_named(survey, (uid_t)(mark >> USER_SHIFT))->is_running = true;
        start = ((mark >> USER_SHIFT) + 1) << USER_SHIFT;
    }
}

static void find_notes(struct survey *survey)
{
    DIR *listing = opendir(SHARED_MEMORY);
    if (listing == NULL)
        return;
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        struct stat note;
        if (strstr(entry->d_name, ".uses-") != NULL &&
            fstatat(dirfd(listing), entry->d_name, &note, AT_SYMLINK_NOFOLLOW) == 0 &&
            strcmp(note_path(survey->file, note.st_uid, (char[NOTE_SIZE]){0}) +
                       sizeof SHARED_MEMORY,
                   entry->d_name) == 0)
            user_named(survey, note.st_uid)->has_note = true;
    }
    closedir(listing);
}

static const struct file_user *other_running(const struct survey *survey)
{
    for (size_t i = 1; i < survey->count; i++)
        if (survey->users[i].is_running)
            return &survey->users[i];
    return NULL;
}

/* Whose default store the command is for. The first of the users is the caller. Several users may
 * each keep their own counts under one file, but root is taken to speak for the whole machine. */
static ration_status choose_user(const struct survey *survey, const struct file_user **chosen,
                                 ration_error *error)
{
    const struct file_user *own = &survey->users[0];
    const struct file_user *running = other_running(survey);
    const struct file_user *other = running != NULL ? running : &survey->users[1];
    bool is_root = own->id == 0;
    bool is_user = own->is_running || own->has_note;
    *chosen = own;
    if (survey->count == 1 && !is_user && is_root && secure_getenv("SUDO_UID") != NULL)
        return fail(error, RATION_UNAVAILABLE,
                    "%s names no store, and no program has used it since the machine started, so "
                    "whose default store is meant is not known; " SAY_WHICH,
                    SHOWN(survey->file));
    if (survey->count == 1 || (own->is_running && (!is_root || running == NULL)) ||
        (is_user && !is_root && running == NULL))
        return RATION_OK;
    if (!is_root)
        return fail(error, RATION_UNAVAILABLE,
                    "%s names no store, and user %s enforces it; run the command as that user or "
                    "as root, or " SAY_WHICH,
                    SHOWN(survey->file), SHOWN_USER(other->id));
    if (survey->count == 2 && !is_user) {
        *chosen = other;
        return RATION_OK;
    }
    const struct file_user *first = is_user ? own : &survey->users[1];
    return fail(error, RATION_UNAVAILABLE,
                "%s names no store, and users %s and %s each enforce it on their own; run the "
                "command as the one that you mean, or " SAY_WHICH,
                SHOWN(survey->file), SHOWN_USER(first->id), SHOWN_USER(first[1].id));
}

static ration_status fail_for_other_store(const struct survey *survey, uid_t user,
                                          ration_error *error)
{
    return fail(error, RATION_UNAVAILABLE,
                "user %s enforces %s on a store that this command does not find, such as one from "
                "--store, $RATION_STORE or an earlier version of the file; name it with --store",
                SHOWN_USER(user), SHOWN(survey->file));
}

static ration_status check_against_running(const struct survey *survey, const ration_store *store,
                                           ration_error *error)
{
    const struct file_user *running = NULL;
    for (const struct file_user *user = survey->users; user < survey->users + survey->count;
         user++) {
        off_t mark = mark_of(survey, user->id, store);
        if (presence_find(survey->directory_fd, mark, mark + 1) >= 0)
            return RATION_OK;
        running = user->is_running ? user : running;
    }
    return running != NULL ? fail_for_other_store(survey, running->id, error) : RATION_OK;
}

static ration_status open_surveyed(const struct survey *survey, const char *text,
                                   ration_options options, ration_store **store,
                                   ration_error *error)
{
    const struct file_user *user = survey->users;
    bool is_default = store_url_is_default(text);
    if (is_default)
        TRY(choose_user(survey, &user, error));
    else if (user->id == 0 && !user->is_running && other_running(survey) != NULL)
        user = other_running(survey); /* for the fallback */
    options.user_id = user->id;
    /* Root makes or moves no store for a user whose sandbox may not reach the new place. */
    if (is_default && user != survey->users)
        options.flags = RATION_OPEN_EXISTING;
    ration_store *opened;
    ration_status status = store_open(text, &options, &opened, error);
    if (status != RATION_OK)
        return is_default && user->is_running && !user->has_note
                   ? fail_for_other_store(survey, user->id, error)
                   : status;
    status = check_against_running(survey, opened, error);
    if (status == RATION_OK)
        *store = opened;
    else
        store_close(opened);
    return status;
}

ration_status store_open_to_operate(const char *file, const char *text,
                                    const ration_options *options, ration_store **store,
                                    ration_error *error)
{
    struct survey survey = survey_start(file);
    user_named(&survey, options_user(options));
    find_running(&survey);
    find_notes(&survey);
    ration_status status = open_surveyed(&survey, text, *options, store, error);
    if (survey.directory_fd >= 0)
        close(survey.directory_fd);
    return status;
}
