/* ration top: the metrics and the top keys of a running server or nginx module, as a screen. */
#include "command.h"

#ifdef RATION_SERVER
#include "server/core/clock.h"
#include "server/net/fetch.h"
#include "json/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define USUAL_LISTEN "127.0.0.1:8429"
#define HOME_AND_CLEAR "\x1b[H\x1b[2J"
#define LINES_BESIDE_ROWS 10

struct source {
    struct session *session;
    ration_tally *tally; /* of the nginx module. Without one, a server is asked */
    struct endpoint endpoint;
    const char *token;
};

/* ---- Reading --------------------------------------------------------------------------------- */

static int read_report(const struct source *source, ration_report report, char **text)
{
    const struct session *session = source->session;
    ration_error error;
    if (source->tally == NULL)
        return report_status(fetch(&source->endpoint,
                                   report == RATION_REPORT_TOP ? "/v1/top" : "/metrics",
                                   source->token, text, &error),
                             &error);
    /* A failure shows in the report. */
    if (report == RATION_REPORT_METRICS && session->store != NULL)
        ration_tally_check(source->tally, session->store, session->config, NULL);
    *text = ration_tally_report(source->tally, session->config, report);
    return *text != NULL ? EXIT_DONE : report_no_memory();
}

struct sample {
    int64_t taken_at_us;
    json_t *series; /* each one's value, by its name with its labels */
};

static int take_sample(const struct source *source, struct sample *sample)
{
    char *text;
    STOP_UNLESS_DONE(read_report(source, RATION_REPORT_METRICS, &text));
    *sample = (struct sample){monotonic_us(), json_object()};
    char *rest = text;
    for (char *line; (line = strsep(&rest, "\n")) != NULL;) {
        const char *name = strsep(&line, " ");
        if (line != NULL && *name != '#')
            json_object_set_new(sample->series, name, json_integer(strtoll(line, NULL, 10)));
    }
    free(text);
    return EXIT_DONE;
}

/* A new reference; null if the server has no such figure. */
static json_t *figure(const struct sample *sample, const char *name)
{
    json_t *value = json_object_get(sample->series, name);
    return value != NULL ? json_incref(value) : json_null();
}

/* A counter that has fallen belongs to a server that has restarted. */
static double per_second(const struct sample samples[2], const char *policy, const char *outcome)
{
    char name[160];
    snprintf(name, sizeof name, "ration_takes_total{policy=\"%s\",outcome=\"%s\"}", policy,
             outcome);
    json_int_t before = json_integer_value(json_object_get(samples[0].series, name));
    json_int_t now = json_integer_value(json_object_get(samples[1].series, name));
    return (double)(now >= before ? now - before : now) * RATION_SECOND /
           (double)(samples[1].taken_at_us - samples[0].taken_at_us);
}

static json_t *json_of_policy(const struct sample samples[2], const char *policy)
{
    char keys[160];
    snprintf(keys, sizeof keys, "ration_policy_keys{policy=\"%s\"}", policy);
    return json_pack("{s:s, s:f, s:f, s:f, s:f, s:o}", "policy", policy, "accepted_per_second",
                     per_second(samples, policy, "accepted"), "refused_per_second",
                     per_second(samples, policy, "refused"), "shadow_refused_per_second",
                     per_second(samples, policy, "shadow_refused"), "failed_per_second",
                     per_second(samples, policy, "failed"), "live_keys", figure(&samples[1], keys));
}

/* Every policy has exactly one series of degraded takes, in the order of the file. */
static json_t *json_of_policies(const struct sample samples[2])
{
    json_t *policies = json_array();
    for (void *series = json_object_iter(samples[1].series); series != NULL;
         series = json_object_iter_next(samples[1].series, series)) {
        char policy[65];
        if (sscanf(json_object_iter_key(series), "ration_degraded_total{policy=\"%64[a-z0-9._-]",
                   policy) == 1)
            policies = json_with_item(policies, json_of_policy(samples, policy));
    }
    return policies;
}

static json_t *json_of_store(const struct sample *sample)
{
    return json_pack("{s:b, s:o, s:o, s:o, s:o, s:o, s:o}", "up",
                     json_integer_value(json_object_get(sample->series, "ration_store_up")) == 1,
                     "capacity", figure(sample, "ration_store_capacity_keys"), "live_keys",
                     figure(sample, "ration_store_keys"), "log_space",
                     figure(sample, "ration_store_log_capacity_bytes"), "log_space_used",
                     figure(sample, "ration_store_log_bytes"), "size",
                     figure(sample, "ration_store_size_bytes"), "max_size",
                     figure(sample, "ration_store_max_size_bytes"));
}

/* The answer of /v1/top, with "policies" and "store" added. */
static int make_view(const struct source *source, const struct sample samples[2], json_t **view)
{
    char *text;
    STOP_UNLESS_DONE(read_report(source, RATION_REPORT_TOP, &text));
    *view = json_loads(text, JSON_ALLOW_NUL, NULL);
    free(text);
    if (json_object_set_new(*view, "policies", json_of_policies(samples)) == 0 &&
        json_object_set_new(*view, "store", json_of_store(&samples[1])) == 0)
        return EXIT_DONE;
    json_decref(*view);
    return report_bad_input("what listens there is not ration serve; check --listen");
}

/* ---- Showing --------------------------------------------------------------------------------- */

static double number(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

static void print_store(const json_t *store)
{
    printf("store %s", json_is_true(json_object_get(store, "up")) ? "up" : "FAILING");
    if (json_is_number(json_object_get(store, "live_keys")))
        printf(", %.0f live keys", number(store, "live_keys"));
    if (number(store, "max_size") > 0)
        printf(", %.1f MiB of at most %.1f (%.1f%%)", number(store, "size") / (1 << 20),
               number(store, "max_size") / (1 << 20),
               100 * number(store, "size") / number(store, "max_size"));
    putchar('\n');
}

static double takes_per_second(const json_t *policy)
{
    return number(policy, "accepted_per_second") + number(policy, "refused_per_second") +
           number(policy, "shadow_refused_per_second") + number(policy, "failed_per_second");
}

/* Shows the busiest first, and removes them from the array. Returns how many. */
static size_t print_policies(json_t *policies, size_t room)
{
    printf("\n%-20s %11s %11s %11s %11s %11s\n", "POLICY", "ACCEPTED/S", "REFUSED/S", "SHADOW/S",
           "FAILED/S", "KEYS");
    size_t shown = 0;
    for (; shown < room && json_array_size(policies) > 0; shown++) {
        size_t busiest = 0;
        for (size_t i = 1; i < json_array_size(policies); i++)
            if (takes_per_second(json_array_get(policies, i)) >
                takes_per_second(json_array_get(policies, busiest)))
                busiest = i;
        const json_t *policy = json_array_get(policies, busiest);
        char keys[24] = "-";
        if (json_is_number(json_object_get(policy, "live_keys")))
            snprintf(keys, sizeof keys, "%.0f", number(policy, "live_keys"));
        printf("%-20s %11.1f %11.1f %11.1f %11.1f %11s\n",
               json_string_value(json_object_get(policy, "policy")),
               number(policy, "accepted_per_second"), number(policy, "refused_per_second"),
               number(policy, "shadow_refused_per_second"), number(policy, "failed_per_second"),
               keys);
        json_array_remove(policies, busiest);
    }
    return shown;
}

static char *shown(const json_t *row, const char *name, char text[1024])
{
    const json_t *value = json_object_get(row, name);
    return ration_escape(json_is_string(value) ? json_string_value(value) : "",
                         json_string_length(value), text, 1024);
}

/* One of the lists of /v1/top. Returns how many rows it shows. */
static size_t print_list(const json_t *rows, const char *count, const char *title, size_t room)
{
    printf("\n%s\n", title);
    size_t i = 0;
    for (; i < json_array_size(rows) && i < room; i++) {
        const json_t *row = json_array_get(rows, i);
        char name[1024];
        char key[1024];
        if (json_object_get(row, "network") != NULL)
            printf("%-20s %11.0f\n", shown(row, "network", name), number(row, count));
        else
            printf("%-20s %11.0f  %s%s\n", shown(row, "policy", name), number(row, count),
                   shown(row, "key", key),
                   json_is_true(json_object_get(row, "shadow")) ? "  (shadow)" : "");
    }
    return i;
}

static void print_view(json_t *view, bool live)
{
    size_t rows = 200;
    struct winsize window;
    if (live && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > LINES_BESIDE_ROWS)
        rows = (size_t)window.ws_row - LINES_BESIDE_ROWS;
    if (live)
        fputs(HOME_AND_CLEAR, stdout);
    print_store(json_object_get(view, "store"));
    rows -= print_policies(json_object_get(view, "policies"), rows / 4);
    rows -= print_list(json_object_get(view, "networks"), "takes",
                       "NETWORK                    TAKES  (the last five minutes)", rows / 3);
    rows -= print_list(json_object_get(view, "busiest"), "takes",
                       "POLICY                     TAKES  BUSIEST KEY", rows / 2);
    print_list(json_object_get(view, "top"), "refused",
               "POLICY                   REFUSED  MOST REFUSED KEY", rows);
    json_decref(view);
}

/* Waits a second, and shows what has changed since the latest sample. */
static int show_next(const struct source *source, struct sample samples[2], bool json, bool live)
{
    json_decref(samples[0].series);
    samples[0] = samples[1];
    samples[1].series = NULL;
    sleep(1);
    STOP_UNLESS_DONE(take_sample(source, &samples[1]));
    json_t *view;
    STOP_UNLESS_DONE(make_view(source, samples, &view));
    if (json)
        return report_json(view);
    print_view(view, live);
    return EXIT_DONE;
}

/* The module's store may be closed to this user, who then sees all but its figures. */
static bool find_module(struct session *session, struct source *source)
{
    if (ration_tally_open(session_option(session, OPTION_CONFIG), RATION_OPEN_EXISTING,
                          &source->tally, NULL) != RATION_OK)
        return false;
    ration_options options = {.config = session->config,
                              .flags = RATION_OPEN_OPERATOR | RATION_OPEN_EXISTING};
    if (ration_open(NULL, &options, &session->store, &session->error) != RATION_OK)
        report_note("%s", session->error.message);
    return true;
}

static int find_source(struct session *session, struct source *source)
{
    STOP_UNLESS_DONE(session_load_config(session));
    const char *listen = session_option(session, OPTION_LISTEN);
    if (session->config != NULL) {
        if (listen == NULL && find_module(session, source))
            return EXIT_DONE;
        const ration_server_settings *settings = &ration_config_describe(session->config)->server;
        source->token = settings->token;
        listen = listen != NULL ? listen : settings->listen;
    }
    return session_status(session, endpoint_parse(listen != NULL ? listen : USUAL_LISTEN,
                                                  &source->endpoint, &session->error));
}

static int top(struct session *session)
{
    struct source source = {.session = session};
    STOP_UNLESS_DONE(find_source(session, &source));
    bool json = session_option(session, OPTION_JSON) != NULL;
    bool live = !json && isatty(STDOUT_FILENO);
    struct sample samples[2] = {0};
    int status = take_sample(&source, &samples[1]);
    for (bool goes_on = true; goes_on && status == EXIT_DONE; goes_on = live && fflush(stdout) == 0)
        status = show_next(&source, samples, json, live);
    ration_tally_close(source.tally);
    json_decref(samples[0].series);
    json_decref(samples[1].series);
    return status;
}
#else
static int top(struct session *session)
{
    (void)session;
    return report_bad_input("this command was built without the server (RATION_SERVER=OFF)");
}
#endif

const struct command top_command = {
    .name = "top",
    .summary = "watch who is busy, and who is refused",
    .help =
        "Shows the store's fill, each policy's rates, and the busiest networks, busiest keys and\n"
        "most refused keys of the last five minutes. By --config it finds the nginx module that\n"
        "applies that file, or else the server and its token. On a terminal it goes on until\n"
        "Ctrl-C; elsewhere, or with --json, it measures for one second and ends.\n"
        "\n"
        "  ration top --config shop.ini\n",
    .options = OPTION_BIT(OPTION_CONFIG) | OPTION_BIT(OPTION_LISTEN) | JSON_OPTION,
    .run = top,
};
