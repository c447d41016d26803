/* A server that says what no healthy Redis would, in a child process. */
#ifndef TESTS_REDIS_MOCK_H
#define TESTS_REDIS_MOCK_H

#include <stdatomic.h>
#include <stdbool.h>

struct mock {
    int port;
    _Atomic int connections, commands; /* so far */
};

/* It says nothing until it is told to. There is one at a time. */
struct mock *mock_start(void);
void mock_stop(void);

/* What it answers to each command from now on, and whether it then closes the connection. */
void mock_say(const char *reply, bool hang_up);
/* The same for CLUSTER SLOTS, which is not counted. */
void mock_say_slots(const char *reply);

#endif
