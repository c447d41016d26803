#include "command.h"
#include "replay/log_file.h"
#include "replay/log_line.h"
#include "replay/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define LINES_PER_PROGRESS 200000
#define SHOWN_LINE_SIZE 100
/* A server logs a request when it ends, with the time that it began. That explains no more. */
#define USUAL_LATENESS_S 600

struct replay {
    struct session *session;
    int64_t ipv6_prefix;
    int64_t now_s; /* the latest time seen */
    struct summary summary;
    uint64_t lines;
    bool progress_wanted;
    bool progress_shown;
    bool lateness_reported;

    const char *name; /* of the log in hand */
    struct log_file file;
    struct log_line line;
};

static int64_t log_time_us(void *context)
{
    return ((const struct replay *)context)->now_s * RATION_SECOND;
}

static void show_progress(struct replay *replay)
{
    if (++replay->lines % LINES_PER_PROGRESS != 0 || !replay->progress_wanted)
        return;
    fprintf(stderr, "\r%" PRIu64 " lines read, at %s\033[K", replay->lines,
            ESCAPED(replay->line.stamp));
    replay->progress_shown = true;
}

static void hide_progress(struct replay *replay)
{
    if (replay->progress_shown)
        fputs("\r\033[K", stderr);
    replay->progress_shown = false;
}

static void advance_clock(struct replay *replay)
{
    int64_t late_s = replay->now_s - replay->line.time_s;
    if (late_s <= 0) {
        replay->now_s = replay->line.time_s;
        return;
    }
    replay->summary.out_of_order++;
    if (late_s <= USUAL_LATENESS_S || replay->lateness_reported)
        return;
    hide_progress(replay);
    report_note("%s:%" PRIu64 ": this line is %" PRId64 " minutes older than one before it, and "
                "counts at the latest time seen; give logs oldest first",
                ESCAPED(replay->name), replay->file.line_number, late_s / 60);
    replay->lateness_reported = true;
}

static int decide(struct session *session, const struct client *client, bool *accepted)
{
    session_aim(session, client->key, client->key_len);
    session->request.wait_us = 0;
    ration_result result;
    STOP_UNLESS_DONE(session_status(
        session, ration_request_take(session->store, &session->request, &result, &session->error)));
    *accepted = result.accepted && !result.shadow_refused;
    /* A policy's on_failure must not turn a lack of memory into figures. */
    return session_status(session, result.cause);
}

static int count_request(struct replay *replay)
{
    const struct log_line *line = &replay->line;
    const ration_policy *policy = replay->session->policy;
    struct summary *summary = &replay->summary;
    ration_address address;
    char key[RATION_TEXT_SIZE];
    bool numeric =
        ration_address_parse(line->client, line->client_len, &address, NULL) == RATION_OK;
    struct client *client =
        numeric ? clients_find(&summary->clients, key,
                               ration_address_key(&address, (int)replay->ipv6_prefix, key))
                : clients_find(&summary->clients, line->client, line->client_len);
    if (client == NULL)
        return report_no_memory();

    advance_clock(replay);
    bool accepted = true;
    if (numeric && policy != NULL && ration_policy_exempts(policy, &address))
        summary->exempt++;
    else
        STOP_UNLESS_DONE(decide(replay->session, client, &accepted));
    struct tally one = {.accepted = accepted, .refused = !accepted};
    tally_add(&summary->total, one);
    tally_add(&client->tally, one);
    timeline_add(&summary->timeline, replay->now_s, one);
    return EXIT_DONE;
}

/* The lines of one log that could not be read. */
struct skipped {
    uint64_t count;
    uint64_t first_number;
    enum log_verdict first_verdict;
    char first_text[SHOWN_LINE_SIZE];
};

static int read_lines(struct replay *replay, struct skipped *skipped)
{
    const char *text;
    size_t len;
    while ((text = log_file_next(&replay->file, &len)) != NULL) {
        show_progress(replay);
        enum log_verdict verdict = log_line_read(text, len, &replay->line);
        if (verdict == LOG_READ) {
            STOP_UNLESS_DONE(count_request(replay));
        } else if (verdict != LOG_BLANK && skipped->count++ == 0) {
            skipped->first_number = replay->file.line_number;
            skipped->first_verdict = verdict;
            ration_escape(text, len, skipped->first_text, sizeof skipped->first_text);
        }
    }
    return EXIT_DONE;
}

static int report_skipped(const char *name, const struct skipped *skipped, bool none_read)
{
    const char *cause = log_verdict_cause(skipped->first_verdict);
    if (none_read)
        return report_bad_input(
            "%s: no line is in Common or Combined Log Format (a log must be uncompressed, and not "
            "UTF-16); line %" PRIu64 ": %s: %s",
            ESCAPED(name), skipped->first_number, cause, skipped->first_text);
    report_note("%s: skipped %" PRIu64 " unreadable line%s line %" PRIu64 ": %s: %s", ESCAPED(name),
                skipped->count, skipped->count == 1 ? "," : "s, from", skipped->first_number, cause,
                skipped->first_text);
    return EXIT_DONE;
}

static int read_log(struct replay *replay, const char *path)
{
    bool standard_input = strcmp(path, "-") == 0;
    replay->name = standard_input ? "standard input" : path;
    int fd = standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    replay->file = (struct log_file){.fd = fd, .failure = fd < 0 ? errno : 0};
    uint64_t before = tally_requests(replay->summary.total);
    struct skipped skipped = {0};
    int status = fd >= 0 ? read_lines(replay, &skipped) : EXIT_DONE;
    if (fd >= 0 && !standard_input)
        close(fd);
    hide_progress(replay);
    STOP_UNLESS_DONE(status);

    if (replay->file.failure != 0) {
        STOP_UNLESS_DONE(options_refuse_url(path));
        return report_bad_input("%s: cannot read the log: %s", ESCAPED(replay->name),
                                strerror(replay->file.failure));
    }
    replay->summary.skipped += skipped.count;
    bool none_read = tally_requests(replay->summary.total) == before;
    return skipped.count > 0 ? report_skipped(replay->name, &skipped, none_read) : EXIT_DONE;
}

static int read_logs(struct replay *replay, char *const *paths)
{
    if (*paths == NULL && isatty(STDIN_FILENO))
        return report_bad_input("replay needs a log: name one, or pipe one in");
    if (*paths == NULL)
        STOP_UNLESS_DONE(read_log(replay, "-"));
    for (; *paths != NULL; paths++)
        STOP_UNLESS_DONE(read_log(replay, *paths));
    if (tally_requests(replay->summary.total) == 0)
        return report_bad_input("%s: the log is empty", ESCAPED(replay->name));
    return EXIT_DONE;
}

static void note_what_is_left_out(const ration_policy *policy)
{
    const char *header = ration_policy_key_header(policy);
    if (header != NULL)
        report_note("a log has no %s header, so its first field is the key", header);
    if (ration_policy_request(policy, NULL, 0).wait_us != 0)
        report_note(
            "the policy's wait is left out, so a request that would wait counts as refused");
}

static int prepare(struct replay *replay, size_t *rule_words)
{
    struct session *session = replay->session;
    const struct options *options = &session->options;
    STOP_UNLESS_DONE(session_load_policy(session));
    STOP_UNLESS_DONE(
        rules_read_leading(options->operands, options->operand_count, &session->rules, rule_words));
    STOP_UNLESS_DONE(session_check_rules(session, true));
    replay->ipv6_prefix = session->policy ? ration_policy_ipv6_prefix(session->policy) : 128;
    STOP_UNLESS_DONE(options_number(options, OPTION_IPV6_PREFIX, 128, &replay->ipv6_prefix));
    if (session->policy != NULL)
        note_what_is_left_out(session->policy);
    ration_options clock = {.now_us = log_time_us, .context = replay};
    /* With a fallback of its own, on_failure = local cannot reach the user's default store. */
    return session_status(
        session, ration_open("memory:?fallback=memory:", &clock, &session->store, &session->error));
}

static int replay_logs(struct session *session)
{
    struct replay replay = {.session = session, .progress_wanted = isatty(STDERR_FILENO)};
    size_t rule_words;
    int status = prepare(&replay, &rule_words);
    if (status == EXIT_DONE)
        status = read_logs(&replay, session->options.operands + rule_words);
    if (status == EXIT_DONE && session_option(session, OPTION_JSON) != NULL)
        status = report_json(json_of_summary(&replay.summary));
    else if (status == EXIT_DONE)
        summary_print(&replay.summary);
    clients_free(&replay.summary.clients);
    session_end(session);
    return status;
}

const struct command replay_command = {
    .name = "replay",
    .operands = "RULE... [LOG...]",
    .summary = "show what a limit would have done to real traffic",
    .help = "Reads Common or Combined Log Format, oldest first, from files or standard input. The\n"
            "first field is the key, and the log's time is the clock. No store is touched.\n"
            "\n"
            "  ration replay 10/min /var/log/nginx/access.log\n"
            "  zcat access.log.2.gz | ration replay '5/s bucket burst=20' 1000/h --json\n"
            "  ration replay --config shop.ini --policy api access.log.1 access.log\n",
    .options = OPTION_BIT(OPTION_CONFIG) | OPTION_BIT(OPTION_POLICY) | JSON_OPTION |
               OPTION_BIT(OPTION_IPV6_PREFIX),
    .run = replay_logs,
};
