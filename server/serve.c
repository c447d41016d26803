/* The main thread: starting, accepting, reloading and stopping. */
#include "serve.h"

#include "listener.h"
#include "log.h"
#include "pool.h"
#include "reply.h"
#include "worker.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* A connection needs a second descriptor while it waits, which at most half of them do. */
#define FILES_PER_TWO_CONNECTIONS 3
#define FILES_PER_WORKER 5
#define FILES_TO_SPARE 128

struct service {
    struct server server;
    const char *config_path;
    const char *listen;    /* from the command line, or NULL */
    const char *store_url; /* likewise */
    struct edition *first; /* has the settings that a reload cannot change */
    struct endpoint endpoint;
    int listener;
    int signals;
    struct worker **workers;
    size_t workers_started;
    size_t next_worker;
};

/* ---- The policy file ------------------------------------------------------------------------- */

static int load(const struct service *service, ration_config **config)
{
    ration_error error;
    return report_status(ration_config_load(service->config_path, config, &error), &error);
}

static int check_fit_to_serve(const struct service *service, const struct edition *edition)
{
    if (edition->policy_count == 0)
        return report_bad_input("%s has nothing to serve; add a [policy NAME] section",
                                ESCAPED(service->config_path));
    ration_address address = address_of(&service->endpoint.any);
    if (edition->settings->token != NULL || address_is_loopback(&address))
        return EXIT_DONE;
    char text[RATION_TEXT_SIZE];
    return report_bad_input("%s is beyond loopback, where anyone could unlock keys through /v1; "
                            "set token in [server]",
                            endpoint_format(&service->endpoint, text));
}

static bool differ(const char *a, const char *b)
{
    return a != NULL && b != NULL ? strcmp(a, b) != 0 : a != b;
}

static void note_if(bool changed, const char *setting)
{
    if (changed)
        report_note("%s has changed, which takes a restart; the old value stays in force", setting);
}

static void note_fixed_settings(const struct service *service, const struct edition *edition)
{
    const struct edition *first = service->first;
    note_if(service->store_url == NULL && differ(ration_config_store_url(first->config),
                                                 ration_config_store_url(edition->config)),
            "the store");
    note_if(service->listen == NULL && differ(first->settings->listen, edition->settings->listen),
            "listen");
    note_if(first->settings->workers != edition->settings->workers, "workers");
    note_if(first->settings->max_connections != edition->settings->max_connections,
            "max_connections");
}

static int publish_anew(const struct service *service)
{
    ration_config *config;
    STOP_UNLESS_DONE(load(service, &config));
    struct edition *edition = edition_make(config, service->server.worker_count);
    if (edition == NULL)
        return report_no_memory();
    int status = check_fit_to_serve(service, edition);
    if (status == EXIT_DONE) {
        note_fixed_settings(service, edition);
        edition_publish(edition);
    }
    edition_release(edition);
    return status;
}

static void reload(struct service *service)
{
    bool failed = publish_anew(service) != EXIT_DONE;
    service->server.reload_failed = failed;
    report_note(failed ? "kept the old policies" : "reloaded the policies");
}

/* ---- Starting -------------------------------------------------------------------------------- */

static size_t count_workers(const ration_server_settings *settings)
{
    if (settings->workers > 0)
        return (size_t)settings->workers;
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

static int configure(struct service *service)
{
    ration_config *config;
    STOP_UNLESS_DONE(load(service, &config));
    const ration_server_settings *settings = ration_config_server(config);
    service->server.worker_count = count_workers(settings);
    service->first = edition_make(config, service->server.worker_count);
    if (service->first == NULL)
        return report_no_memory();
    STOP_UNLESS_DONE(endpoint_parse(service->listen != NULL ? service->listen : settings->listen,
                                    &service->endpoint));
    return check_fit_to_serve(service, service->first);
}

static int open_store(struct service *service)
{
    struct server *server = &service->server;
    const char *url = service->store_url;
    if (url == NULL)
        url = ration_config_store_url(service->first->config);
    ration_error error;
    STOP_UNLESS_DONE(report_status(ration_open(url, NULL, &server->store, &error), &error));
    server->remote = strncmp(ration_store_name(server->store), "redis", strlen("redis")) == 0;
    return EXIT_DONE;
}

/* Raises the limit on open files, and returns how many of the wanted connections fit under it. */
static int64_t make_room(int64_t wanted, size_t worker_count)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    int64_t free_files =
        sysconf(_SC_OPEN_MAX) - FILES_TO_SPARE - (int64_t)worker_count * FILES_PER_WORKER;
    int64_t room = free_files > 1 ? free_files * 2 / FILES_PER_TWO_CONNECTIONS : 1;
    if (room >= wanted)
        return wanted;
    report_note("the limit on open files leaves room for %" PRId64 " connections, not %" PRId64
                "; raise it, or lower max_connections",
                room, wanted);
    return room;
}

static void set_out_seats(struct server *server, int64_t connections)
{
    server->connections.count = connections;
    server->waiters.count = (connections + 1) / 2;
    server->pooled.count = connections - connections / 10;
}

/* Before any thread starts, so that all of them inherit the mask. */
static int catch_signals(void)
{
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGHUP);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &caught, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signalfd(-1, &caught, SFD_CLOEXEC);
}

static bool start_threads(struct service *service)
{
    struct server *server = &service->server;
    json_object_seed(0); /* Else the first workers to need it would race to. */
    edition_publish(service->first);
    server->pool = pool_start(server);
    service->workers = calloc(server->worker_count, sizeof(struct worker *));
    if (server->pool == NULL || service->workers == NULL)
        return false;
    for (; service->workers_started < server->worker_count; service->workers_started++) {
        struct worker *worker = worker_start(server, service->workers_started);
        if (worker == NULL)
            return false;
        service->workers[service->workers_started] = worker;
    }
    return true;
}

static int start(struct service *service)
{
    struct server *server = &service->server;
    STOP_UNLESS_DONE(configure(service));
    STOP_UNLESS_DONE(open_store(service));
    service->listener = listener_open(&service->endpoint);
    if (service->listener < 0)
        return EXIT_BAD_INPUT;
    set_out_seats(server,
                  make_room(service->first->settings->max_connections, server->worker_count));
    service->signals = catch_signals();
    if (service->signals < 0 || !start_threads(service)) {
        report_note("cannot start %zu workers: %s", server->worker_count, strerror(errno));
        return EXIT_STORE_FAILED;
    }
    char text[RATION_TEXT_SIZE];
    report_note("counting in %s", ration_store_name(server->store));
    printf("listening on http://%s\n", endpoint_format(&service->endpoint, text));
    fflush(stdout);
    return EXIT_DONE;
}

/* ---- Running and stopping -------------------------------------------------------------------- */

static void turn_away(struct server *server, int fd)
{
    server->connections_refused++;
    log_sparingly("turning connections away: %" PRId64 " are open; raise max_connections",
                  server->connections.count);
    reply_and_hang_up(fd, MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable", "too many connections");
    close(fd);
}

/* Returns whether there was a connection. Dealing them out in turn loads workers evenly, however
 * few and long-lived a gateway's connections are. */
static bool accept_one(struct service *service)
{
    int fd = accept4(service->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0 && seat_take(&service->server.connections)) {
        worker_adopt(service->workers[service->next_worker++ % service->workers_started], fd);
    } else if (fd >= 0) {
        turn_away(&service->server, fd);
    } else if (errno != EAGAIN && errno != ECONNABORTED) {
        log_sparingly("cannot accept a connection: %s", strerror(errno));
        poll(NULL, 0, 10); /* It is still in the backlog, and would make the loop spin. */
    }
    return fd >= 0;
}

static void run(struct service *service)
{
    struct pollfd ready[] = {{.fd = service->listener, .events = POLLIN},
                             {.fd = service->signals, .events = POLLIN}};
    for (;;) {
        if (poll(ready, sizeof ready / sizeof *ready, -1) < 0)
            continue;
        if (ready[0].revents != 0)
            accept_one(service);
        struct signalfd_siginfo caught;
        if (ready[1].revents == 0 || read(service->signals, &caught, sizeof caught) < 0)
            continue;
        if (caught.ssi_signo != SIGHUP)
            break;
        reload(service);
    }
    /* Closing the listener would reset whoever has connected and is not accepted yet. */
    for (int left = SOMAXCONN; left > 0 && accept_one(service);)
        left--;
}

static void stop(struct service *service)
{
    if (service->listener >= 0)
        close(service->listener);
    for (size_t i = 0; i < service->workers_started; i++)
        worker_drain(service->workers[i]);
    if (service->workers_started > 0)
        report_note("draining");
    for (size_t i = 0; i < service->workers_started; i++)
        worker_await(service->workers[i]);
    pool_stop(service->server.pool); /* It may still be inside its last word to a worker. */
    for (size_t i = 0; i < service->workers_started; i++)
        worker_free(service->workers[i]);
    free(service->workers);
    if (service->signals >= 0)
        close(service->signals);
    ration_close(service->server.store);
    edition_publish(NULL);
    edition_release(service->first);
    meters_free();
}

int serve_run(const char *config_path, const char *listen, const char *store_url)
{
    struct service service = {.config_path = config_path,
                              .listen = listen,
                              .store_url = store_url,
                              .listener = -1,
                              .signals = -1};
    int status = start(&service);
    if (status == EXIT_DONE)
        run(&service);
    stop(&service);
    return status;
}
