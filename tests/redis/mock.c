#include "redis/mock.h"

#include "support/check.h"
#include "support/redis_server.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct shared {
    struct mock mock;
    char reply[512], slots[512];
    bool hang_up;
} * shared;
static pid_t child;

static void answer(int fd)
{
    static char command[1 << 16];
    for (ssize_t len; (len = read(fd, command, sizeof command)) > 0;) {
        bool slots = memmem(command, (size_t)len, "\r\nSLOTS\r\n", 9) != NULL;
        const char *reply = slots ? shared->slots : shared->reply;
        bool hang_up = shared->hang_up;
        shared->mock.commands += !slots;
        if (send(fd, reply, strlen(reply), MSG_NOSIGNAL) < 0 || hang_up)
            return;
    }
}

static int serve(void *listener)
{
    for (int fd; (fd = accept(*(int *)listener, NULL, NULL)) >= 0; close(fd)) {
        shared->mock.connections++;
        answer(fd);
    }
    return 1;
}

struct mock *mock_start(void)
{
    mock_stop();
    shared = shared_memory(sizeof *shared);
    shared->mock.port = reserve_port();
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)shared->mock.port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, 64), 0);
    child = child_start(serve, &listener);
    close(listener);
    return &shared->mock;
}

void mock_stop(void)
{
    if (child == 0)
        return;
    kill(child, SIGKILL);
    child_wait(child);
    child = 0;
}

void mock_say(const char *reply, bool hang_up)
{
    snprintf(shared->reply, sizeof shared->reply, "%s", reply);
    shared->hang_up = hang_up;
}

void mock_say_slots(const char *reply)
{
    snprintf(shared->slots, sizeof shared->slots, "%s", reply);
}
