#include "os/user.h"

#include "base/error.h"

#include <pwd.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <unistd.h>

#define ENTRY_SIZE 4096
#define NO_GROUP 65534

ration_status user_assume(uid_t user, struct file_rights *before, ration_error *error)
{
    *before = (struct file_rights){.are_changed = user != geteuid()};
    if (!before->are_changed)
        return RATION_OK;
    struct passwd entry;
    struct passwd *found;
    char text[ENTRY_SIZE];
    getpwuid_r(user, &entry, text, sizeof text, &found);
    before->group = (gid_t)setfsgid(found != NULL ? entry.pw_gid : NO_GROUP);
    before->user = (uid_t)setfsuid(user);
    /* The call reports no failure, but only what was set before it. */
    if ((uid_t)setfsuid(user) == user)
        return RATION_OK;
    user_resume(*before);
    return fail(error, RATION_UNAVAILABLE, "only root can open a store for user %s",
                SHOWN_USER(user));
}

void user_resume(struct file_rights before)
{
    if (before.are_changed) {
        setfsuid(before.user);
        setfsgid(before.group);
    }
}

const char *user_name(uid_t user, char name[USER_NAME_SIZE])
{
    struct passwd entry;
    struct passwd *found;
    char text[ENTRY_SIZE];
    getpwuid_r(user, &entry, text, sizeof text, &found);
    if (found != NULL)
        return ration_escape(entry.pw_name, strlen(entry.pw_name), name, USER_NAME_SIZE);
    snprintf(name, USER_NAME_SIZE, "#%u", user);
    return name;
}
