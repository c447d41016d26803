#include "top.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

/* A key can only be in the one set that its hash picks. */
#define SET_COUNT 512
#define SET_SIZE 8
/* A key that hovers at its limit begins to be refused many times a second. */
#define MIN_QUIET_US (10 * RATION_SECOND)

struct entry {
    uint64_t hash; /* of the policy and the whole key */
    int64_t seen_at_us;
    uint32_t refused[TOP_MINUTES]; /* by minute, as a ring that ends at `seen_at_us` */
    int64_t quiet_until_us;        /* when the refusal that was last news runs out */
    bool blocked;
    struct top_row row; /* without its count */
};

struct set {
    pthread_mutex_t lock;
    struct entry entries[SET_SIZE];
};

struct top {
    uint64_t seed;
    struct set sets[SET_COUNT];
};

struct top *top_make(void)
{
    struct top *top = calloc(1, sizeof *top);
    if (top == NULL || getrandom(&top->seed, sizeof top->seed, 0) < 0) {
        free(top);
        return NULL;
    }
    for (size_t i = 0; i < SET_COUNT; i++)
        pthread_mutex_init(&top->sets[i].lock, NULL);
    return top;
}

void top_free(struct top *top)
{
    free(top);
}

/* No limit depends on this hash: a collision only merges two rows. */
static uint64_t mix(uint64_t hash, const void *text, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        hash = (hash ^ ((const unsigned char *)text)[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

static uint64_t recent_refusals(const struct entry *entry, int64_t now_us)
{
    uint64_t sum = 0;
    int64_t oldest = now_us / RATION_MINUTE - (TOP_MINUTES - 1);
    for (int64_t minute = entry->seen_at_us / RATION_MINUTE, left = TOP_MINUTES;
         minute >= oldest && minute >= 0 && left > 0; minute--, left--)
        sum += entry->refused[minute % TOP_MINUTES];
    return sum;
}

static void advance(struct entry *entry, int64_t now_us)
{
    for (int64_t minute = now_us / RATION_MINUTE, left = TOP_MINUTES;
         minute > entry->seen_at_us / RATION_MINUTE && left > 0; minute--, left--)
        entry->refused[minute % TOP_MINUTES] = 0;
    if (now_us > entry->seen_at_us)
        entry->seen_at_us = now_us;
}

/* The entry with the fewest refusals, and of those the one that was seen longest ago. */
static struct entry *weakest(struct set *set, int64_t now_us)
{
    struct entry *found = NULL;
    uint64_t fewest = 0;
    for (struct entry *entry = set->entries; entry < set->entries + SET_SIZE; entry++) {
        uint64_t refused = recent_refusals(entry, now_us);
        if (found == NULL || refused < fewest ||
            (refused == fewest && entry->seen_at_us < found->seen_at_us)) {
            found = entry;
            fewest = refused;
        }
    }
    return found;
}

static void label(struct top_row *row, const ration_request *request)
{
    snprintf(row->policy, sizeof row->policy, "%s", ration_policy_name(request->policy));
    bool too_long = request->key_len > sizeof row->key;
    row->key_len = too_long ? sizeof row->key : request->key_len;
    memcpy(row->key, request->key, row->key_len);
    if (too_long)
        memset(row->key + row->key_len - 3, '.', 3);
}

static struct entry *find_or_admit(struct set *set, uint64_t hash, const ration_request *request,
                                   int64_t now_us)
{
    for (struct entry *entry = set->entries; entry < set->entries + SET_SIZE; entry++)
        if (entry->hash == hash)
            return entry;
    struct entry *entry = weakest(set, now_us);
    *entry = (struct entry){.hash = hash};
    label(&entry->row, request);
    return entry;
}

bool top_add(struct top *top, const ration_request *request, const ration_result *result,
             int64_t now_us)
{
    const char *name = ration_policy_name(request->policy);
    uint64_t hash = mix(mix(top->seed, name, strlen(name) + 1), request->key, request->key_len);
    struct set *set = &top->sets[hash % SET_COUNT];

    pthread_mutex_lock(&set->lock);
    struct entry *entry = find_or_admit(set, hash, request, now_us);
    advance(entry, now_us);
    entry->refused[entry->seen_at_us / RATION_MINUTE % TOP_MINUTES] += !result->shadow_refused;
    bool news = now_us >= entry->quiet_until_us || result->penalized ||
                (result->blocked && !entry->blocked);
    entry->blocked = result->blocked;
    if (news)
        entry->quiet_until_us =
            now_us +
            (result->retry_after_us > MIN_QUIET_US ? result->retry_after_us : MIN_QUIET_US);
    pthread_mutex_unlock(&set->lock);
    return news;
}

/* Puts the row in its place among `count` sorted ones, and returns how many there are now. */
static size_t rank(struct top_row *rows, size_t count, size_t room, const struct top_row *row,
                   uint64_t refused)
{
    size_t place = count;
    while (place > 0 && rows[place - 1].refused < refused)
        place--;
    if (refused == 0 || place == room)
        return count;
    count += count < room;
    memmove(&rows[place + 1], &rows[place], (count - 1 - place) * sizeof *rows);
    rows[place] = *row;
    rows[place].refused = refused;
    return count;
}

size_t top_list(struct top *top, struct top_row *rows, size_t room, int64_t now_us)
{
    size_t count = 0;
    for (struct set *set = top->sets; set < top->sets + SET_COUNT; set++) {
        pthread_mutex_lock(&set->lock);
        for (const struct entry *entry = set->entries; entry < set->entries + SET_SIZE; entry++)
            count = rank(rows, count, room, &entry->row, recent_refusals(entry, now_us));
        pthread_mutex_unlock(&set->lock);
    }
    return count;
}
