#include "support/redis_server.h"

#include "support/check.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void keep_waiting(int64_t *since_s, const char *condition, const char *file, int line)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (*since_s == 0)
        *since_s = now.tv_sec;
    if (now.tv_sec - *since_s > 60)
        check_failed(file, line, "waited in vain for %s", condition);
    usleep(5000);
}

/* The socket stays open and never listens. A server can bind beside it, since both reuse the
 * address, but the kernel gives the port to nobody else. */
int reserve_port(void)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t len = sizeof address;
    assert_int_equal(bind(fd, (struct sockaddr *)&address, len), 0);
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&address, &len), 0);
    return ntohs(address.sin_port);
}

static int make_certificates(void *directory)
{
    static const char script[] =
        "set -e; cd \"$0\"; exec 2>openssl.log\n"
        "issue() {\n"
        "  name=$1; shift\n"
        "  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \\\n"
        "    -subj /CN=$name -keyout $name.key -out $name.pem \"$@\"\n"
        "}\n"
        "leaf='-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE'\n"
        "issue ca\n"
        "issue server $leaf -addext subjectAltName=IP:127.0.0.1,DNS:redis.test\n"
        "issue client $leaf\n";
    return execlp("sh", "sh", "-c", script, directory, NULL);
}

const char *certificate_directory(void)
{
    static bool made;
    const char *directory = scratch_directory();
    if (!made && child_wait(child_start(make_certificates, (void *)directory)) != 0)
        fail_test("openssl could not make certificates");
    made = true;
    return directory;
}

static void write_config(const struct redis_server *server, const char *config)
{
    FILE *file = fopen(text_of("%s/redis.conf", server->directory), "we");
    assert_non_null(file);
    fprintf(file, "bind 127.0.0.1\nunixsocket %s\ndir %s\nlogfile log\npidfile pid\n",
            server->socket_path, server->directory);
    if (server->tls) {
        const char *from = certificate_directory();
        fprintf(file,
                "port 0\ntls-port %d\ntls-ca-cert-file %s/ca.pem\ntls-cert-file %s/server.pem\n"
                "tls-key-file %s/server.key\ntls-replication yes\ntls-cluster yes\n",
                server->port, from, from, from);
    } else {
        fprintf(file, "port %d\n", server->port);
    }
    if (!server->sentinel)
        fprintf(file, "save \"\"\nrepl-diskless-sync-delay 0\nenable-debug-command yes\n");
    if (strstr(config, "cluster-enabled") != NULL)
        fprintf(file, "cluster-port %d\n", server->bus_port);
    fprintf(file, "%s\n", config);
    assert_int_equal(fclose(file), 0);
}

static int run_server(void *argument)
{
    const struct redis_server *server = argument;
    const char *program = getenv("RATION_REDIS_SERVER");
    if (program == NULL)
        program = "redis-server";
    if (server->clock_path != NULL) {
        setenv("RATION_CLOCK_FILE", server->clock_path, 1);
        setenv("LD_PRELOAD", REDIS_CLOCK_LIBRARY, 1);
    }
    execlp(program, program, text_of("%s/redis.conf", server->directory),
           server->sentinel ? "--sentinel" : NULL, NULL);
    perror(program);
    return 127;
}

static redisReply *try_command(const struct redis_server *server, const char *format,
                               va_list arguments)
{
    redisContext *context = redisConnectUnix(server->socket_path);
    redisReply *reply = context->err == 0 ? redisvCommand(context, format, arguments) : NULL;
    redisFree(context);
    return reply;
}

static bool answers(const struct redis_server *server, ...)
{
    if (waitpid(server->pid, NULL, WNOHANG) != 0) {
        char log[2048] = "";
        FILE *file = fopen(text_of("%s/log", server->directory), "re");
        size_t len = file != NULL ? fread(log, 1, sizeof log - 1, file) : 0;
        fail_test("the Redis server did not start\n%.*s", (int)len, log);
    }
    va_list none;
    va_start(none, server);
    redisReply *reply = try_command(server, "PING", none);
    va_end(none);
    bool ready = reply != NULL && strncmp(reply->str, "LOADING", strlen("LOADING")) != 0;
    freeReplyObject(reply);
    return ready;
}

void redis_server_restart(struct redis_server *server)
{
    server->pid = child_start(run_server, server);
    wait_until(answers(server));
}

void redis_server_start(struct redis_server *server, const char *config)
{
    server->port = reserve_port();
    server->bus_port = reserve_port();
    snprintf(server->directory, sizeof server->directory, "%s", scratch_path());
    snprintf(server->socket_path, sizeof server->socket_path, "%s/socket", server->directory);
    assert_int_equal(mkdir(server->directory, 0700), 0);
    write_config(server, config);
    redis_server_restart(server);
}

void redis_server_kill(struct redis_server *server)
{
    if (server->pid == 0)
        return;
    kill(server->pid, SIGKILL);
    child_wait(server->pid);
    server->pid = 0;
}

static redisReply *command(const struct redis_server *server, const char *format, va_list arguments)
{
    redisReply *reply = try_command(server, format, arguments);
    if (reply == NULL)
        fail_test("no reply to %s", format);
    return reply;
}

redisReply *redis_reply(const struct redis_server *server, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = command(server, format, arguments);
    va_end(arguments);
    return reply;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void print_reply(FILE *stream, const redisReply *reply)
{
    if (reply->type == REDIS_REPLY_ERROR)
        fail_test("Redis says %s", reply->str);
    if (reply->type == REDIS_REPLY_INTEGER)
        fprintf(stream, "%lld", reply->integer);
    if (reply->str != NULL)
        fputs(reply->str, stream);
    for (size_t i = 0; i < reply->elements; i++) {
        fputs(i > 0 ? " " : "", stream);
        print_reply(stream, reply->element[i]);
    }
}

const char *redis_text(const struct redis_server *server, const char *format, ...)
{
    static _Thread_local char texts[4][16384];
    static _Thread_local size_t next;
    char *text = texts[next++ % 4];
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = command(server, format, arguments);
    va_end(arguments);
    text[0] = '\0';
    FILE *stream = fmemopen(text, sizeof texts[0], "w");
    print_reply(stream, reply);
    fclose(stream);
    freeReplyObject(reply);
    return text;
}

int64_t redis_info(const struct redis_server *server, const char *section, const char *label)
{
    const char *found = strstr(redis_text(server, "INFO %s", section), label);
    return found != NULL ? strtoll(found + strlen(label), NULL, 10) : 0;
}
