#include "inbox.h"

#include <sys/eventfd.h>
#include <unistd.h>

void inbox_open(struct inbox *inbox)
{
    *inbox = (struct inbox){.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .tasks = TAILQ_HEAD_INITIALIZER(inbox->tasks)};
}

void inbox_close(struct inbox *inbox)
{
    close(inbox->fd);
}

void inbox_put(struct inbox *inbox, struct task *task)
{
    pthread_mutex_lock(&inbox->lock);
    bool was_empty = TAILQ_EMPTY(&inbox->tasks);
    TAILQ_INSERT_TAIL(&inbox->tasks, task, in_list);
    pthread_mutex_unlock(&inbox->lock);
    if (was_empty)
        eventfd_write(inbox->fd, 1);
}

void inbox_empty_into(struct inbox *inbox, struct task_list *list)
{
    eventfd_t unused;
    eventfd_read(inbox->fd, &unused); /* First, so that a task that comes later signals again. */
    pthread_mutex_lock(&inbox->lock);
    TAILQ_CONCAT(list, &inbox->tasks, in_list);
    pthread_mutex_unlock(&inbox->lock);
}
