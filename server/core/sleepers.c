#include "sleepers.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

void sleepers_open(struct sleepers *sleepers)
{
    sleepers->fd = epoll_create1(EPOLL_CLOEXEC);
    TAILQ_INIT(&sleepers->tasks);
}

void sleepers_close(struct sleepers *sleepers)
{
    close(sleepers->fd);
}

static bool watch(const struct sleepers *sleepers, struct task *task, int fd, uint32_t events)
{
    struct epoll_event event = {.events = events, .data.ptr = task};
    return epoll_ctl(sleepers->fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

bool sleepers_add(struct sleepers *sleepers, struct task *task)
{
    struct itimerspec alarm = {.it_value = {.tv_sec = task->wakes_at_us / RATION_SECOND,
                                            .tv_nsec = task->wakes_at_us % RATION_SECOND * 1000}};
    task->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (task->timer_fd < 0)
        return false;
    if (timerfd_settime(task->timer_fd, TFD_TIMER_ABSTIME, &alarm, NULL) != 0 ||
        !watch(sleepers, task, task->timer_fd, EPOLLIN) ||
        !watch(sleepers, task, task->client_fd, EPOLLRDHUP)) {
        close(task->timer_fd);
        return false;
    }
    TAILQ_INSERT_TAIL(&sleepers->tasks, task, in_list);
    return true;
}

void sleepers_remove(struct sleepers *sleepers, struct task *task)
{
    TAILQ_REMOVE(&sleepers->tasks, task, in_list);
    close(task->timer_fd);
    epoll_ctl(sleepers->fd, EPOLL_CTL_DEL, task->client_fd, NULL);
}

/* One event at a time, since removing a task withdraws its other event. */
struct task *sleepers_wake(struct sleepers *sleepers, bool *hung_up)
{
    struct epoll_event event;
    if (epoll_wait(sleepers->fd, &event, 1, 0) != 1)
        return NULL;
    *hung_up = event.events != EPOLLIN;
    sleepers_remove(sleepers, event.data.ptr);
    return event.data.ptr;
}
