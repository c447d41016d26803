/* Lets root reach files as another user would, so that what it creates is that user's, and no link
 * of theirs leads it where they could not go. Only the calling thread is affected. */
#ifndef RATION_USER_H
#define RATION_USER_H

#include "ration.h"

#include <sys/types.h>

struct file_rights {
    bool are_changed;
    uid_t user;
    gid_t group;
};

/* Does nothing if `user` is the process's own. After success, user_resume() has to follow. */
ration_status user_assume(uid_t user, struct file_rights *before, ration_error *error);
void user_resume(struct file_rights before);

/* The user's name or else number, for a message. */
#define USER_NAME_SIZE 64
#define SHOWN_USER(user) user_name(user, (char[USER_NAME_SIZE]){0})
const char *user_name(uid_t user, char name[USER_NAME_SIZE]);

#endif
