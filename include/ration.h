/* ration: may this key do this now, and if not, when?
 *
 *     ration_store *store;
 *     ration_rule rule = {.limit = 100, .period_us = RATION_MINUTE};
 *     ration_result result;
 *     ration_error error;
 *     if (ration_open(NULL, NULL, &store, &error) != RATION_OK ||
 *         ration_take(store, "alice", 5, &rule, 1, &result, &error) != RATION_OK)
 *         fprintf(stderr, "%s\n", error.message);
 *     else
 *         puts(result.accepted ? "go ahead" : "slow down");
 *     ration_close(store);
 *
 * What holds everywhere:
 *
 * - A refusal is a result, with the status RATION_OK, and changes nothing. Any other status means
 *   that there is no answer. The result is then zeroed, so it never reads as accepted.
 * - A key has one count, whatever numbers its rule has. So a take under 10/s and then one under
 *   100/h is not two limits: put both in one request, or use two keys.
 * - Give keys a prefix, as in "login:alice". All of a user's programs share the default store, and
 *   a client that picks its own name must not be able to pick one of your other keys.
 * - `error` is always the last argument, and may be NULL. It means something only if the status is
 *   not RATION_OK, or the result is degraded.
 * - A store can be used from many threads at once, and on both sides of fork(). No function is
 *   async-signal-safe. The library starts no thread, handles no signal and prints nothing.
 * - No pointer is kept after a call returns, unless its description says so.
 * - Zero the structs that you fill in, as any initializer does. Later releases give their
 *   `reserved` fields a meaning, and zero always asks for the behaviour described here.
 * - Durations are microseconds. Keys are any 1 to RATION_MAX_KEY_LEN bytes, NUL included.
 */
#ifndef RATION_H
#define RATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
/* So that an enum can hold the values that later releases add. */
#define RATION_GROWS : unsigned
#else
#define RATION_GROWS
#endif

#define RATION_API __attribute__((visibility("default")))
#define RATION_CHECKED RATION_API __attribute__((warn_unused_result))

/* The release of this header. ration_version() gives that of the library in use. */
#define RATION_VERSION "0.1.0"
RATION_API const char *ration_version(void);

#define RATION_MILLISECOND INT64_C(1000)
#define RATION_SECOND (1000 * RATION_MILLISECOND)
#define RATION_MINUTE (60 * RATION_SECOND)
#define RATION_HOUR (60 * RATION_MINUTE)
#define RATION_DAY (24 * RATION_HOUR)

#define RATION_MAX_KEY_LEN 4096
#define RATION_MAX_COUNT INT64_C(2147483647)                      /* of a limit, burst or cost */
#define RATION_MAX_DURATION (INT64_C(2147483647) * RATION_SECOND) /* of a period or wait */
#define RATION_MAX_LIMITS 8                                       /* in one request or policy */

/* Whole seconds or milliseconds, rounded up: a caller who waits that long has waited enough. */
RATION_API int64_t ration_seconds(int64_t duration_us);
RATION_API int64_t ration_milliseconds(int64_t duration_us);

/* ---- Errors ---------------------------------------------------------------------------------- */

/* Later releases may add statuses. Treat one that you do not know as a failure of the store. */
typedef enum ration_status RATION_GROWS {
    RATION_OK = 0,
    /* The caller's mistake, reported before anything changes. */
    RATION_INVALID = 1,    /* a bad key, rule, cost, URL, receipt or policy file */
    RATION_NEVER_FITS = 2, /* the cost is more than the rule ever allows at once */
    /* Failures of the store. */
    RATION_FULL = 3,        /* no room for more state; a live key is never evicted */
    RATION_DAMAGED = 4,     /* what the store holds is not something that this release wrote */
    RATION_UNAVAILABLE = 5, /* it cannot be opened or reached, or it refuses to serve */
    RATION_TIMEOUT = 6,     /* no answer by the deadline; on Redis the take may have counted */
    RATION_NO_MEMORY = 7
} ration_status;

typedef struct ration_error {
    ration_status status;
    /* One line that names the cause and the store. It holds no password and no control code. */
    char message[508];
} ration_error;

/* A stable name: "ok", "invalid", "never_fits", "full", "damaged", "unavailable", ... */
RATION_API const char *ration_status_name(ration_status status);

/* Copies `len` bytes of someone else's text so that they are safe in a terminal or a log: control
 * codes, backslashes, quotes and bytes that are not UTF-8 become \xNN, and what does not fit
 * becomes "...". `size` is at least 4. Returns `out`. */
RATION_API char *ration_escape(const void *text, size_t len, char *out, size_t size);

/* ---- Rules ----------------------------------------------------------------------------------- */

/* A key has separate state for windows (fixed and renewable share it), logs and buckets, so
 * changing to another of the three starts afresh. Changing the limit or the burst keeps the count.
 * Under a new period a window keeps its close, a log its hits, and a bucket the time when it is
 * full. */
typedef enum ration_algorithm RATION_GROWS {
    RATION_FIXED = 0,   /* "100/min": opens at the first hit, closes one period later */
    RATION_RENEW = 1,   /* "10/15m renew": each accepted hit moves the close to a period from now */
    RATION_SLIDING = 2, /* "2/s sliding": no span of one period holds more than the limit */
    RATION_BUCKET = 3   /* "50/s bucket burst=100": starts full and refills evenly */
} ration_algorithm;

typedef struct ration_rule {
    int64_t limit;     /* 1 to RATION_MAX_COUNT */
    int64_t period_us; /* RATION_MILLISECOND to RATION_MAX_DURATION */
    ration_algorithm algorithm;
    uint32_t flags; /* none is defined: 0 */
    /* What a bucket holds; 0 means the limit, and is the only value for other algorithms.
     * An empty bucket must refill within RATION_MAX_DURATION. */
    int64_t burst;
    uint64_t reserved[2];
} ration_rule;

/* Reads a rule as people type it: "100/min", "100 per minute", "100r/m", "5/1.5s sliding". */
RATION_CHECKED ration_status ration_rule_parse(const char *text, ration_rule *rule,
                                               ration_error *error);

/* Reads "100ms", "1.5s", "2 hours" or "0". Any other number needs a unit. */
RATION_CHECKED ration_status ration_duration_parse(const char *text, int64_t *duration_us,
                                                   ration_error *error);

/* These write text that the parsers above read back, and return it. */
#define RATION_TEXT_SIZE 96
RATION_API char *ration_rule_format(const ration_rule *rule, char text[RATION_TEXT_SIZE]);
RATION_API char *ration_duration_format(int64_t duration_us, char text[RATION_TEXT_SIZE]);

/* ---- Stores ---------------------------------------------------------------------------------- */

typedef struct ration_store ration_store;

/* What a take or a peek answers when the store is down, damaged or full. A policy's setting comes
 * first, then the options', then the URL's. None of them saves a ration_open() that fails. */
typedef enum ration_on_failure RATION_GROWS {
    RATION_ON_FAILURE_UNSET = 0,  /* as the URL's on_failure= says, else an error */
    RATION_ON_FAILURE_ERROR = 1,  /* the failure is returned */
    RATION_ON_FAILURE_ACCEPT = 2, /* accepted, and marked degraded */
    RATION_ON_FAILURE_REFUSE = 3, /* refused for a second, and marked degraded */
    RATION_ON_FAILURE_LOCAL = 4   /* as the fallback store says, and marked degraded */
} ration_on_failure;

/* A store file that is missing is RATION_UNAVAILABLE, and is not created. */
#define RATION_OPEN_EXISTING UINT32_C(1)

typedef struct ration_options {
    /* A clock in place of the system's, for tests and simulations, in microseconds from 0 up. If it
     * steps back, time stands still until it catches up. A file remembers its latest reading, so
     * use a scratch file that no other clock touches. Redis counts by the server's clock. */
    int64_t (*now_us)(void *context);
    /* Called in place of sleeping. */
    void (*sleep_us)(void *context, int64_t duration_us);
    void *context; /* kept until the store closes */
    ration_on_failure on_failure;
    uint32_t flags; /* RATION_OPEN_EXISTING, or 0 */
    /* A memory: or file: URL for RATION_ON_FAILURE_LOCAL, in place of the URL's fallback=. Without
     * either it is the user's default file, or memory: if you bring a clock. */
    const char *fallback_url;
    uint64_t reserved[7];
} ration_options;

/* Opens a store. `options` may be NULL. On failure `*store` is NULL.
 *
 *     NULL                     $RATION_STORE, else the user's file in /dev/shm
 *     memory:                  this process alone; grows as needed
 *     file:PATH, or PATH       every process on the machine. A missing file is created, for
 *                              ?keys=N keys, with ?log_space=SIZE for logs and receipts
 *     redis://USER:PASSWORD@HOST:PORT/DB?prefix=TEXT
 *                              every machine; also rediss://, redis+unix://, redis+sentinel://
 *                              and redis+cluster://. The first operation connects
 *
 * Every URL takes ?on_failure=error|accept|refuse|local and ?fallback=URL. */
RATION_CHECKED ration_status ration_open(const char *url, const ration_options *options,
                                         ration_store **store, ration_error *error);

/* Frees the handle, which no other thread may be using. NULL is ignored. */
RATION_API void ration_close(ration_store *store);

/* The store's URL without credentials or options, safe to print. It lives as long as the store.
 * For NULL it is "". */
RATION_API const char *ration_store_name(const ration_store *store);

/* ---- One key under one rule ------------------------------------------------------------------ */

typedef struct ration_result {
    bool accepted;          /* after a booking or a batch: once `delay_us` has passed */
    bool degraded;          /* the store failed and a failure policy answered; `error` says why */
    bool shadow_refused;    /* accepted only because the policy is a shadow */
    uint8_t binding;        /* which of a request's limits the figures below describe */
    ration_status cause;    /* the failure behind a degraded result, else RATION_OK */
    int64_t limit;          /* the most that passes at once: the limit, or a bucket's burst */
    int64_t used;           /* with this take, if it was accepted, and with waiters' bookings */
    int64_t remaining;      /* never negative */
    int64_t reset_in_us;    /* until the whole limit is back */
    int64_t retry_after_us; /* until this same take would pass; 0 when accepted */
    int64_t waited_us;      /* how long the call slept */
    int64_t delay_us;       /* of a booking: how long the caller has to hold back */
    uint64_t reserved[4];
} ration_result;

/* Checks and counts `cost` in one atomic step. */
RATION_CHECKED ration_status ration_take(ration_store *store, const void *key, size_t key_len,
                                         const ration_rule *rule, int64_t cost,
                                         ration_result *result, ration_error *error);

/* A take that sleeps until it can pass. If that is more than `wait_us` away, it is refused at once
 * and charges nothing. Under sliding and bucket rules waiters pass in the order they came; under
 * windows they wake at the close and try again. A signal does not end the sleep. */
RATION_CHECKED ration_status ration_wait(ration_store *store, const void *key, size_t key_len,
                                         const ration_rule *rule, int64_t cost, int64_t wait_us,
                                         ration_result *result, ration_error *error);

/* What a take would answer, with used, remaining and reset-in as they stand. Changes nothing. */
RATION_CHECKED ration_status ration_peek(ration_store *store, const void *key, size_t key_len,
                                         const ration_rule *rule, int64_t cost,
                                         ration_result *result, ration_error *error);

/* Lowers the count by `cost`, not below zero. A window keeps its close, a log loses its newest
 * hits, and a missing key is ignored. `rule` may be NULL, except for a bucket. `refunded`, which
 * may be NULL, tells whether anything was lowered.
 *
 * Late or repeated, this refunds someone else's hit. A receipt never does. */
RATION_CHECKED ration_status ration_give_back(ration_store *store, const void *key, size_t key_len,
                                              const ration_rule *rule, int64_t cost, bool *refunded,
                                              ration_error *error);

/* Forgets the key, whatever rules it was taken under, with its receipts. Policies keep their own
 * counts of it: ration_request_clear() forgets those. */
RATION_CHECKED ration_status ration_clear(ration_store *store, const void *key, size_t key_len,
                                          ration_error *error);

/* ---- Requests: several limits, policies, receipts, bookings and batches ---------------------- */

typedef struct ration_policy ration_policy;

typedef struct ration_limit {
    const void *key;
    size_t key_len;
    ration_rule rule;
    uint64_t reserved[2];
} ration_limit;

/* Proof of one accepted take. It refunds what that take paid, at most once, until the reset-in
 * that the take saw has passed or the key is cleared. All zeroes is the receipt for nothing. */
typedef struct ration_receipt {
    uint64_t opaque[4];
} ration_receipt;

RATION_API char *ration_receipt_format(const ration_receipt *receipt, char text[RATION_TEXT_SIZE]);
RATION_CHECKED ration_status ration_receipt_parse(const char *text, ration_receipt *receipt,
                                                  ration_error *error);

/* Limits that pass together or not at all: either `limits`, or `policy` and `key`.
 *
 * Several rules on one key, and a policy's rules, keep a count each. It is known by its period, so
 * the order does not matter, and another period starts afresh. It is apart from the count that the
 * key has under a single rule. */
typedef struct ration_request {
    const ration_limit *limits;
    size_t limit_count; /* 1 to RATION_MAX_LIMITS */
    const ration_policy *policy;
    const void *key;
    size_t key_len;
    int64_t cost;            /* charged to every limit; at least 1 */
    int64_t wait_us;         /* the longest that the take may wait; 0 for not at all */
    ration_receipt *receipt; /* if set, a take writes it and a give-back reads it */
    ration_result *each;     /* if set, an array with a result for each limit or policy rule */
    uint64_t reserved[4];
} ration_request;

/* Takes from every limit or from none, waiting as ration_wait() does. The result describes the
 * limit that binds: the one with the longest retry-after, else the one with the least remaining.
 *
 * Waiters keep their order when all limits are sliding or bucket rules on one key. Across keys
 * they wake and try again, so that one key's queue cannot hold up a limit that others share. */
RATION_CHECKED ration_status ration_request_take(ration_store *store, const ration_request *request,
                                                 ration_result *result, ration_error *error);

/* The same without the sleep, for event loops. If accepted, act after `delay_us`; the figures are
 * those of that moment, and giving the receipt back cancels the booking. Limits whose waiters
 * cannot keep their order are refused instead: ask again after `retry_after_us`, if time allows. */
RATION_CHECKED ration_status ration_request_book(ration_store *store, const ration_request *request,
                                                 ration_result *result, ration_error *error);

/* Ignores `wait_us` and `receipt`. */
RATION_CHECKED ration_status ration_request_peek(ration_store *store, const ration_request *request,
                                                 ration_result *result, ration_error *error);

/* Refunds the request's receipt if it has one, else its cost. A receipt that is spent, expired or
 * another key's refunds nothing, and is no error. `refunded` may be NULL. */
RATION_CHECKED ration_status ration_request_give_back(ration_store *store,
                                                      const ration_request *request, bool *refunded,
                                                      ration_error *error);

/* Forgets the request's keys: within its policy, if it has one. Ignores `cost`. */
RATION_CHECKED ration_status ration_request_clear(ration_store *store,
                                                  const ration_request *request,
                                                  ration_error *error);

/* Many independent takes, in order: prefetched on local stores and pipelined on Redis. None
 * sleeps: each is a ration_request_book(), so heed `delay_us` if a request has a wait, as a
 * policy's may. Each gets its own result and, if `statuses` is not NULL, its own status. The return
 * value and `error` are those of the first that failed. */
RATION_CHECKED ration_status ration_take_batch(ration_store *store, const ration_request *requests,
                                               size_t count, ration_result *results,
                                               ration_status *statuses, ration_error *error);

/* ---- Looking after a store ------------------------------------------------------------------- */

/* Releases expired keys now; `released` may be NULL. Local stores also do so as they go. Redis does
 * it by itself, and reports 0. */
RATION_CHECKED ration_status ration_purge(ration_store *store, uint64_t *released,
                                          ration_error *error);

/* Here a key counts once for each of its states, and once more for a state that has receipts.
 */
typedef struct ration_stats {
    uint64_t capacity;       /* keys that the store was made for; 0 if it grows as needed */
    uint64_t live_keys;      /* not counting those that have expired */
    uint64_t log_space;      /* bytes for sliding logs and receipts; 0 if it grows as needed */
    uint64_t log_space_used; /* bytes */
    uint64_t size;           /* bytes that the whole store occupies */
    uint64_t reserved[8];
} ration_stats;

/* These two read a whole local store, a part at a time, while takes go on. On Redis they are
 * RATION_INVALID. ration_verify() returns RATION_DAMAGED with the first fault that it finds. */
RATION_CHECKED ration_status ration_measure(ration_store *store, ration_stats *stats,
                                            ration_error *error);
RATION_CHECKED ration_status ration_verify(ration_store *store, ration_error *error);

/* ---- Policy files ---------------------------------------------------------------------------- */

/* A parsed policy file. It never changes, so threads can share it. Whatever the functions below
 * return lives until it is freed. */
typedef struct ration_config ration_config;

/* A fault in the file is RATION_INVALID, with its name and line. On failure `*config` is NULL. */
RATION_CHECKED ration_status ration_config_load(const char *path, ration_config **config,
                                                ration_error *error);
/* The same for text in memory; `name` stands for the file in messages. Paths in it must be
 * absolute, since relative ones start at the file's directory. */
RATION_CHECKED ration_status ration_config_parse(const char *text, size_t len, const char *name,
                                                 ration_config **config, ration_error *error);
RATION_API void ration_config_free(ration_config *config);

/* Writes the file as it was understood, defaults included and secrets masked, as snprintf() does:
 * at most `size` bytes, and returns the length of the whole. */
RATION_API size_t ration_config_format(const ration_config *config, char *text, size_t size);

/* The [store] section's URL, for ration_open(); NULL if it has none. Its on_failure setting
 * travels with each policy, whichever store that is used on. */
RATION_API const char *ration_config_store_url(const ration_config *config);

/* Finds a policy by name, in any letter case. An unknown one is RATION_INVALID. */
RATION_CHECKED ration_status ration_config_policy(const ration_config *config, const char *name,
                                                  const ration_policy **policy,
                                                  ration_error *error);
/* Policies in the order of the file; NULL past the last. */
RATION_API const ration_policy *ration_config_policy_at(const ration_config *config, size_t index);

/* A request for `key` under the policy, with a cost of 1 and the policy's wait. Policies never
 * share counts, with each other or with plain rules. */
RATION_API ration_request ration_policy_request(const ration_policy *policy, const void *key,
                                                size_t key_len);

RATION_API const char *ration_policy_name(const ration_policy *policy); /* in lower case */
/* `count` may be NULL. */
RATION_API const ration_rule *ration_policy_rules(const ration_policy *policy, size_t *count);
RATION_API bool ration_policy_is_shadow(const ration_policy *policy);
/* NAME, if the policy has `key = header:NAME`; NULL for `key = ip`. */
RATION_API const char *ration_policy_key_header(const ration_policy *policy);
RATION_API int ration_policy_ipv6_prefix(const ration_policy *policy);

typedef enum ration_headers RATION_GROWS {
    RATION_HEADERS_IETF_11 = 0, /* RateLimit: "api";r=50;t=30 */
    RATION_HEADERS_IETF_12 = 1, /* RateLimit: "api";a=50;w=30 */
    RATION_HEADERS_X_RATELIMIT = 2,
    RATION_HEADERS_NONE = 3
} ration_headers;

/* The [server] section, with its defaults. Only the library makes one, so it can grow. */
typedef struct ration_server_settings {
    const char *listen; /* HOST:PORT */
    const char *token;  /* NULL if there is none */
    int64_t workers;    /* 0 for one per processor */
    int64_t max_connections;
    int64_t idle_timeout_us;
    ration_headers headers;
} ration_server_settings;

RATION_API const ration_server_settings *ration_config_server(const ration_config *config);

/* ---- From a client's address to a key -------------------------------------------------------- */

/* An IPv6 address in network order. IPv4 is held in its mapped form, ::ffff:a.b.c.d. */
typedef struct ration_address {
    uint8_t bytes[16];
} ration_address;

/* Reads IPv4 or IPv6 text. Brackets, a port and a zone are dropped. */
RATION_CHECKED ration_status ration_address_parse(const char *text, size_t len,
                                                  ration_address *address, ration_error *error);

/* Writes the key of a client and returns its length: "192.0.2.7", or for IPv6 its network of
 * `ipv6_prefix` bits (1 to 128, else 64), "2001:db8::/64", since one client owns all of that.
 * With 128 bits it is the bare address. */
RATION_API size_t ration_address_key(const ration_address *address, int ipv6_prefix,
                                     char key[RATION_TEXT_SIZE]);

/* The client behind `peer`. X-Forwarded-For, which may be NULL, is read from the right for as long
 * as the hop that wrote it is one of the file's trusted_proxies (loopback if `config` is NULL).
 * An entry that is not an address ends the search at the proxy that passed it on. */
RATION_API ration_address ration_address_client(const ration_config *config,
                                                const ration_address *peer,
                                                const char *forwarded_for, size_t len);

/* Whether the address lies in one of the policy's `exempt` networks. */
RATION_API bool ration_policy_exempts(const ration_policy *policy, const ration_address *address);

/* ---- Redis, on a connection of your own ------------------------------------------------------ */

typedef enum ration_reply RATION_GROWS {
    RATION_REPLY_FAILED = 0, /* there was no reply, or not a string: the text says what happened */
    RATION_REPLY_STRING = 1, /* the text is the server's string */
    RATION_REPLY_ERROR = 2   /* the text is the server's error, such as "NOSCRIPT No matching..." */
} ration_reply;

/* Sends one command exactly as given, once, and writes the reply to `text` as snprintf() would.
 * The command is always EVALSHA or EVAL, and its reply a short string without a NUL, or an error.
 * It is called on the thread that called the library. */
typedef ration_reply ration_redis_send(void *connection, size_t argc, const char *const *argv,
                                       const size_t *argv_len, char *text, size_t size);

/* Opens a Redis store that sends its commands through `send`, and keeps `connection` until it
 * closes. Its keys are those of a redis:// store with the same prefix. */
RATION_CHECKED ration_status ration_open_redis(ration_redis_send *send, void *connection,
                                               const void *prefix, size_t prefix_len,
                                               const ration_options *options, ration_store **store,
                                               ration_error *error);

#ifdef __cplusplus
}
#endif

#endif
