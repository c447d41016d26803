/* /auth/POLICY, for gateways. They pass a refusal on to the public, so no answer here may name the
 * store, the file or another policy. */
#include "fields.h"
#include "job.h"
#include "log.h"
#include "reply.h"
#include "routes.h"

#include <string.h>
#include <strings.h>

/* No address's key starts like this, so no header value can reach one. */
#define HEADER_KEY_PREFIX "header:"
#define HEADER_KEY_PREFIX_LEN (sizeof HEADER_KEY_PREFIX - 1)

/* What the header says about the client. */
struct clues {
    const char *key_header; /* its name, or NULL */
    size_t key_count;
    const char *key;
    size_t key_len;
    size_t forwarded_len;
    char forwarded[MAX_HEADER_SIZE]; /* every X-Forwarded-For line, as one list */
};

static void add_forwarded(struct clues *clues, const char *value, size_t len)
{
    if (len >= sizeof clues->forwarded - clues->forwarded_len)
        return; /* Not within the limit on headers, which is the size of the list. */
    if (clues->forwarded_len > 0)
        clues->forwarded[clues->forwarded_len++] = ',';
    memcpy(clues->forwarded + clues->forwarded_len, value, len);
    clues->forwarded_len += len;
}

static enum MHD_Result gather(void *context, enum MHD_ValueKind kind, const char *name,
                              const char *value)
{
    (void)kind;
    struct clues *clues = context;
    size_t len = trimmed_len(value);
    if (strcasecmp(name, "X-Forwarded-For") == 0)
        add_forwarded(clues, value, len);
    if (clues->key_header != NULL && strcasecmp(name, clues->key_header) == 0) {
        clues->key_count++;
        clues->key = value;
        clues->key_len = len;
    }
    return MHD_YES;
}

/* A repeated header is no key: the site might believe another of its values than we counted. */
static bool has_header_key(const struct clues *clues)
{
    return clues->key_count == 1 && clues->key_len > 0 &&
           clues->key_len <= RATION_MAX_KEY_LEN - HEADER_KEY_PREFIX_LEN;
}

/* Writes the client's key and returns its length, or 0 if the client is exempt. */
static size_t identify(struct exchange *exchange, const ration_policy *policy)
{
    struct clues clues;
    clues.key_header = ration_policy_key_header(policy);
    clues.key_count = 0;
    clues.forwarded_len = 0;
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, gather, &clues);

    ration_address client = ration_address_client(exchange->edition->config, &exchange->peer,
                                                  clues.forwarded_len > 0 ? clues.forwarded : NULL,
                                                  clues.forwarded_len);
    if (ration_policy_exempts(policy, &client))
        return 0;
    if (!has_header_key(&clues))
        return ration_address_key(&client, ration_policy_ipv6_prefix(policy), exchange->key);
    memcpy(exchange->key, HEADER_KEY_PREFIX, HEADER_KEY_PREFIX_LEN);
    memcpy(exchange->key + HEADER_KEY_PREFIX_LEN, clues.key, clues.key_len);
    return HEADER_KEY_PREFIX_LEN + clues.key_len;
}

static enum MHD_Result respond(struct exchange *exchange, unsigned refusal)
{
    const struct job *job = &exchange->job;
    if (job->result.accepted || ration_policy_is_shadow(job->served->policy))
        return reply_send(exchange, MHD_HTTP_NO_CONTENT, fields_add(reply_empty(), exchange));
    if (job->status != RATION_OK)
        return reply_send(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                          reply_error(ration_status_name(job->status),
                                      "the rate limiter cannot answer; its log says why"));
    /* nginx would not read a body, and would drop the connection instead. */
    struct MHD_Response *response =
        refusal == MHD_HTTP_FORBIDDEN ? reply_empty() : reply_text("Too many requests\n");
    return reply_send(exchange, refusal, fields_add(response, exchange));
}

static enum MHD_Result respond_with_429(struct exchange *exchange)
{
    return respond(exchange, MHD_HTTP_TOO_MANY_REQUESTS);
}

static enum MHD_Result respond_with_403(struct exchange *exchange)
{
    return respond(exchange, MHD_HTTP_FORBIDDEN);
}

enum MHD_Result auth_serve(struct exchange *exchange, const char *policy_name)
{
    ration_error error;
    const struct served_policy *served = edition_policy(exchange->edition, policy_name, &error);
    if (served == NULL) {
        log_sparingly("/auth: %s", error.message); /* A gateway may report only a 500. */
        return reply_send(exchange, MHD_HTTP_NOT_FOUND,
                          reply_error("not_found", "%s", error.message));
    }
    const char *deny =
        MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, "deny");
    bool forbid = deny != NULL && strcmp(deny, "403") == 0;
    if (deny != NULL && !forbid && strcmp(deny, "429") != 0)
        return reply_send(exchange, MHD_HTTP_BAD_REQUEST,
                          reply_error("invalid", "deny must be 403 or 429"));

    size_t key_len = identify(exchange, served->policy);
    if (key_len == 0) {
        tally_add(job_tally(exchange, served), COUNT_EXEMPT, 1);
        return reply_send(exchange, MHD_HTTP_NO_CONTENT, reply_empty());
    }
    job_prepare(exchange, OP_TAKE, served, key_len);
    return job_run(exchange, forbid ? respond_with_403 : respond_with_429);
}
