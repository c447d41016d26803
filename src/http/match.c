/* From an HTTP request to the takes that it has to pass. visit.c reads the request, path.c its
 * path, pattern_index.c finds its policies, and keys.c makes its key under each. */
#include "config/key_recipe.h"
#include "http/keys.h"
#include "http/path.h"
#include "rule/rule.h"

static ration_status find_policies(const ration_config *config, const struct visit *visit,
                                   struct buffer *scratch, struct policy_set *found,
                                   ration_error *error)
{
    char *room = buffer_room(scratch, PATH_ROOM(span_len(visit->path)));
    if (room == NULL)
        return fail_no_memory(error);
    struct route route = {.method = visit->method,
                          .host = visit->host_is_sure ? visit->host : span_of("")};
    unsigned reading = 0;
    do {
        route.path = path_read(visit->path, reading, room);
        pattern_index_find(&config->patterns, &route, found);
    } while (!found->overflowed && path_next_reading(visit->path_questions, &reading));
    if (found->overflowed)
        return fail(error, RATION_INVALID,
                    "the request%s matches more than %d policies, the most that pass together; "
                    "narrow their patterns, or merge some",
                    span_is_empty(route.host) ? ", whose host is not known," : "",
                    RATION_MAX_REQUESTS);
    return RATION_OK;
}

static ration_status choose_policies(const ration_config *config, const ration_policy *only,
                                     struct visit *visit, struct buffer *scratch,
                                     struct policy_set *chosen, ration_error *error)
{
    chosen->count = 0;
    chosen->overflowed = false;
    if (only == NULL) {
        TRY(visit_read_route(visit, config, true, error));
        return find_policies(config, visit, scratch, chosen, error);
    }
    chosen->policies[chosen->count++] = only;
    if (!only->key->needs_route)
        return RATION_OK;
    return visit_read_route(visit, config, only->key->needs_path, error);
}

/* Lists the keys, and leaves in `policies` only those that exempt the client. */
static ration_status list_keys(struct policy_set *policies, const struct visit *visit,
                               struct key_list *list, ration_error *error)
{
    size_t count = policies->count;
    policies->count = 0;
    for (size_t i = 0; i < count; i++) {
        const ration_policy *policy = policies->policies[i];
        size_t room = RATION_MAX_REQUESTS - list->count - (count - i - 1);
        if (ration_policy_exempts(policy, &visit->client))
            policies->policies[policies->count++] = policy;
        else
            TRY(key_list_add(list, policy, visit, room, error));
    }
    return RATION_OK;
}

static const ration_policy *make_denial(const ration_policy *policy, ration_policy *tier)
{
    *tier = *policy;
    tier->tier_name = "deny";
    tier->denies = true;
    tier->rule_count = 0;
    return tier;
}

/* The match, then its requests, any tiers made for it, the exempting policies, and the keys. */
static ration_match *pack(const struct key_list *list, const struct policy_set *exempting,
                          ration_address client)
{
    size_t denied_count = 0;
    for (size_t i = 0; i < list->count; i++)
        denied_count += list->keys[i].denied;
    ration_match *match = malloc(sizeof *match + list->count * sizeof(ration_request) +
                                 denied_count * sizeof(ration_policy) +
                                 exempting->count * sizeof(ration_policy *) + list->text.len);
    if (match == NULL)
        return NULL;
    ration_request *requests = (ration_request *)(match + 1);
    ration_policy *denials = (ration_policy *)(requests + list->count);
    const ration_policy **exempt = (const ration_policy **)(denials + denied_count);
    char *text = memcpy(exempt + exempting->count, list->text.bytes, list->text.len);

    for (size_t i = 0; i < list->count; i++) {
        const struct listed_key *key = &list->keys[i];
        const ration_policy *policy =
            key->denied ? make_denial(key->policy, denials++) : key->policy;
        requests[i] = ration_policy_request(policy, text + key->offset, key->len);
        if (policy->shadow)
            requests[i].on_failure = RATION_ON_FAILURE_ACCEPT;
    }
    for (size_t i = 0; i < exempting->count; i++)
        exempt[i] = exempting->policies[i];
    *match = (ration_match){client, requests, list->count, exempt, exempting->count};
    return match;
}

static ration_status check_request(const ration_http_request *request, ration_error *error)
{
    if (request->headers == NULL && request->header_count > 0)
        return fail(error, RATION_INVALID, "the request's headers are NULL");
    uint64_t reserved = request->flags & ~RATION_FORWARDED;
    for (size_t i = 0; i < sizeof request->reserved / sizeof *request->reserved; i++)
        reserved |= request->reserved[i];
    return reserved_check("ration_http_request", reserved, error);
}

ration_status ration_config_match(const ration_config *config, const ration_policy *policy,
                                  const ration_http_request *request, ration_match **match,
                                  ration_error *error)
{
    if (match != NULL)
        *match = NULL;
    if (config == NULL || request == NULL || match == NULL)
        return fail(error, RATION_INVALID,
                    "the policy file, the request or the place for the match is NULL");
    TRY(check_request(request, error));
    struct visit visit;
    struct policy_set policies;
    struct key_list list;
    visit_begin(&visit, config, request);
    key_list_init(&list);
    ration_status status = choose_policies(config, policy, &visit, &list.scratch, &policies, error);
    if (status == RATION_OK)
        status = list_keys(&policies, &visit, &list, error);
    if (status == RATION_OK && (*match = pack(&list, &policies, visit.client)) == NULL)
        status = fail_no_memory(error);
    key_list_free(&list);
    return status;
}

void ration_match_free(ration_match *match)
{
    free(match);
}
