/* What the rest of the library asks about HTTP: a request's policies and keys, the forms of a key,
 * and the header fields of a response. */
#ifndef RATION_HTTP_H
#define RATION_HTTP_H

#include "base/buffer.h"
#include "base/network.h"
#include "config/policy.h"

/* ---- From a request to its policies and keys: match.c ---------------------------------------- */

struct matched_key {
    const ration_policy *policy; /* or its tier */
    ration_tier_source tier_source;
    const char *key; /* as it is stored */
    size_t key_len;
    const char *former_key; /* under which formats 1 and 2 kept it; NULL if that is the same */
    size_t former_key_len;
};

/* It points into itself, so it cannot be copied. */
struct matched {
    ration_address client;
    struct matched_key keys[RATION_MAX_REQUESTS]; /* in the order of the file */
    size_t count;
    const ration_policy *exempt[RATION_MAX_REQUESTS]; /* those that match, but exempt the client */
    size_t exempt_count;
    struct buffer text; /* `len` bytes, which hold every key and former key; keys may share them */
};

/* If `only` is not NULL it alone applies. `out` needs no preparing, and matched_free() after a
 * success. Nothing is allocated unless the path or the keys are long. */
ration_status http_match(const ration_config *config, const ration_policy *only,
                         const ration_http_request *request, struct matched *out,
                         ration_error *error);

static inline void matched_free(struct matched *matched)
{
    buffer_free(&matched->text);
}

/* ---- Keys that an operator or a program gives: given_key.c ----------------------------------- */

/* If not, key_as_stored() would leave it as it is. */
HOT bool key_may_be_secret(const ration_policy *policy, const void *key, size_t len)
{
    return policy->has_secret_key ||
           (len > 4 + LONGEST_PLAIN_VALUE && memcmp(key, "app:", 4) == 0 && !policy->sets_key);
}

/* Writes the key as it is stored and shown, with a digest for each secret in it, and returns the
 * length. 0 if it is in that form already. `len` is 1 to RATION_MAX_KEY_LEN.
 * Without a policy, the key's own labels say what its parts are. */
size_t key_as_stored(const ration_policy *policy, const void *key, size_t len,
                     char out[RATION_MAX_KEY_LEN]);

/* The key of a request from that address which has nothing else to be counted by. It is an error
 * if the policy's key always has more. `policy` may be NULL. `out` ends in a NUL. */
ration_status key_of_client(const ration_policy *policy, const ration_address *client,
                            char out[RATION_TEXT_SIZE], size_t *len, ration_error *error);

/* The tier that the policy's tiers file gives a request with that key, or NULL. Pass the plain key
 * if it is known: lines with a * cannot be compared with a digest. `client` may be NULL. */
const ration_policy *tier_of_key(const ration_policy *policy, const void *key, size_t len,
                                 const ration_address *client);

/* ---- Header fields: fields.c and pause.c ----------------------------------------------------- */

/* One set of fields for any number of members, of which only the policy, the rules and `each`
 * (which may be NULL) are read.
 * `result` describes `members[binding]`. */
void http_fields(ration_headers style, const ration_member *const *members, size_t count,
                 size_t binding, const ration_result *result, ration_header_adder *add,
                 void *context);

/* How long someone else's response asks its client to pause: 0, or 1 ms to HTTP_MAX_PAUSE_US. */
#define HTTP_MAX_PAUSE_US RATION_DAY
int64_t http_pause_us(int status, const ration_header *headers, size_t count, int64_t now_unix_us);

#endif
