/* ration: may this key do this now, and if not, when? Most callers need only this first part.
 *
 *     ration_rule rule = {.limit = 100, .period_us = RATION_MINUTE};
 *     if (ration_open(NULL, NULL, &store, &error) == RATION_OK &&
 *         ration_take(store, "login:alice", 11, &rule, 1, &result, &error) == RATION_OK)
 *         puts(result.accepted ? "go ahead" : "slow down");
 *
 * A refusal is a result, with RATION_OK, and counts nothing. Any other status means no answer: the
 * result is zeroed, and `error`, which may be NULL, says why. Durations are microseconds. Keys are
 * any 1 to 4,096 bytes; give them a prefix, since all of a user's programs share the default store.
 * Threads can share a store, and so can both sides of fork(). */
#ifndef RATION_H
#define RATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#define RATION_GROWS : unsigned /* so that an enum can hold the values that later releases add */
#else
#define RATION_GROWS
#endif
#define RATION_API __attribute__((visibility("default")))
#define RATION_CHECKED RATION_API __attribute__((warn_unused_result))

#define RATION_MILLISECOND INT64_C(1000)
#define RATION_SECOND (1000 * RATION_MILLISECOND)
#define RATION_MINUTE (60 * RATION_SECOND)
#define RATION_HOUR (60 * RATION_MINUTE)
#define RATION_DAY (24 * RATION_HOUR)

typedef struct ration_store ration_store;
typedef struct ration_options ration_options;
typedef struct ration_rule ration_rule; /* a `limit` and a `period_us`; "Rules" has the rest */

typedef enum ration_status RATION_GROWS {
    RATION_OK = 0,
    RATION_INVALID = 1,     /* your mistake: a bad key, rule, cost, URL, receipt or policy file */
    RATION_NEVER_FITS = 2,  /* also yours: the cost is more than the rule ever allows at once */
    RATION_FULL = 3,        /* the store is at its ceiling; a live key is never evicted */
    RATION_DAMAGED = 4,     /* what it holds is not something that this release wrote */
    RATION_UNAVAILABLE = 5, /* it cannot be opened or reached, or it refuses to serve */
    RATION_TIMEOUT = 6,     /* no answer by the deadline; on Redis the take may have counted */
    RATION_NO_MEMORY = 7,
    RATION_BUSY = 8 /* only with RATION_AT_ONCE. Any later status is a failure of the store */
} ration_status;

typedef struct ration_error {
    ration_status status;
    char message[508]; /* one line with the cause and the store; no password or control code */
} ration_error;

typedef struct ration_result {
    bool accepted;           /* after a booking or a batch: once `delay_us` has passed */
    bool degraded;           /* the store failed, and the answer was made another way */
    bool shadow_refused;     /* accepted only because the policy is a shadow */
    uint8_t binding;         /* which of a request's limits the figures below describe */
    ration_status cause;     /* of a degraded result, which `error` explains; else RATION_OK */
    int64_t limit;           /* the most that passes at once: the limit, or a bucket's burst */
    int64_t used;            /* with this take, if it was accepted, and with waiters' bookings */
    int64_t remaining;       /* never negative */
    int64_t reset_in_us;     /* until the whole limit is back */
    int64_t retry_after_us;  /* until this take would pass, or 5 s at most for a lease; else 0 */
    int64_t waited_us;       /* how long the call slept */
    int64_t delay_us;        /* of a booking: how long the caller has to hold back */
    int64_t more_in_us;      /* until `used` next falls; 0 if nothing is used */
    bool blocked;            /* the key is blocked, and the retry-after lasts as long or longer */
    bool penalized;          /* this very refusal began that block */
    bool denied;             /* its tier is `deny`. No wait helps; the retry-after is a day */
    uint8_t binding_request; /* of several that pass together, the one described */
} ration_result;

/* `url` is NULL for the default store, "file:PATH", "redis://HOST" or "memory:". */
RATION_CHECKED ration_status ration_open(const char *url, const ration_options *options,
                                         ration_store **store, ration_error *error);
RATION_API void ration_close(ration_store *store); /* which no other thread may be using */

/* Reads a rule as people type it: "100/min", "100 per minute", "5/1.5s sliding". */
RATION_CHECKED ration_status ration_rule_parse(const char *text, ration_rule *rule,
                                               ration_error *error);

/* Checks and counts `cost` in one atomic step. */
RATION_CHECKED ration_status ration_take(ration_store *store, const void *key, size_t key_len,
                                         const ration_rule *rule, int64_t cost,
                                         ration_result *result, ration_error *error);
/* The same, but it sleeps for its turn. If that is over `wait_us` away, it is refused at once. */
RATION_CHECKED ration_status ration_wait(ration_store *store, const void *key, size_t key_len,
                                         const ration_rule *rule, int64_t cost, int64_t wait_us,
                                         ration_result *result, ration_error *error);
/* What a take would answer, with the figures as they stand. It changes nothing. */
RATION_CHECKED ration_status ration_peek(ration_store *store, const void *key, size_t key_len,
                                         const ration_rule *rule, int64_t cost,
                                         ration_result *result, ration_error *error);
/* Forgets the key, whatever its rules. Policies keep their own counts of it. */
RATION_CHECKED ration_status ration_clear(ration_store *store, const void *key, size_t key_len,
                                          ration_error *error);

/* ---- What else holds everywhere -----------------------------------------------------------------
 *
 * - A key has a count for each period, so 10/s and 100/h on one key are two limits. Put both in one
 *   request, and a take that one of them refuses costs the other nothing.
 * - Zero the structs that you fill in, as any initializer does. `options` may be NULL. What fails
 * to open or make something leaves NULL in its place, and what closes or frees it ignores NULL.
 * - No pointer is kept after a call returns, unless its description says so.
 * - In one process, waiters pass in the order they came. Under sliding and bucket rules they do so
 *   across processes too. A signal does not end a wait: for that, see ration_turn or ration_action.
 * - No function is async-signal-safe. The library handles no signal and prints nothing. It starts
 *   threads only for a queue and for RATION_HOLD. */

/* ---- Limits and text ------------------------------------------------------------------------- */

#define RATION_WEEK (7 * RATION_DAY)
/* As the period of a RATION_CALENDAR rule, these two stand for a month or a year of any length. */
#define RATION_MONTH (31 * RATION_DAY)
#define RATION_YEAR (366 * RATION_DAY)

#define RATION_MAX_KEY_LEN 4096
#define RATION_MAX_COUNT INT64_C(2147483647)                      /* of a limit, burst or cost */
#define RATION_MAX_DURATION (INT64_C(2147483647) * RATION_SECOND) /* of a period or wait */
#define RATION_MAX_LIMITS 8                                       /* in one request or policy */
#define RATION_MAX_REQUESTS 32                                    /* that pass together */
/* In place of RATION_MAX_COUNT, for a window that has a unit or follows the calendar. */
#define RATION_MAX_QUOTA INT64_C(1000000000000000)

/* Whole seconds or milliseconds, rounded up: a caller who waits that long has waited enough. */
RATION_API int64_t ration_seconds(int64_t duration_us);
RATION_API int64_t ration_milliseconds(int64_t duration_us);

/* The release of this header. ration_version() gives that of the library in use. */
#define RATION_VERSION "0.3.0"
RATION_API const char *ration_version(void);

/* A stable name: "ok", "invalid", "never_fits", "full", "damaged", "unavailable", ... */
RATION_API const char *ration_status_name(ration_status status);

/* Copies `len` bytes of someone else's text so that they are safe in a terminal or a log: control
 * codes, backslashes, quotes and bytes that are not UTF-8 become \xNN, and what does not fit
 * becomes "...". `size` is at least 4. Returns `out`. */
RATION_API char *ration_escape(const void *text, size_t len, char *out, size_t size);

/* ---- Rules ----------------------------------------------------------------------------------- */

/* A count belongs to a key, an algorithm, a period and a unit, whether its rule comes alone or with
 * others. Fixed and renewable windows share theirs. So changing the limit or the burst keeps the
 * count, and changing anything else in that list starts afresh. */
typedef enum ration_algorithm RATION_GROWS {
    RATION_FIXED = 0,   /* "100/min": opens at the first hit, closes one period later */
    RATION_RENEW = 1,   /* "10/15m renew": each accepted hit moves the close to a period from now */
    RATION_SLIDING = 2, /* "2/s sliding": no span of one period holds more than the limit */
    RATION_BUCKET = 3,  /* "50/s bucket burst=100": starts full and refills evenly */
    /* "1000/day calendar": a window that closes when the second, minute, hour, day, week, month or
     * year ends. Its count is apart from that of other windows. */
    RATION_CALENDAR = 4,
    /* "3 concurrent lease=30s": a take holds a lease until it is released, or one period after it
     * was taken or last extended. It is taken by a request with a receipt. */
    RATION_CONCURRENT = 5
} ration_algorithm;

/* Where and when the periods of a RATION_CALENDAR rule start. All zeroes is UTC. */
typedef struct ration_calendar {
    /* A name in the system's zone data, such as "America/Los_Angeles", or NULL. The process reads
     * each zone once. Copies of the rule keep the pointer, so use a literal, or a name that
     * ration_rule_parse() has set, which lives as long as the process. */
    const char *zone;
    int32_t utc_offset_min; /* in place of a zone: -1439 to 1439; "tz=+05:30" is 330 */
    /* A day on which a week, month or year starts, counted from 1970-01-01. A month that is too
     * short for it starts on its last day. 0 stands for Monday, the 1st, and 1 January. */
    int32_t from_day;
} ration_calendar;

#define RATION_UNIT_SIZE 16

/* A flag of a fixed or renewable window without a unit: "100/min counter". The key has one such
 * count, whatever the period. On Redis it is a plain number under the key's own name. */
#define RATION_COUNTER UINT32_C(1)

struct ration_rule {
    int64_t limit;     /* 1 to RATION_MAX_COUNT, or RATION_MAX_QUOTA */
    int64_t period_us; /* RATION_MILLISECOND to RATION_MAX_DURATION */
    ration_algorithm algorithm;
    uint32_t flags; /* RATION_COUNTER, or 0 */
    /* What a bucket holds; 0 means the limit, and is the only value for other algorithms.
     * An empty bucket must refill within RATION_MAX_DURATION. */
    int64_t burst;
    /* What is counted, as in "90000 tokens/min": up to 15 of a-z, 0-9 and _, and then zeroes.
     * "" counts requests, as a lease must. Rules of different units never share a count. */
    char unit[RATION_UNIT_SIZE];
    ration_calendar calendar; /* of RATION_CALENDAR alone */
};

/* Reads one rule or several, with commas or semicolons between them: "5/s, 100/h". */
RATION_CHECKED ration_status ration_rules_parse(const char *text,
                                                ration_rule rules[RATION_MAX_LIMITS], size_t *count,
                                                ration_error *error);

/* Reads "100ms", "1.5s", "2 hours" or "0". Any other number needs a unit. */
RATION_CHECKED ration_status ration_duration_parse(const char *text, int64_t *duration_us,
                                                   ration_error *error);
/* Reads a number of bytes, with K, M or G for powers of 1024: "64M". */
RATION_CHECKED ration_status ration_size_parse(const char *text, uint64_t *size,
                                               ration_error *error);

/* These write text that the parsers above read back, if it came from them, and return it. */
#define RATION_TEXT_SIZE 128
RATION_API char *ration_rule_format(const ration_rule *rule, char text[RATION_TEXT_SIZE]);
RATION_API char *ration_duration_format(int64_t duration_us, char text[RATION_TEXT_SIZE]);

/* ---- Stores ---------------------------------------------------------------------------------- */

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
/* For a caller that only looks or takes away: a store file that is missing is not created, and the
 * handle is an empty store of its own. Either flag holds for the fallback too, and enlarges
 * nothing. */
#define RATION_OPEN_NO_CREATE UINT32_C(2)
/* For an operator's tool, with a `config` and no URL: opens the store on which that policy file is
 * enforced, which for root may be another user's default store, or fails and says why. */
#define RATION_OPEN_OPERATOR UINT32_C(4)
/* With a `config`: walks a Redis, and moves what release 0.2.0 stored under a secret key to that
 * key's digest. A store file needs no flag for it. */
#define RATION_OPEN_DIGEST_KEYS UINT32_C(8)

/* For ration_open(), whose URL is one of:
 *
 *     NULL                  the config's URL, else $RATION_STORE, else the user's default store
 *     memory:               this process alone
 *     file:PATH, or PATH    every process on the machine. A missing file is created
 *     redis://USER:PASSWORD@HOST:PORT/DB?prefix=TEXT
 *                           every machine; also rediss://, redis+unix://, redis+sentinel:// and
 *                           redis+cluster://. The first operation connects
 *
 * Local stores grow by themselves, up to ?max_size=SIZE. Every URL takes ?namespace=NAME,
 * ?on_failure=error|accept|refuse|local and ?fallback=URL. */
struct ration_options {
    /* A clock in place of the system's, for tests and simulations, in microseconds from 0 up. If it
     * steps back, time stands still until it catches up. A file remembers its latest reading, so
     * use a scratch file that no other clock touches. Calendar rules take it for Unix time. Redis
     * counts by the server's clock. */
    int64_t (*now_us)(void *context);
    /* Called in place of sleeping. */
    void (*sleep_us)(void *context, int64_t duration_us);
    void *context; /* kept until the store closes */
    ration_on_failure on_failure;
    uint32_t flags; /* RATION_OPEN_ bits */
    /* A memory: or file: URL for RATION_ON_FAILURE_LOCAL, in place of the URL's fallback=. Without
     * either it is the user's default file, or memory: if you bring a clock. */
    const char *fallback_url;
    /* In place of the URL's namespace=, which is written like a policy's name. Handles in different
     * namespaces of one store share no counts and no blocks. */
    const char *name_space;
    /* The policy file that the handle is for. Its [store] url stands in for a NULL URL, and an
     * operator's command with the same file then finds this store. */
    const struct ration_config *config;
    /* For root, before it forks workers that become this user: the default store is theirs, and so
     * is a file that has to be created. */
    uint64_t user_id;
};

/* Only the library makes one, so it can grow. It lives as long as the store. */
typedef struct ration_store_info {
    const char *name; /* the URL without credentials or options, safe to print */
    bool is_local;    /* memory: or a file, and so not Redis */
} ration_store_info;

RATION_API const ration_store_info *ration_store_describe(const ration_store *store);

/* ---- Requests: several limits, policies, receipts, bookings and batches ---------------------- */

/* Lowers the count by `cost`, not below zero. A window keeps its close, a log loses its newest
 * hits, and a missing key is ignored. A NULL `rule` stands for each of the key's windows and logs
 * that has no unit and no calendar. `refunded`, which may be NULL, tells whether anything was
 * lowered. Late or repeated, this refunds someone else's hit. A receipt never does. */
RATION_CHECKED ration_status ration_give_back(ration_store *store, const void *key, size_t key_len,
                                              const ration_rule *rule, int64_t cost, bool *refunded,
                                              ration_error *error);

typedef struct ration_policy ration_policy;

/* An IPv6 address in network order. IPv4 is held in its mapped form, ::ffff:a.b.c.d. */
typedef struct ration_address {
    uint8_t bytes[16];
} ration_address;

typedef struct ration_limit {
    const void *key;
    size_t key_len;
    ration_rule rule;
} ration_limit;

/* Proof of one accepted take. It refunds what that take paid, at most once, until the reset-in
 * that the take saw has passed or the key is cleared. All zeroes is the receipt for nothing. */
typedef struct ration_receipt {
    uint64_t opaque[4];
} ration_receipt;

RATION_API char *ration_receipt_format(const ration_receipt *receipt, char text[RATION_TEXT_SIZE]);
RATION_CHECKED ration_status ration_receipt_parse(const char *text, ration_receipt *receipt,
                                                  ration_error *error);

/* Counts what has already happened. The take is never refused, and never waits. Its cost may be
 * more than fits, so that `used` exceeds the limit and later takes wait. */
#define RATION_FORCE UINT32_C(1)
/* An operation returns RATION_BUSY rather than wait for a lock, a server or a store's growth.
 * Nothing has changed then; repeat it without the flag, on a thread that may wait. It does not cut
 * a `wait_us` short, and what has begun, which is rare, is finished. An event loop is better off
 * with a queue. */
#define RATION_AT_ONCE UINT32_C(2)

/* Limits that pass together or not at all: either `limits`, or `policy` and `key`. */
typedef struct ration_request {
    const ration_limit *limits;
    size_t limit_count; /* 1 to RATION_MAX_LIMITS */
    const ration_policy *policy;
    const void *key;
    size_t key_len;
    int64_t cost;            /* charged to every limit, unless there are `costs`; at least 1 */
    int64_t wait_us;         /* the longest that the take may wait; 0 for not at all */
    ration_receipt *receipt; /* if set, a take writes it and a give-back reads it */
    ration_result *each;     /* if set, an array with a result for each limit or policy rule */
    /* Who asks, if that is known. A block of its network then holds under the policy. Without a
     * `key`, the key is the one that the policy gives a request from that address. */
    const ration_address *client;
    /* If set, an array with a cost for each limit or policy rule. A request needs it if any rule
     * has a unit, whose cost may be 0. */
    const int64_t *costs;
    uint32_t flags;               /* RATION_FORCE, RATION_AT_ONCE, or 0 */
    ration_on_failure on_failure; /* if set, in place of the policy's and the store's */
} ration_request;

typedef struct ration_cost {
    const char *unit;
    int64_t cost;
} ration_cost;

/* Fills in `costs` and points the request at them: for a rule with a unit the cost of that name,
 * and for any other the request's `cost`. A unit that is unknown or repeated is RATION_INVALID. So
 * is a missing one, unless `cost` is RATION_UNCHANGED. */
RATION_CHECKED ration_status ration_request_set_costs(ration_request *request,
                                                      const ration_cost *named, size_t named_count,
                                                      int64_t costs[RATION_MAX_LIMITS],
                                                      ration_error *error);

/* Takes from every limit or from none, waiting as ration_wait() does. The result describes the
 * limit that binds: the one with the longest retry-after, else the one with the least remaining.
 *
 * A waiter books its turn if all limits are sliding or bucket rules on one key. Across keys it
 * wakes and tries again, so that one key's queue cannot hold up a limit that others share. The
 * first waiter for a lease looks again every 25 ms, since another process may release it at any
 * time.
 *
 * If a local store has no room for the receipt, the take gets the receipt for nothing. A take that
 * cannot do without one, for a lease or a unit, does not pass then. */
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
 * another key's refunds nothing, and is no error. Only a receipt frees a lease. `refunded` may be
 * NULL, as may the last argument but one of the next three functions. */
RATION_CHECKED ration_status ration_request_give_back(ration_store *store,
                                                      const ration_request *request, bool *refunded,
                                                      ration_error *error);

/* Frees the leases of the request's receipt, and refunds no other rule. A tier without a lease has
 * none to free or to lose; any other request without one is RATION_INVALID. */
RATION_CHECKED ration_status ration_request_release(ration_store *store,
                                                    const ration_request *request, bool *released,
                                                    ration_error *error);
/* Makes them last at least one lease from now. `held` is false if any had been lost already. */
RATION_CHECKED ration_status ration_request_extend(ration_store *store,
                                                   const ration_request *request, bool *held,
                                                   ration_error *error);

/* As a cost to settle at: leave this limit as it is. */
#define RATION_UNCHANGED INT64_C(-1)

/* Replaces the estimate that the receipt's take paid by the request's costs, which may be 0. What
 * was too much is refunded to that very take, if it still counts; what was too little is charged
 * now, as by RATION_FORCE. That spends the receipt for those limits. Leases are left alone.
 * To settle units alone, set `cost` to RATION_UNCHANGED before ration_request_set_costs().
 *
 * `settled` is false if the receipt was spent or has expired. Under a rule with a unit it can be
 * settled for an hour at least. */
RATION_CHECKED ration_status ration_request_settle(ration_store *store,
                                                   const ration_request *request, bool *settled,
                                                   ration_error *error);

/* Forgets the request's keys and their blocks: within its policy, if it has one, and then with
 * their offences. `key` may stand by itself. */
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

/* ---- Several requests together, and waits that can be cut short ------------------------------ */

/* Takes from every request or from none, waiting if each one that is in the way allows it. There
 * are up to RATION_MAX_REQUESTS, and no two have the same key and policy. None at all is accepted.
 *
 * `result` describes the request that binds; it is degraded or shadow_refused if any is. `results`,
 * which may be NULL, gets each request's own verdict, so one can be accepted and yet not charged.
 * Shadow policies have no say, and are charged only if the others accept.
 *
 * Keys in different Cluster slots are taken apart, and refunded if one of them is refused. That
 * never passes too much, but can refuse a take that comes between the two. */
RATION_CHECKED ration_status ration_take_all(ration_store *store, const ration_request *requests,
                                             size_t count, ration_result *result,
                                             ration_result *results, ration_error *error);

/* The same take in steps, for a caller that sleeps by its own means: an event loop, or a program
 * that has to notice signals.
 *
 *     ration_turn turn = {0};
 *     while ((status = ration_turn_step(store, &request, 1, &turn, &result, NULL, &error)) ==
 *                RATION_OK && turn.sleep_us > 0)
 *         if (!sleep_unless_interrupted(turn.sleep_us))
 *             return ration_turn_cancel(store, &request, 1, &turn, &result, &error);
 *
 * A turn holds no memory, and may move between threads. */
typedef struct ration_turn {
    int64_t sleep_us; /* before the next step; 0 once the take is over and the results are final */
    uint64_t opaque[15];
} ration_turn;

/* Every step has the same requests and results, but for RATION_AT_ONCE. After RATION_BUSY the turn
 * is good for repeating that step. */
RATION_CHECKED ration_status ration_turn_step(ration_store *store, const ration_request *requests,
                                              size_t count, ration_turn *turn,
                                              ration_result *result, ration_result *results,
                                              ration_error *error);
/* In place of the next step: gives back the place that the turn has booked, if any, which may wait
 * for the store. `result`, as the last step left it, becomes a refusal. */
RATION_CHECKED ration_status ration_turn_cancel(ration_store *store, const ration_request *requests,
                                                size_t count, ration_turn *turn,
                                                ration_result *result, ration_error *error);

/* ---- Groups: several limits as one thing ----------------------------------------------------- */

/* A group is up to RATION_MAX_REQUESTS requests that pass together, with their keys, receipts and
 * results. It is all that a front end needs:
 *
 *     if (ration_group_new(store, requests, 2, &group, &error) != RATION_OK)
 *         return error.status;
 *     status = ration_group_run(group, &(ration_action){.flags = RATION_HOLD});
 *     if (status == RATION_OK && group->result.accepted) {
 *         work();
 *         status = ration_group_run(group, &(ration_action){.operation = RATION_FINISH});
 *     }
 *     ration_group_free(group);
 *
 * A group does one thing at a time, and may move between threads. */
typedef enum ration_operation RATION_GROWS {
    RATION_TAKE = 0, /* from every request or from none, waiting for a turn if it may */
    RATION_BOOK,     /* the same without the sleep: if accepted, act after the result's delay_us */
    RATION_PEEK,
    /* Amendments. They go by the action's `receipt`, or else by that of the group's last take. */
    /* Refunds the costs that are named, else the receipt, else what the last take paid. */
    RATION_GIVE_BACK,
    RATION_SETTLE, /* replaces the estimates by the costs that are named, once */
    /* Counts the named costs as spent, also past the limit. They use up the estimates of the
     * group's own take first. If that has a receipt, RATION_FINISH refunds what is left of them.
     * What is charged beyond them stays. The result is a refusal if it leaves a limit overdrawn. */
    RATION_CHARGE,
    RATION_RELEASE, /* frees the leases, and refunds no other rule */
    RATION_EXTEND,  /* makes them last one lease from now; not `done` if any had been lost */
    /* The work is over: frees the leases and drops the receipt. With an `http_status` it applies
     * the policies' `refund` and `count`. Not `done` if a lease had been lost. After a failure it
     * can be repeated. Without anything to do, as after a refusal, it does not reach the store. A
     * new group of the same policies and keys, with the `receipt` if there was one, can stand in
     * for an HTTP request's. */
    RATION_FINISH,
    /* On the keys, within their policies if they have any. */
    RATION_CLEAR,
    RATION_BLOCK, /* for `duration_us`, unless they are blocked for longer already */
    RATION_UNBLOCK,
    /* Reads someone else's response, `http_status` and `headers`. If that asks for a pause, by
     * Retry-After or by rate-limit fields with nothing left, it blocks all the keys for that long,
     * up to a day. */
    RATION_OBSERVE,
    /* After a step of a take with RATION_IN_STEPS that left a `sleep_us`. */
    RATION_RESUME,
    RATION_CANCEL /* gives its turn back, and makes the result a refusal */
} ration_operation;

/* Flags of an action, besides RATION_FORCE and RATION_AT_ONCE. With the latter, any operation is
 * RATION_BUSY rather than wait for a lock or a server, and can be repeated. */
/* A take gets a receipt. It does anyway if the group, or the policy of a tier, has a lease. */
#define RATION_RECEIPT UINT32_C(4)
/* The same, and a thread of the library extends the leases until they are freed, or the group is.
 * Not so on a store with a clock or a connection of your own, which that thread may not use, nor in
 * a forked child. Another take on the group is RATION_INVALID until they are freed. */
#define RATION_HOLD UINT32_C(8)
/* A take waits up to the action's `wait_us`, in place of what its requests and policies say. */
#define RATION_OWN_WAIT UINT32_C(16)
/* A take does not sleep. It leaves `sleep_us` to a caller that has a clock of its own. */
#define RATION_IN_STEPS UINT32_C(32)
/* For a caller that has too many waiters: a take that would wait is refused, which is no offence.
 */
#define RATION_NO_WAIT UINT32_C(64)

typedef struct ration_header {
    const char *name;
    size_t name_len;
    const char *value;
    size_t value_len;
} ration_header;

/* What to do. It is read when the operation starts, and nothing of it is kept. */
typedef struct ration_action {
    ration_operation operation;
    uint32_t flags;
    /* By unit. The one whose unit is NULL or "" is for the rules that have none, and is otherwise
     * 1. A take needs one for each unit, and a peek takes 1 for a missing one. A unit that only
     * other tiers of a policy count is ignored, and one that nothing counts is RATION_INVALID. */
    const ration_cost *costs;
    size_t cost_count;
    const size_t *cost_members; /* if set, whom each is for: 1 is the first member, 0 all others */
    int64_t wait_us;
    int64_t duration_us;
    const char *receipt; /* the text of an earlier take's, from a group of the same requests */
    int http_status;
    const ration_header *headers;
    size_t header_count;
    /* If set, a take that sleeps calls it after each signal and four times a second. It must
     * return; if with true, the take ends as by RATION_CANCEL. */
    bool (*interrupted)(void *context);
    void *context;
} ration_action;

typedef enum ration_tier_source RATION_GROWS {
    RATION_TIER_NONE = 0,
    RATION_TIER_NAMED,   /* the caller gave it */
    RATION_TIER_FILE,    /* the policy's `tiers` file lists the key or the client */
    RATION_TIER_OVERRIDE /* by ration_override_tier() */
} ration_tier_source;

/* One request of a group. Only the library makes one, so it can grow. */
typedef struct ration_member {
    const ration_policy *policy; /* or the tier that applies; NULL for plain limits */
    ration_tier_source tier_source;
    const void *key; /* the first, as it is stored: safe to show, once escaped */
    size_t key_len;
    size_t rule_count;
    const ration_rule *rules[RATION_MAX_LIMITS];
    int64_t wait_us; /* its own */
    /* After a take or a peek: its own verdict, so it can be accepted and yet not charged. */
    ration_result result;
    const ration_result *each; /* one for each rule */
} ration_member;

/* Only the library makes one, so it can grow. The caller writes nothing but `context`. */
typedef struct ration_group {
    void *context;
    const ration_member *const *members;
    size_t count;
    int64_t lease_us; /* the shortest, or 0 */
    /* Of an HTTP request: its client, and the policies that match but exempt it. */
    const ration_address *client;
    const ration_policy *const *exempt;
    size_t exempt_count;

    /* What the last operation came to. */
    ration_status status;
    ration_error error;
    bool done;          /* there was something to refund, settle, free, clear, unblock or heed */
    bool cancelled;     /* a take's wait was cut short */
    bool overloaded;    /* it was given up before it reached the store, or was not let wait */
    int64_t ends_in_us; /* of a block */
    int64_t sleep_us;   /* before RATION_RESUME; 0 once the take is over */

    /* Of the last take, peek or charge. `binding_request` is the member that it describes. */
    ration_result result;
    bool needs_finish; /* it holds a receipt, or has a policy that sees responses */
} ration_group;

/* Of each request only the limits or the policy, `key`, `client`, `wait_us` and `on_failure` are
 * read, and they are copied. A policy that is no tier gets the key's tier from an override or its
 * tiers file. The store and the policies must outlive the group. `store` may be NULL for a group
 * that is only looked at. */
RATION_CHECKED ration_status ration_group_new(ration_store *store, const ration_request *requests,
                                              size_t count, ration_group **group,
                                              ration_error *error);
/* Frees no lease and gives nothing back. NULL is ignored. */
RATION_API void ration_group_free(ration_group *group);

/* Returns the group's new `status`. In one process, the takes that wait for a limit stand in line,
 * and only the first asks the store. */
RATION_CHECKED ration_status ration_group_run(ration_group *group, const ration_action *action);
/* Independent operations on groups of one store, in order, and pipelined on Redis. None sleeps: a
 * take is a RATION_BOOK. Each group has its own `status`. */
RATION_API void ration_group_run_batch(ration_group *const *groups, const ration_action *actions,
                                       size_t count);

/* The text of the last take's receipt, which lives until the next; NULL if it has none. */
RATION_API const char *ration_group_receipt(ration_group *group);
/* Whether a lease under RATION_HOLD is known to be lost. It never waits. */
RATION_API bool ration_group_lost(const ration_group *group);

/* ---- Event loops ----------------------------------------------------------------------------- */

/* A queue runs groups' operations for an event loop, which never has to wait. What cannot be done
 * at once goes to threads of the library, which keep the waiters' times and pipeline all that goes
 * to Redis. It is for one thread, and for the process that opened it, which closes it before the
 * store. A store with a clock or a connection of your own has none. */
typedef struct ration_queue ration_queue;

/* `*fd` becomes readable when ration_queue_next() has a group. While the store's queues have
 * `max_pending` operations (0 for no limit), a take is as with RATION_NO_WAIT. If that many are
 * waiting for the store itself, or after five seconds of that, a take or a peek is left to
 * `on_failure`. */
RATION_CHECKED ration_status ration_queue_open(ration_store *store, size_t max_pending,
                                               ration_queue **queue, int *fd, ration_error *error);
/* Cancels the takes that wait, and waits for all else. Groups that it still has are the caller's
 * again, to free. */
RATION_API void ration_queue_close(ration_queue *queue);

/* True if the operation is over already. Otherwise leave the group alone until it comes back. */
RATION_API bool ration_queue_submit(ration_queue *queue, ration_group *group,
                                    const ration_action *action);
/* A group whose operation is over, or NULL. Call it until then. */
RATION_API ration_group *ration_queue_next(ration_queue *queue);
/* Cuts a submitted take's wait short, as by RATION_CANCEL, and does nothing to any other operation.
 * The group still comes back, and may have been accepted just before. NULL stands for all. Unless
 * `within_us` is 0, a take is spared for as long as its sleeps end within that time from now. */
RATION_API void ration_queue_cancel(ration_queue *queue, ration_group *group, int64_t within_us);

/* ---- Blocks ---------------------------------------------------------------------------------- */

/* Refuses the key's takes under the policy for `duration_us`, 1 ms to RATION_MAX_DURATION, unless
 * it is blocked for longer already. `ends_in_us`, which may be NULL, gets what holds now.
 *
 * A key such as "203.0.113.0/24" blocks the clients of that network, whatever their keys. With a
 * NULL policy, a network or an address is blocked under every policy. */
RATION_CHECKED ration_status ration_block(ration_store *store, const ration_policy *policy,
                                          const void *key, size_t key_len, int64_t duration_us,
                                          int64_t *ends_in_us, ration_error *error);
/* Ends the block and forgets the key's offences. Its counts stay. `was_blocked` may be NULL. */
RATION_CHECKED ration_status ration_unblock(ration_store *store, const ration_policy *policy,
                                            const void *key, size_t key_len, bool *was_blocked,
                                            ration_error *error);

/* Only the library makes one, so it can grow. Where a store had no room for the text, `key` is
 * NULL, and so is `policy` unless the caller named one. `policy` is "" for a key under plain rules,
 * and "*" for a network under every policy. */
typedef struct ration_block_entry {
    const char *policy;
    const void *key;
    size_t key_len;
    int64_t ends_in_us;
    const char *tier; /* of an override; NULL for a block */
} ration_block_entry;

/* Calls `visit` for each block of the policy, or of every policy if that is NULL, in no order and
 * until it returns false. The entry lives for that call, during which no lock is held. */
typedef bool ration_block_visitor(void *context, const ration_block_entry *entry);
RATION_CHECKED ration_status ration_list_blocks(ration_store *store, const ration_policy *policy,
                                                ration_block_visitor *visit, void *context,
                                                ration_error *error);

/* Puts a key in a tier of the policy for `duration_us`, whatever the tiers file says. The key may
 * be a network. A NULL `tier` ends the override; `existed`, which may be NULL, tells if there was
 * one. Like a network's block, it reaches every process within a second. It holds for groups, and
 * for the requests of ration_config_match() as they come. */
RATION_CHECKED ration_status ration_override_tier(ration_store *store, const ration_policy *policy,
                                                  const void *key, size_t key_len, const char *tier,
                                                  int64_t duration_us, bool *existed,
                                                  ration_error *error);
/* As ration_list_blocks(). */
RATION_CHECKED ration_status ration_list_overrides(ration_store *store, const ration_policy *policy,
                                                   ration_block_visitor *visit, void *context,
                                                   ration_error *error);

/* ---- Looking after a store ------------------------------------------------------------------- */

/* Releases expired keys now; `released` may be NULL. Local stores also do so as they go. Redis does
 * it by itself, and reports 0. */
RATION_CHECKED ration_status ration_purge(ration_store *store, uint64_t *released,
                                          ration_error *error);

/* Here a key counts once for each of its states, and once more for a state that has receipts.
 */
typedef struct ration_stats {
    uint64_t capacity;  /* keys that a file holds before it has to grow; 0 for memory: */
    uint64_t live_keys; /* not counting those that have expired */
    uint64_t log_space; /* bytes that a file has for sliding logs and receipts; 0 for memory: */
    uint64_t log_space_used; /* bytes */
    uint64_t size;           /* bytes that the whole store occupies */
    uint64_t max_size;       /* its ceiling: the bytes that it may grow to, and at least `size` */
    uint64_t format;         /* of a store file; 0 for memory: */
    /* Live keys from format 1, which ration_count_keys() leaves out: their policy is not known
     * until they are next used. */
    uint64_t unattributed_keys;
} ration_stats;

/* These two read a whole local store, a part at a time, while takes go on. On Redis they are
 * RATION_INVALID. ration_verify() returns RATION_DAMAGED with the first fault that it finds. */
RATION_CHECKED ration_status ration_measure(ration_store *store, ration_stats *stats,
                                            ration_error *error);
RATION_CHECKED ration_status ration_verify(ration_store *store, ration_error *error);

/* These two read the whole of any store, a part at a time, and count each key once. The first
 * writes a number for each policy. The second forgets all of one policy's keys and blocks, and
 * frees their room; `cleared` may be NULL. */
RATION_CHECKED ration_status ration_count_keys(ration_store *store,
                                               const ration_policy *const *policies, size_t count,
                                               uint64_t *live_keys, ration_error *error);
RATION_CHECKED ration_status ration_clear_policy(ration_store *store, const ration_policy *policy,
                                                 uint64_t *cleared, ration_error *error);

/* A store grows by itself. This enlarges a file ahead of time, or past its ceiling, while every
 * process goes on using it. 0 leaves that size as it is, as does less than it has grown to by
 * itself. Less than was asked for before is RATION_INVALID, as Redis is. */
RATION_CHECKED ration_status ration_resize(ration_store *store, uint64_t keys, uint64_t log_space,
                                           ration_error *error);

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

/* One line of a policy file, such as {"policy login", "penalty", "1m, 1h"}. The value is taken as
 * it is: it has no quotes or comments. */
typedef struct ration_setting {
    const char *section;
    const char *name;
    const char *value;
} ration_setting;

/* The same for policies that are made in code. A section's settings stand together. */
RATION_CHECKED ration_status ration_config_make(const ration_setting *settings, size_t count,
                                                ration_config **config, ration_error *error);
RATION_API void ration_config_free(ration_config *config);

/* Whether a file that it was read from, such as one of tiers, has changed since. */
RATION_API bool ration_config_is_stale(const ration_config *config);

/* Finds what ration_open() or the server would reject, without reaching a store. `warn`, which may
 * be NULL, is told of whatever is allowed but is unlikely to be meant. */
typedef void ration_warning(void *context, const char *message);
RATION_CHECKED ration_status ration_config_check(const ration_config *config, ration_warning *warn,
                                                 void *context, ration_error *error);

/* Writes the file as it was understood, defaults included and secrets masked, as snprintf() does:
 * at most `size` bytes, and returns the length of the whole. */
RATION_API size_t ration_config_format(const ration_config *config, char *text, size_t size);

/* Finds a policy by name, in any letter case. An unknown one is RATION_INVALID. */
RATION_CHECKED ration_status ration_config_policy(const ration_config *config, const char *name,
                                                  const ration_policy **policy,
                                                  ration_error *error);

/* A request for `key` under the policy, with a cost of 1 and the policy's wait. Policies never
 * share counts, with each other or with plain rules. */
RATION_API ration_request ration_policy_request(const ration_policy *policy, const void *key,
                                                size_t key_len);

/* The later a source stands, the better its value tells one customer from another. From
 * RATION_KEY_QUERY on, a value is stored and shown only as a digest. */
typedef enum ration_key_source RATION_GROWS {
    RATION_KEY_GLOBAL = 0,
    RATION_KEY_IP,
    RATION_KEY_METHOD,
    RATION_KEY_PATH,
    RATION_KEY_HOST,
    RATION_KEY_QUERY,
    RATION_KEY_COOKIE,
    RATION_KEY_VARIABLE,
    RATION_KEY_HEADER
} ration_key_source;

typedef struct ration_key_part {
    ration_key_source source;
    const char *name; /* of a parameter, cookie, variable or header; else NULL */
} ration_key_part;

/* What a policy needs of whoever applies it to HTTP requests. */
#define RATION_NEEDS_STATUS UINT32_C(1)    /* `refund` or `count`: the response's status */
#define RATION_NEEDS_END UINT32_C(2)       /* a lease: to be told when the response ends */
#define RATION_NEEDS_COSTS UINT32_C(4)     /* a rule with a unit */
#define RATION_NEEDS_VARIABLES UINT32_C(8) /* key = variable:NAME */

/* A policy or one of its tiers. Only the library makes one, so it can grow. */
typedef struct ration_policy_info {
    const char *name; /* in lower case */
    const char *tier; /* NULL unless it is a tier */
    size_t index;     /* the policy's place in the file */
    const ration_rule *rules;
    size_t rule_count;
    const ration_policy *const *tiers; /* all of the policy's */
    size_t tier_count;
    bool shadow;
    bool denies; /* it is a tier that is `deny` */
    bool has_match;
    uint32_t needs; /* RATION_NEEDS_ flags, of the policy and all its tiers */
    /* Settings as ration_config_format() spells them. */
    const char *key;    /* "ip", "header:X-Api-Key+path" */
    const char *refund; /* "2xx, 3xx", or NULL */
    const char *count;  /* "404", or NULL */
    const ration_key_part *key_parts;
    size_t key_part_count;
    const char *const *match_headers; /* the names in its `match_header` */
    size_t match_header_count;
    int ipv4_prefix;
    int ipv6_prefix;
} ration_policy_info;

RATION_API const ration_policy_info *ration_policy_describe(const ration_policy *policy);
/* Whether its `refund` has that status. */
RATION_API bool ration_policy_refunds(const ration_policy *policy, int http_status);

/* Names the policy that middleware makes of a rule: "100-min" for "100/min". Limits that are meant
 * apart differ in their `place`, such as "shop GET /search", which may be NULL. Returns `name`. */
RATION_API char *ration_name_policy(const char *rules, const char *place,
                                    char name[RATION_TEXT_SIZE]);

/* The policy with the limits of one of its tiers, and the same name, counts and blocks. An unknown
 * tier is RATION_INVALID. One that is `unlimited` or `deny` has no rules, and a limit of 0. */
RATION_CHECKED ration_status ration_policy_tier(const ration_policy *policy, const char *name,
                                                const ration_policy **tier, ration_error *error);

/* `count` may be NULL. */
RATION_API const ration_rule *ration_policy_rules(const ration_policy *policy, size_t *count);

typedef enum ration_headers RATION_GROWS {
    RATION_HEADERS_IETF_11 = 0, /* RateLimit: "api";r=50;t=30 */
    RATION_HEADERS_IETF_12 = 1, /* RateLimit: "api";a=50;w=30 */
    RATION_HEADERS_X_RATELIMIT = 2,
    RATION_HEADERS_NONE = 3
} ration_headers;

/* The [server] section, with its defaults. Only the library makes one, so it can grow. */
typedef struct ration_server_settings {
    const char *listen; /* HOST:PORT or unix:PATH */
    const char *token;  /* from `token` or `token_file`; NULL if there is none */
    int64_t workers;    /* 0 for one per processor */
    int64_t max_connections;
    int64_t idle_timeout_us;
    ration_headers headers;
    const char *access_log;     /* an absolute path, or NULL */
    const char *log_format;     /* of that log, as for ration replay; NULL to recognise it */
    const char *address_header; /* "X-Forwarded-For" unless the file names another */
} ration_server_settings;

/* Only the library makes one, so it can grow. */
typedef struct ration_config_info {
    const ration_policy *const *policies; /* in the order of the file */
    size_t policy_count;
    const char *store_url; /* for ration_open(); NULL if the file names none */
    ration_server_settings server;
    bool has_match; /* some policy has */
    uint32_t needs; /* of the policies that have a `match` */
} ration_config_info;

RATION_API const ration_config_info *ration_config_describe(const ration_config *config);

/* For a front end that starts, and can meet the RATION_NEEDS_ flags in `met`: RATION_INVALID, with
 * the cause and the way out, if `policy` needs more. NULL stands for all that have a `match`. */
RATION_CHECKED ration_status ration_config_check_needs(const ration_config *config,
                                                       const ration_policy *policy, uint32_t met,
                                                       ration_error *error);

/* ---- From a client's address to a key -------------------------------------------------------- */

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

/* ---- From an HTTP request to its policies, and from a result to header fields ---------------- */

/* `method`, `host` and `target` come from a gateway's X-Forwarded-Method, -Host and -Uri, provided
 * that `peer` is a trusted proxy, and not from the fields of those names. */
#define RATION_FORWARDED UINT32_C(1)
/* `peer` is the client, since the caller has seen through any proxies itself. */
#define RATION_PEER_IS_CLIENT UINT32_C(2)

/* A request as it arrived. A part that is not known is NULL. */
typedef struct ration_http_request {
    const char *method;
    const char *host;
    const char *target;  /* "/path?query" or a whole URL, still percent-encoded */
    ration_address peer; /* loopback for a Unix socket */
    const ration_header *headers;
    size_t header_count;
    uint32_t flags; /* RATION_FORWARDED, RATION_PEER_IS_CLIENT, or 0 */
    /* The application's own key, such as its user's id, for each policy that does not set `key`.
     * It is counted as "app:" and this text. An empty one leaves the address. */
    const void *key;
    size_t key_len;
    /* For the policies that have this tier. It is RATION_INVALID if none in the file has. */
    const char *tier;
    /* Where the application is mounted, decoded: "/api". `target` is the whole path, and patterns
     * are compared with it both with and without this prefix. */
    const char *mount;
    /* For key = variable:NAME. It returns the value, which lives until the match returns, or NULL.
     * `name` is that of the policy's ration_key_part. */
    const char *(*variable)(void *context, const char *name, size_t *len);
    /* If set, it is asked about each policy that would apply, and false leaves that one out. */
    bool (*applies)(void *context, const ration_policy *policy);
    void *context;
} ration_http_request;

/* What an HTTP request has to pass. Only the library makes one, so it can grow. */
typedef struct ration_match {
    ration_address client; /* behind any trusted proxies */
    /* For ration_take_all(): each has a policy or its tier, the client's key, a cost of 1 and the
     * policy's wait. A shadow policy accepts if the store fails. The caller may change them. */
    ration_request *requests;
    size_t count;
    const ration_policy *const *exempt; /* those that match, but exempt this client */
    size_t exempt_count;
} ration_match;

/* Finds the policies whose `match` fits the request and whose `skip` does not, in the order of the
 * file. A request without a path is RATION_INVALID. If `policy` is not NULL it alone applies,
 * whatever its patterns. The match keeps nothing of `request`, and must not outlive `config`. */
RATION_CHECKED ration_status ration_config_match(const ration_config *config,
                                                 const ration_policy *policy,
                                                 const ration_http_request *request,
                                                 ration_match **match, ration_error *error);
RATION_API void ration_match_free(ration_match *match);

/* The same as a group, which may have no members. RATION_TAKE it before the response, and
 * RATION_FINISH it with the response's status if it `needs_finish`. */
RATION_CHECKED ration_status ration_group_match(ration_store *store, const ration_config *config,
                                                const ration_policy *policy,
                                                const ration_http_request *request,
                                                ration_group **group, ration_error *error);

/* Calls `add` for each field that belongs in the response to ration_take_all()'s `result`:
 * Retry-After, and those of the style. Shadow policies have none. The strings live for that call.
 */
typedef void ration_header_adder(void *context, const char *name, const char *value);
RATION_API void ration_response_headers(ration_headers style, const ration_request *requests,
                                        size_t count, const ration_result *result,
                                        ration_header_adder *add, void *context);

/* The same for groups that one request has met, after their takes: one set of fields, for the limit
 * that binds among them all. */
RATION_API void ration_group_headers(const ration_group *const *groups, size_t count,
                                     ration_headers style, ration_header_adder *add, void *context);

/* ---- Watching a gateway ---------------------------------------------------------------------- */

/* A tally keeps a gateway's metrics and top keys, and bounds its log. It is shared memory without a
 * lock: any thread may use it, on both sides of fork(), and any process may be killed. */
typedef struct ration_tally ration_tally;

/* With a `policy_file`, a process that has that file's tally open gets the same counts again, and
 * `ration top` can find them: RATION_OPEN_EXISTING looks in all processes that the caller may look
 * at, and makes no new one. On failure `*tally` is NULL. */
RATION_CHECKED ration_status ration_tally_open(const char *policy_file, uint32_t flags,
                                               ration_tally **tally, ration_error *error);
RATION_API void ration_tally_close(ration_tally *tally); /* NULL is ignored */

/* Counts a group's take, however it ended. `took_us` includes its wait, and is negative if it is
 * not known. `log` gets a line when a key begins to be refused or blocked, up to 50 a second of
 * each, and one a second while the store fails. It returns false if it had to drop the line. */
typedef bool ration_logger(void *context, const char *line);
RATION_API void ration_tally_add(ration_tally *tally, const ration_group *group, int64_t took_us,
                                 ration_logger *log, void *context);

/* The only one of these that waits. It tries the store and, with a `config`, reads its fill and
 * each policy's live keys, unless that would take more than a hundredth of the time. */
RATION_API ration_status ration_tally_check(ration_tally *tally, ration_store *store,
                                            const ration_config *config, ration_error *error);
/* RATION_OK, or how the store is failing by the latest check and the last second's takes. */
RATION_API ration_status ration_tally_health(const ration_tally *tally);

typedef enum ration_report RATION_GROWS {
    RATION_REPORT_METRICS = 0, /* Prometheus's text */
    RATION_REPORT_TOP          /* JSON: the most refused keys, and the busiest keys and networks */
} ration_report;

/* Returns text for the caller to free(), or NULL without memory. */
RATION_API char *ration_tally_report(ration_tally *tally, const ration_config *config,
                                     ration_report report);

/* ---- Redis, on a connection of your own ------------------------------------------------------ */

typedef enum ration_reply RATION_GROWS {
    RATION_REPLY_FAILED = 0, /* there was no reply, or not a string: the text says what happened */
    RATION_REPLY_STRING = 1, /* the text is the server's string */
    RATION_REPLY_ERROR = 2   /* the text is the server's error, such as "NOSCRIPT No matching..." */
} ration_reply;

/* Sends one command exactly as given, once, and writes the reply to `text` as snprintf() would.
 * The command is always EVALSHA or EVAL, and its reply a string without a NUL, or an error.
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
