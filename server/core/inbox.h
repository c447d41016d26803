/* Where other threads leave tasks for an event loop. */
#ifndef SERVER_CORE_INBOX_H
#define SERVER_CORE_INBOX_H

#include "task.h"

#include <pthread.h>

struct inbox {
    int fd; /* readable while there are tasks; -1, with errno set, if opening failed */
    pthread_mutex_t lock;
    struct task_list tasks;
};

void inbox_open(struct inbox *inbox);
void inbox_close(struct inbox *inbox);

void inbox_put(struct inbox *inbox, struct task *task);
/* Moves all of the tasks to the end of `list`. */
void inbox_empty_into(struct inbox *inbox, struct task_list *list);

#endif
