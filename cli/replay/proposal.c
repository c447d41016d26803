#include "replay/proposal.h"

#include "replay/drafts.h"
#include "replay/site.h"

#include <errno.h>
#include <stdlib.h>

struct proposal {
    struct traffic *traffic;
    const struct session *session;
    FILE *visits; /* in order, since a pipe can be read only once */
    struct routes routes;
    struct drafts drafts;
    ration_config *config; /* the drafts, as they stand */
    struct site site;
    struct table refusals;
};

static int report_visits_lost(void)
{
    report_note("cannot use a temporary file in %s: %s", P_tmpdir, strerror(errno));
    return EXIT_STORE_FAILED;
}

static int note_visit(void *context, const struct visit *visit, struct text client, bool *accepted)
{
    (void)client;
    *accepted = true;
    struct proposal *proposal = context;
    ration_header headers[ENTRY_MAX_HEADERS + 1];
    ration_http_request request = visit_request(visit, headers);
    STOP_UNLESS_DONE(
        routes_add(&proposal->routes, request.method, request.target, visit->details->status));
    return visit_write(visit, proposal->visits) ? EXIT_DONE : report_visits_lost();
}

static int visit_again(struct proposal *proposal,
                       int (*visit)(struct proposal *, const struct visit *))
{
    if (fseek(proposal->visits, 0, SEEK_SET) != 0)
        return report_visits_lost();
    for (uint64_t i = 0; i < proposal->traffic->clients.requests; i++) {
        struct visit each;
        if (!visit_read(&each, proposal->visits))
            return report_visits_lost();
        proposal->traffic->now_us = each.time_us;
        int status = visit(proposal, &each);
        free(each.details);
        STOP_UNLESS_DONE(status);
    }
    return EXIT_DONE;
}

static int parse_drafts(struct proposal *proposal)
{
    char *text = NULL;
    size_t len;
    FILE *out = open_memstream(&text, &len);
    if (out == NULL)
        return report_no_memory();
    drafts_write(&proposal->drafts, proposal->traffic, proposal->session, out);
    ration_config_free(proposal->config);
    proposal->config = NULL;
    ration_error error;
    int status = fclose(out) != 0
                     ? report_no_memory()
                     : report_status(ration_config_parse(text, len, "the suggested file",
                                                         &proposal->config, &error),
                                     &error);
    free(text);
    return status;
}

static int measure_visit(struct proposal *proposal, const struct visit *visit)
{
    ration_header headers[ENTRY_MAX_HEADERS + 1];
    ration_http_request request = visit_request(visit, headers);
    ration_group *group;
    int status =
        gateway_match(&proposal->traffic->gateway, NULL, proposal->config, NULL, &request, &group);
    for (size_t i = 0; status == EXIT_DONE && group != NULL && i < group->count; i++) {
        const ration_member *member = group->members[i];
        struct draft *draft = &proposal->drafts.all[ration_policy_describe(member->policy)->index];
        if (draft->least_per_minute > 0)
            status = peaks_add(&draft->peaks, (struct text){member->key, member->key_len},
                               visit->time_us);
    }
    ration_group_free(group);
    return status;
}

static int replay_visit(struct proposal *proposal, const struct visit *visit)
{
    return site_take(&proposal->site, visit, &(bool){false});
}

static int rank_refusals(void *context, struct text key, const void *refusals)
{
    struct draft *draft = &((struct drafts *)context)->all[site_key_policy(&key)];
    draft->refused_keys++;
    ranking_offer(&draft->most_refused, key, *(const uint64_t *)refusals, 0, 0);
    return EXIT_DONE;
}

static int choose_policies(struct proposal *proposal)
{
    struct traffic *traffic = proposal->traffic;
    if ((proposal->visits = tmpfile()) == NULL)
        return report_visits_lost();
    traffic->gateway.keeps_requests = true;
    STOP_UNLESS_DONE(traffic_read(traffic, proposal->session, proposal->session->options.operands,
                                  note_visit, proposal));
    if (proposal->routes.with_path == 0)
        return report_bad_input("the log has no paths, so no policy could match; say with --format "
                                "where $request stands, or leave out --policy-file");
    STOP_UNLESS_DONE(routes_sum_up(&proposal->routes));
    drafts_choose(&proposal->drafts, traffic, &proposal->routes);
    return parse_drafts(proposal);
}

static int choose_limits(struct proposal *proposal)
{
    struct drafts *drafts = &proposal->drafts;
    STOP_UNLESS_DONE(visit_again(proposal, measure_visit));
    for (size_t i = 0; i < drafts->count; i++)
        STOP_UNLESS_DONE(peaks_sum_up(&drafts->all[i].peaks));
    drafts_set_limits(drafts, proposal->traffic);
    return parse_drafts(proposal);
}

static int try_policies(struct proposal *proposal)
{
    struct site *site = &proposal->site;
    proposal->refusals.value_size = sizeof(uint64_t);
    *site = (struct site){
        .traffic = proposal->traffic, .config = proposal->config, .refusals = &proposal->refusals};
    STOP_UNLESS_DONE(site_open(site));
    STOP_UNLESS_DONE(visit_again(proposal, replay_visit));
    for (size_t i = 0; i < site->count; i++)
        proposal->drafts.all[i].tally = site->policies[i].tally;
    return table_visit(&proposal->refusals, rank_refusals, &proposal->drafts);
}

static int propose(struct proposal *proposal)
{
    STOP_UNLESS_DONE(choose_policies(proposal));
    STOP_UNLESS_DONE(choose_limits(proposal));
    STOP_UNLESS_DONE(try_policies(proposal));
    drafts_write(&proposal->drafts, proposal->traffic, proposal->session, stdout);
    return EXIT_DONE;
}

int proposal_print(struct traffic *traffic, const struct session *session)
{
    struct proposal proposal = {.traffic = traffic, .session = session, .routes = routes_create()};
    int status = propose(&proposal);
    site_close(&proposal.site);
    table_free(&proposal.refusals);
    ration_config_free(proposal.config);
    drafts_free(&proposal.drafts);
    table_free(&proposal.routes.table);
    if (proposal.visits != NULL)
        fclose(proposal.visits);
    return status;
}
