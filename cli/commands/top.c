/* ration top: the metrics and the top keys of a running server or nginx module, as a screen. */
#include "answer.h"
#include "commands.h"
#include "signals.h"

#ifdef RATION_SERVER
#include "server/net/fetch.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define USUAL_LISTEN "127.0.0.1:8429"
#define HOME_AND_CLEAR "\x1b[H\x1b[2J"
#define LINES_BESIDE_ROWS 10

static ration_tally *tally; /* of the nginx module. Without one, a server is asked */
static struct endpoint endpoint;
static const char *token;

/* The metrics, as they were a second ago and as they are now. */
static struct sample {
    int64_t taken_at_us;
    json_t *series; /* each one's value, by its name with its labels */
} before, now;

/* ---- Reading --------------------------------------------------------------------------------- */

static void find_source(void)
{
    session_load();
    const char *listen = option_value(OPTION_LISTEN);
    if (session.config != NULL && listen == NULL &&
        ration_tally_open(option_value(OPTION_CONFIG), RATION_OPEN_EXISTING, &tally, NULL) ==
            RATION_OK) {
        /* The module's store may be closed to this user, who then sees all but its figures. */
        ration_options how = {.config = session.config,
                              .flags = RATION_OPEN_OPERATOR | RATION_OPEN_EXISTING};
        if (ration_open(NULL, &how, &session.store, &last_error) != RATION_OK)
            note("%s", last_error.message);
        return;
    }
    if (session.config != NULL) {
        const ration_server_settings *settings = &ration_config_describe(session.config)->server;
        token = settings->token;
        listen = listen != NULL ? listen : settings->listen;
    }
    must(endpoint_parse(listen != NULL ? listen : USUAL_LISTEN, &endpoint, &last_error));
}

/* Returns text for the caller to free. */
static char *read_report(ration_report report, const char *path)
{
    if (tally != NULL)
        return allocated(ration_tally_report(tally, session.config, report));
    char *text;
    must(fetch(&endpoint, path, token, &text, &last_error));
    return text;
}

static void take_sample(void)
{
    /* A failure shows in the report. */
    if (session.store != NULL)
        ration_tally_check(tally, session.store, session.config, NULL);
    char *text = read_report(RATION_REPORT_METRICS, "/metrics");
    json_decref(before.series);
    before = now;
    now = (struct sample){signals_now_us(), json_object()};
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) != NULL;) {
        const char *name = strsep(&line, " ");
        if (line != NULL && *name != '#')
            json_object_set_new(now.series, name, json_integer(strtoll(line, NULL, 10)));
    }
    free(text);
}

/* NULL if the server has no such figure. */
static json_t *figure(const char *name)
{
    return json_object_get(now.series, name);
}

/* A counter that has fallen belongs to a server that has restarted. */
static double per_second(const char *policy, const char *outcome)
{
    char name[160];
    snprintf(name, sizeof name, "ration_takes_total{policy=\"%s\",outcome=\"%s\"}", policy,
             outcome);
    json_int_t earlier = field_integer(before.series, name);
    json_int_t later = field_integer(now.series, name);
    return (double)(later >= earlier ? later - earlier : later) * RATION_SECOND /
           (double)(now.taken_at_us - before.taken_at_us);
}

static json_t *json_of_policy(const char *policy)
{
    char keys[160];
    snprintf(keys, sizeof keys, "ration_policy_keys{policy=\"%s\"}", policy);
    return json_pack("{s:s, s:f, s:f, s:f, s:f, s:O?}", "policy", policy, "accepted_per_second",
                     per_second(policy, "accepted"), "refused_per_second",
                     per_second(policy, "refused"), "shadow_refused_per_second",
                     per_second(policy, "shadow_refused"), "failed_per_second",
                     per_second(policy, "failed"), "live_keys", figure(keys));
}

/* The answer of /v1/top, with "policies" and "store" added. */
static json_t *make_view(void)
{
    char *text = read_report(RATION_REPORT_TOP, "/v1/top");
    json_t *view = json_loads(text, JSON_ALLOW_NUL, NULL);
    free(text);
    if (!json_is_object(view))
        reject("what listens there is not ration serve; check --listen");

    /* Every policy has exactly one series of degraded takes, in the order of the file. */
    json_t *policies = json_array();
    for (void *at = json_object_iter(now.series); at != NULL;
         at = json_object_iter_next(now.series, at)) {
        char policy[65];
        if (sscanf(json_object_iter_key(at), "ration_degraded_total{policy=\"%64[a-z0-9._-]",
                   policy) == 1)
            policies = json_with_item(policies, json_of_policy(policy));
    }
    json_t *store =
        json_pack("{s:b, s:O?, s:O?, s:O?, s:O?, s:O?, s:O?}", "up",
                  field_integer(now.series, "ration_store_up") == 1, "capacity",
                  figure("ration_store_capacity_keys"), "live_keys", figure("ration_store_keys"),
                  "log_space", figure("ration_store_log_capacity_bytes"), "log_space_used",
                  figure("ration_store_log_bytes"), "size", figure("ration_store_size_bytes"),
                  "max_size", figure("ration_store_max_size_bytes"));
    return json_with(json_with(view, "policies", policies), "store", store);
}

/* ---- Showing --------------------------------------------------------------------------------- */

static double number(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

static void say_store(const json_t *store)
{
    say("store %s", field_is_true(store, "up") ? "up" : "FAILING");
    if (json_is_number(json_object_get(store, "live_keys")))
        say(", %.0f live keys", number(store, "live_keys"));
    if (number(store, "max_size") > 0)
        say(", %.1f MiB of at most %.1f (%.1f%%)", number(store, "size") / (1 << 20),
            number(store, "max_size") / (1 << 20),
            100 * number(store, "size") / number(store, "max_size"));
    say("\n");
}

static double takes_per_second(const json_t *policy)
{
    return number(policy, "accepted_per_second") + number(policy, "refused_per_second") +
           number(policy, "shadow_refused_per_second") + number(policy, "failed_per_second");
}

/* Shows the busiest first, and removes them from the array. Returns how many. */
static size_t say_policies(json_t *policies, size_t room)
{
    say("\nPOLICY                ACCEPTED/S   REFUSED/S    SHADOW/S    FAILED/S        KEYS\n");
    size_t shown = 0;
    for (; shown < room && json_array_size(policies) > 0; shown++) {
        size_t busiest = 0;
        for (size_t i = 1; i < json_array_size(policies); i++)
            if (takes_per_second(json_array_get(policies, i)) >
                takes_per_second(json_array_get(policies, busiest)))
                busiest = i;
        const json_t *policy = json_array_get(policies, busiest);
        say("%-20s %11.1f %11.1f %11.1f %11.1f ", field_text(policy, "policy"),
            number(policy, "accepted_per_second"), number(policy, "refused_per_second"),
            number(policy, "shadow_refused_per_second"), number(policy, "failed_per_second"));
        if (json_is_number(json_object_get(policy, "live_keys")))
            say("%11.0f\n", number(policy, "live_keys"));
        else
            say("%11s\n", "-");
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
static size_t say_list(const json_t *rows, const char *count, const char *title, size_t room)
{
    say("\n%s\n", title);
    size_t i = 0;
    for (; i < json_array_size(rows) && i < room; i++) {
        const json_t *row = json_array_get(rows, i);
        char name[1024];
        char key[1024];
        if (json_object_get(row, "network") != NULL)
            say("%-20s %11.0f\n", shown(row, "network", name), number(row, count));
        else
            say("%-20s %11.0f  %s%s\n", shown(row, "policy", name), number(row, count),
                shown(row, "key", key), field_is_true(row, "shadow") ? "  (shadow)" : "");
    }
    return i;
}

static void say_view(json_t *view, bool is_live)
{
    size_t rows = 200;
    struct winsize window;
    if (is_live && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 &&
        window.ws_row > LINES_BESIDE_ROWS)
        rows = (size_t)window.ws_row - LINES_BESIDE_ROWS;
    if (is_live)
        say(HOME_AND_CLEAR);
    say_store(json_object_get(view, "store"));
    rows -= say_policies(json_object_get(view, "policies"), rows / 4);
    rows -= say_list(json_object_get(view, "networks"), "takes",
                     "NETWORK                    TAKES  (the last five minutes)", rows / 3);
    rows -= say_list(json_object_get(view, "busiest"), "takes",
                     "POLICY                     TAKES  BUSIEST KEY", rows / 2);
    say_list(json_object_get(view, "top"), "refused",
             "POLICY                   REFUSED  MOST REFUSED KEY", rows);
}

int command_top(void)
{
    bool is_live = !has_option(OPTION_JSON) && isatty(STDOUT_FILENO);
    find_source();
    take_sample();
    do {
        sleep(1);
        take_sample();
        json_t *view = make_view();
        if (!has_option(OPTION_JSON))
            say_view(view, is_live);
        answer(view);
    } while (is_live && fflush(stdout) == 0);
    return EXIT_DONE;
}
#else
int command_top(void)
{
    reject("this command was built without the server (RATION_SERVER=OFF)");
}
#endif
