/* The main thread: starting, reloading and stopping. */
#include "serve.h"

#include "core/access_log.h"
#include "core/log.h"
#include "core/monitor.h"
#include "core/responses.h"
#include "http/worker.h"
#include "net/listener.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define FILES_PER_WORKER 7
#define FILES_TO_SPARE 126
#define STOP_MS (DRAIN_MS + 2000) /* with time to close the connections that are left */

struct options {
    const char *config_path;
    const char *listen;    /* or NULL */
    const char *store_url; /* or NULL */
};

/* The settings that a reload cannot change, as the file had them at the start. */
static struct {
    char *store_url; /* "" if it had none */
    char *listen;
    int64_t workers;
    int64_t max_connections;
} fixed;

/* ---- The policy file ------------------------------------------------------------------------- */

static void log_warning(void *unused, const char *message)
{
    (void)unused;
    log_line(LOG_NOTICE, "%s", message);
}

static ration_status put_in_force(const struct options *options, ration_config *config,
                                  ration_error *error)
{
    const ration_config_info *info = ration_config_describe(config);
    TRY(listeners_find(options->listen != NULL ? options->listen : info->server.listen, error));
    if (info->policy_count == 0)
        return failure(error, RATION_INVALID,
                       "%s has nothing to serve; add a [policy NAME] section",
                       PRINTABLE(options->config_path));
    if (info->server.token == NULL)
        TRY(listeners_check_loopback(error));
    TRY(ration_config_check_needs(config, NULL, RATION_NEEDS_STATUS, error));
    if (ration_config_check(config, log_warning, NULL, error) != RATION_OK) {
        if (options->listen == NULL && options->store_url == NULL && !listeners_are_inherited())
            return error->status;
        log_warning(NULL, error->message); /* The fault may lie in a setting that is not used. */
    }
    TRY(access_log_follow(config, error));
    return loaded_config_publish(config, error);
}

/* `*config` lives until the next load that succeeds. */
static ration_status load(const struct options *options, ration_config **config,
                          ration_error *error)
{
    TRY(ration_config_load(options->config_path, config, error));
    ration_status status = put_in_force(options, *config, error);
    if (status != RATION_OK)
        ration_config_free(*config);
    return status;
}

static void note_if(bool changed, const char *setting)
{
    if (changed)
        log_line(LOG_NOTICE, "%s has changed, which takes a restart; the old value stays in force",
                 setting);
}

static void reload(const struct options *options)
{
    ration_config *config;
    ration_error error;
    service.reload_failed = load(options, &config, &error) != RATION_OK;
    if (service.reload_failed) {
        log_line(LOG_NOTICE, "%s", error.message);
        log_line(LOG_NOTICE, "kept the old policies");
        return;
    }
    const ration_config_info *info = ration_config_describe(config);
    note_if(options->store_url == NULL && strcmp(fixed.store_url, or_empty(info->store_url)) != 0,
            "the store");
    note_if(options->listen == NULL && strcmp(fixed.listen, info->server.listen) != 0, "listen");
    note_if(fixed.workers != info->server.workers, "workers");
    note_if(fixed.max_connections != info->server.max_connections, "max_connections");
    log_line(LOG_NOTICE, "reloaded the policies");
}

/* ---- Starting and stopping ------------------------------------------------------------------- */

/* Raises the limit on open files, and returns how many of the wanted connections fit under it. */
static int64_t make_room(int64_t wanted, int64_t worker_count)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    int64_t free_files = sysconf(_SC_OPEN_MAX) - FILES_TO_SPARE - worker_count * FILES_PER_WORKER;
    int64_t room = free_files > 1 ? free_files : 1;
    if (room >= wanted)
        return wanted;
    log_line(LOG_NOTICE,
             "the limit on open files leaves room for %" PRId64 " connections, not %" PRId64
             "; raise it, or lower max_connections",
             room, wanted);
    return room;
}

/* From now on the signal waits for sigwait(). Threads that start later inherit that. */
static void catch_signal(sigset_t *caught, int number)
{
    sigaddset(caught, number);
    pthread_sigmask(SIG_BLOCK, caught, NULL);
}

/* Until the file has been read, which from a pipe may take for ever, SIGTERM simply kills. */
static ration_status start(const struct options *options, sigset_t *caught, ration_error *error)
{
    setenv("UV_THREADPOOL_SIZE", "8", 1);
    signal(SIGPIPE, SIG_IGN);
    catch_signal(caught, SIGHUP);
    ration_config *config;
    TRY(load(options, &config, error));
    catch_signal(caught, SIGINT);
    catch_signal(caught, SIGTERM);

    const ration_config_info *info = ration_config_describe(config);
    fixed.store_url = strdup(or_empty(info->store_url));
    fixed.listen = strdup(info->server.listen);
    fixed.workers = info->server.workers;
    fixed.max_connections = info->server.max_connections;
    if (fixed.store_url == NULL || fixed.listen == NULL)
        return out_of_memory(error);
    int64_t worker_count = fixed.workers > 0 ? fixed.workers : uv_available_parallelism();
    service.max_connections = make_room(fixed.max_connections, worker_count);

    TRY(ration_open(options->store_url, &(ration_options){.config = config}, &service.store,
                    error));
    TRY(ration_tally_open(NULL, 0, &service.tally, error));
    TRY(listeners_open(error));
    TRY(monitors_start(error));
    TRY(responses_start(error));
    TRY(workers_start((size_t)worker_count, error));
    log_line(LOG_NOTICE, "counting in %s", ration_store_describe(service.store)->name);
    return listeners_start(workers_adopt, error);
}

/* A call to the store cannot be interrupted, and its timeout may be long. Every store stays sound
 * if the process ends in the middle of one. */
static void exit_when_overdue(void *unused)
{
    (void)unused;
    uv_sleep(STOP_MS);
    log_line(LOG_NOTICE, "the store has not answered; stopping without it");
    _exit(EXIT_SUCCESS);
}

ration_status serve_run(const char *config_path, const char *listen, const char *store_url,
                        ration_error *error)
{
    const struct options options = {config_path, listen, store_url};
    sigset_t caught;
    sigemptyset(&caught);
    if (start(&options, &caught, error) != RATION_OK) {
        listeners_close();
        return error->status;
    }
    for (int number; sigwait(&caught, &number) == 0 && number == SIGHUP;)
        reload(&options);

    uv_thread_create(&(uv_thread_t){0}, exit_when_overdue, NULL);
    listeners_stop();
    listeners_close();
    workers_stop();
    responses_stop();
    monitors_stop();
    ration_close(service.store);
    return RATION_OK;
}
