/* One real Redis server or Sentinel, which ends with the test program. */
#ifndef TESTS_REDIS_SERVER_H
#define TESTS_REDIS_SERVER_H

#include <hiredis/hiredis.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct redis_server {
    /* To set before it starts, if wanted. */
    bool tls, sentinel;
    const char *clock_path; /* see redis_clock.c */

    int port, bus_port;
    char directory[64];
    char socket_path[80]; /* where the functions below reach it */
    pid_t pid;
};

/* A loopback port that stays free for this program, whether or not something listens on it. */
int reserve_port(void);

/* A directory with ca.pem, and server.pem and client.pem that it has signed, each with its .key.
 * The server's is for 127.0.0.1 and redis.test. */
const char *certificate_directory(void);

/* `config` is more lines for its configuration file. */
void redis_server_start(struct redis_server *server, const char *config);
void redis_server_kill(struct redis_server *server);
/* On the same port, after a kill, with no data. */
void redis_server_restart(struct redis_server *server);

/* Commands are formatted as hiredis does it. The reply is for freeReplyObject(). */
redisReply *redis_reply(const struct redis_server *server, const char *format, ...);
/* The reply as text, with spaces between an array's elements. An error fails the test. The last 4
 * stay valid. */
const char *redis_text(const struct redis_server *server, const char *format, ...);
/* The number after `label` in a section of INFO; 0 if there is no such label. */
int64_t redis_info(const struct redis_server *server, const char *section, const char *label);

/* Waits until the condition holds, or fails the test after a minute. */
#define wait_until(condition)                                                                      \
    for (int64_t since_ = 0; !(condition);)                                                        \
    keep_waiting(&since_, #condition, __FILE__, __LINE__)
void keep_waiting(int64_t *since_s, const char *condition, const char *file, int line);

#endif
