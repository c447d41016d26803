/* The main thread: starting, reloading and stopping. */
#include "serve.h"

#include "acceptor.h"
#include "core/failure.h"
#include "core/loaded_config.h"
#include "core/log.h"
#include "core/responses.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define FILES_PER_WORKER 7
#define FILES_TO_SPARE 126
/* The drain, and time to close the connections that are left. */
#define STOP_SECONDS (DRAIN_US / RATION_SECOND + 2)

/* The settings that a reload cannot change, as the file had them at the start. */
struct fixed_settings {
    char *store_url; /* "" if it had none */
    char *listen;
    int64_t workers;
    int64_t max_connections;
};

struct server {
    const char *config_path;
    const char *listen;    /* from the command line, or NULL */
    const char *store_url; /* likewise */
    struct fixed_settings fixed;
    struct listeners listeners;
    struct service service;
    size_t worker_count;
    size_t workers_started;
    struct worker **workers;
    struct acceptor *acceptor;
};

static ration_status out_of_memory(ration_error *error)
{
    return failure(error, RATION_NO_MEMORY, "out of memory");
}

/* ---- The policy file ------------------------------------------------------------------------- */

static void log_warning(void *unused, const char *message)
{
    (void)unused;
    log_line(LOG_NOTICE, "%s", message);
}

static ration_status check_fit_to_serve(const struct server *server, const ration_config *config,
                                        ration_error *error)
{
    if (ration_config_describe(config)->policy_count == 0)
        return failure(error, RATION_INVALID,
                       "%s has nothing to serve; add a [policy NAME] section",
                       PRINTABLE(server->config_path));
    for (size_t i = 0; i < server->listeners.count; i++) {
        const struct endpoint *endpoint = &server->listeners.endpoints[i];
        ration_address address = address_of(&endpoint->any);
        char text[ENDPOINT_TEXT_SIZE];
        if (ration_config_describe(config)->server.token == NULL && !address_is_loopback(&address))
            return failure(error, RATION_INVALID,
                           "%s is beyond loopback, where anyone could unlock keys through /v1; "
                           "set token in [server]",
                           endpoint_format(endpoint, text));
    }
    TRY(ration_config_check_needs(config, NULL, RATION_NEEDS_STATUS, error));
    ration_status status = ration_config_check(config, log_warning, NULL, error);
    bool overridden =
        server->listen != NULL || server->store_url != NULL || server->listeners.inherited;
    if (status == RATION_OK || !overridden)
        return status;
    log_warning(NULL, error->message); /* The fault may lie in a setting that is not used. */
    return RATION_OK;
}

static const char *store_url_in(const ration_config *config)
{
    const char *url = ration_config_describe(config)->store_url;
    return url != NULL ? url : "";
}

static size_t count_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

static ration_status accept_first(struct server *server, const ration_config *config,
                                  ration_error *error)
{
    const ration_server_settings *settings = &ration_config_describe(config)->server;
    server->fixed = (struct fixed_settings){strdup(store_url_in(config)), strdup(settings->listen),
                                            settings->workers, settings->max_connections};
    if (server->fixed.store_url == NULL || server->fixed.listen == NULL)
        return out_of_memory(error);
    server->worker_count = settings->workers > 0 ? (size_t)settings->workers : count_processors();
    TRY(listeners_find(&server->listeners,
                       server->listen != NULL ? server->listen : settings->listen, error));
    return check_fit_to_serve(server, config, error);
}

static void note_if(bool changed, const char *setting)
{
    if (changed)
        log_line(LOG_NOTICE, "%s has changed, which takes a restart; the old value stays in force",
                 setting);
}

static ration_status accept_later(struct server *server, const ration_config *config,
                                  ration_error *error)
{
    TRY(check_fit_to_serve(server, config, error));
    TRY(responses_follow(server->service.responses, config, error));
    const struct fixed_settings *fixed = &server->fixed;
    const ration_server_settings *settings = &ration_config_describe(config)->server;
    note_if(server->store_url == NULL && strcmp(fixed->store_url, store_url_in(config)) != 0,
            "the store");
    note_if(server->listen == NULL && strcmp(fixed->listen, settings->listen) != 0, "listen");
    note_if(fixed->workers != settings->workers, "workers");
    note_if(fixed->max_connections != settings->max_connections, "max_connections");
    return RATION_OK;
}

static ration_status load(struct server *server,
                          ration_status (*accept)(struct server *, const ration_config *,
                                                  ration_error *),
                          ration_error *error)
{
    ration_config *config;
    TRY(ration_config_load(server->config_path, &config, error));
    ration_status status = accept(server, config, error);
    if (status == RATION_OK && !loaded_config_publish(config))
        status = out_of_memory(error);
    if (status != RATION_OK)
        ration_config_free(config);
    return status;
}

static void reload(struct server *server)
{
    ration_error error;
    bool failed = load(server, accept_later, &error) != RATION_OK;
    server->service.reload_failed = failed;
    if (failed)
        log_line(LOG_NOTICE, "%s", error.message);
    log_line(LOG_NOTICE, failed ? "kept the old policies" : "reloaded the policies");
}

/* ---- Starting -------------------------------------------------------------------------------- */

/* Raises the limit on open files, and returns how many of the wanted connections fit under it. */
static int64_t make_room(int64_t wanted, size_t worker_count)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    int64_t free_files =
        sysconf(_SC_OPEN_MAX) - FILES_TO_SPARE - (int64_t)worker_count * FILES_PER_WORKER;
    int64_t room = free_files > 1 ? free_files : 1;
    if (room >= wanted)
        return wanted;
    log_line(LOG_NOTICE,
             "the limit on open files leaves room for %" PRId64 " connections, not %" PRId64
             "; raise it, or lower max_connections",
             room, wanted);
    return room;
}

static ration_status open_service(struct server *server, ration_error *error)
{
    struct loaded_config *loaded = NULL;
    loaded_config_refresh(&loaded);
    int64_t connections = make_room(loaded->settings->max_connections, server->worker_count);
    ration_status status =
        service_open(&server->service, server->store_url, loaded->config, connections, error);
    if (status == RATION_OK)
        status = responses_follow(server->service.responses, loaded->config, error);
    loaded_config_drop(loaded);
    return status;
}

static ration_status start_threads(struct server *server, ration_error *error)
{
    server->workers = calloc(server->worker_count, sizeof(struct worker *));
    if (server->workers == NULL)
        return out_of_memory(error);
    for (; server->workers_started < server->worker_count; server->workers_started++)
        TRY(worker_start(&server->service, &server->workers[server->workers_started], error));
    server->acceptor = acceptor_start(&server->listeners, server->workers, server->worker_count);
    return server->acceptor != NULL
               ? RATION_OK
               : failure(error, RATION_UNAVAILABLE, "cannot start: %s", strerror(errno));
}

static void announce(const struct server *server)
{
    log_line(LOG_NOTICE, "counting in %s", ration_store_describe(server->service.store)->name);
    for (size_t i = 0; i < server->listeners.count; i++) {
        const struct endpoint *endpoint = &server->listeners.endpoints[i];
        char text[ENDPOINT_TEXT_SIZE];
        log_line(LOG_READY, "listening on %s%s",
                 endpoint->any.sa_family == AF_UNIX ? "" : "http://",
                 endpoint_format(endpoint, text));
    }
}

/* From now on the signal waits for sigwait(). Threads that start later inherit that. */
static void catch_signal(sigset_t *caught, int number)
{
    sigaddset(caught, number);
    pthread_sigmask(SIG_BLOCK, caught, NULL);
}

/* Until the file has been read, which from a pipe may take for ever, SIGTERM simply kills. */
static ration_status start(struct server *server, sigset_t *caught, ration_error *error)
{
    signal(SIGPIPE, SIG_IGN);
    catch_signal(caught, SIGHUP);
    TRY(load(server, accept_first, error));
    catch_signal(caught, SIGINT);
    catch_signal(caught, SIGTERM);

    TRY(open_service(server, error));
    TRY(listeners_open(&server->listeners, error));
    TRY(start_threads(server, error));
    announce(server);
    return RATION_OK;
}

/* ---- Stopping -------------------------------------------------------------------------------- */

static void *stop(void *argument)
{
    struct server *server = argument;
    acceptor_stop(server->acceptor);
    listeners_close(&server->listeners);
    for (size_t i = 0; i < server->workers_started; i++)
        worker_drain(server->workers[i]);
    if (server->acceptor != NULL)
        log_line(LOG_NOTICE, "draining");
    for (size_t i = 0; i < server->workers_started; i++)
        worker_finish(server->workers[i]);
    service_close(&server->service);
    free(server->workers);
    loaded_config_publish(NULL);
    free(server->fixed.store_url);
    free(server->fixed.listen);
    return NULL;
}

/* A call to the store cannot be interrupted, and its timeout may be long. Every store stays sound
 * if the process ends in the middle of one. */
static void stop_in_time(struct server *server)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += STOP_SECONDS;
    pthread_t thread;
    if (pthread_create(&thread, NULL, stop, server) != 0) {
        stop(server);
    } else if (pthread_timedjoin_np(thread, NULL, &deadline) != 0) {
        log_line(LOG_NOTICE, "the store has not answered; stopping without it");
        _exit(EXIT_SUCCESS);
    }
}

ration_status serve_run(const char *config_path, const char *listen, const char *store_url,
                        ration_error *error)
{
    struct server server = {.config_path = config_path, .listen = listen, .store_url = store_url};
    sigset_t caught;
    sigemptyset(&caught);
    ration_status status = start(&server, &caught, error);
    int number;
    while (status == RATION_OK && sigwait(&caught, &number) == 0 && number == SIGHUP)
        reload(&server);
    stop_in_time(&server);
    return status;
}
