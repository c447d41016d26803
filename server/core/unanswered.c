#include "unanswered.h"

#include <ctype.h>
#include <stdlib.h>

#define MAX_TABLE_SIZE ((size_t)16 << 20)
#define BUCKETS 16384
#define MAX_SEARCH 4096 /* through a bucket, under the lock */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    size_t size;
    TAILQ_HEAD(request_list, unanswered) by_age;
    struct request_list buckets[BUCKETS];
} tables[TABLE_COUNT];

/* ---- What makes requests alike --------------------------------------------------------------- */

static uint64_t fold(uint64_t hash, unsigned value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* Gateways and logs escape different bytes, as %NN or \xNN, so all are decoded. */
static uint64_t fold_text(uint64_t hash, const char *text, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        unsigned byte = (unsigned char)text[i];
        size_t digits = i + 1 + (byte == '\\');
        bool escapes = digits + 1 < len && (byte == '%' || (byte == '\\' && text[i + 1] == 'x'));
        if (escapes && isxdigit((unsigned char)text[digits]) &&
            isxdigit((unsigned char)text[digits + 1])) {
            byte = (unsigned)strtoul((char[]){text[digits], text[digits + 1], '\0'}, NULL, 16);
            i = digits + 1;
        }
        hash = fold(hash, byte);
    }
    return fold(hash, 256);
}

static uint64_t fold_header(uint64_t hash, const ration_http_request *request, const char *name)
{
    for (size_t i = 0; i < request->header_count; i++) {
        const ration_header *header = &request->headers[i];
        if (header->value_len > 0 && header->name_len == strlen(name) &&
            strncasecmp(header->name, name, header->name_len) == 0)
            return fold_text(hash, header->value, header->value_len);
    }
    return hash;
}

const char *key_part_header(const ration_key_part *part)
{
    if (part->source == RATION_KEY_COOKIE)
        return "Cookie";
    return part->source == RATION_KEY_HEADER ? part->name : NULL;
}

struct likeness likeness_of(const ration_config *config, const ration_http_request *request,
                            const ration_address *client)
{
    const char *target = request->target;
    const char *scheme_end = *target != '/' ? strstr(target, "://") : NULL;
    if (scheme_end != NULL)
        target = scheme_end + 3 + strcspn(scheme_end + 3, "/?");
    target += *target == '/';
    size_t len = strcspn(target, "#");
    uint64_t hash = fold_text(0, target, len - (len > 0 && target[len - 1] == '?'));

    const ration_config_info *info = ration_config_describe(config);
    for (size_t i = 0; info->server.log_format != NULL && i < info->policy_count; i++) {
        const ration_policy_info *policy = ration_policy_describe(info->policies[i]);
        for (size_t p = 0; (policy->needs & RATION_NEEDS_STATUS) && p < policy->key_part_count; p++)
            if (key_part_header(&policy->key_parts[p]) != NULL)
                hash = fold_header(hash, request, key_part_header(&policy->key_parts[p]));
    }
    char address[RATION_TEXT_SIZE];
    hash = fold_text(hash, address, ration_address_key(client, 128, address));
    const char *method = request->method;
    return (struct likeness){hash, method != NULL ? fold_text(0, method, strlen(method)) : 0};
}

/* ---- One request ----------------------------------------------------------------------------- */

/* A shadow that would have refused the request would have seen no response. */
static bool sees_response(const ration_member *member)
{
    return (ration_policy_describe(member->policy)->needs & RATION_NEEDS_STATUS) != 0 &&
           !member->result.shadow_refused;
}

/* A group's receipt is its members', with commas between them. */
static void keep_receipts(const ration_group *group, const char *all, char *kept)
{
    char *end = kept;
    for (size_t i = 0; i < group->count && *all != '\0'; i++) {
        size_t len = strcspn(all, ",");
        if (sees_response(group->members[i]))
            end = mempcpy(stpcpy(end, end != kept ? "," : ""), all, len);
        all += len + (all[len] == ',');
    }
    *end = '\0';
}

void unanswered_add(ration_group *group, struct loaded_config *loaded,
                    const ration_http_request *request)
{
    const char *receipt = or_empty(ration_group_receipt(group));
    size_t size = sizeof(struct unanswered) + strlen(receipt) + 1;
    const ration_member *kept[RATION_MAX_REQUESTS];
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        if (sees_response(group->members[i])) {
            kept[count++] = group->members[i];
            size += sizeof(struct part) + group->members[i]->key_len;
        }
    }
    struct unanswered *made = malloc(size);
    if (made == NULL) {
        service.responses_missed++;
        return;
    }
    loaded->holders++;
    struct likeness likeness = likeness_of(loaded->config, request, group->client);
    *made =
        (struct unanswered){size, loaded, *group->client, likeness, monotonic_us(), .count = count};
    char *text = (char *)(made->parts + count);
    for (size_t i = 0; i < count; i++) {
        made->parts[i] = (struct part){kept[i]->policy, text, kept[i]->key_len};
        text = mempcpy(text, kept[i]->key, kept[i]->key_len);
    }
    made->receipt = text;
    keep_receipts(group, receipt, text);
    unanswered_put(made, false);
}

void unanswered_drop(struct unanswered *request)
{
    loaded_config_drop(request->loaded);
    free(request);
}

/* ---- The tables ------------------------------------------------------------------------------ */

void unanswered_init(void)
{
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        TAILQ_INIT(&tables[table].by_age);
        for (size_t i = 0; i < BUCKETS; i++)
            TAILQ_INIT(&tables[table].buckets[i]);
    }
}

static struct unanswered *remove_and_unlock(enum table table, struct unanswered *request)
{
    if (request != NULL) {
        TAILQ_REMOVE(&tables[table].by_age, request, by_age);
        TAILQ_REMOVE(&tables[table].buckets[request->likeness.hash % BUCKETS], request, in_bucket);
        tables[table].size -= request->size;
    }
    pthread_mutex_unlock(&lock);
    return request;
}

void unanswered_put(struct unanswered *request, bool first)
{
    enum table table = request->refunded_for != 0 ? TABLE_REFUNDED : TABLE_WAITING;
    struct request_list *bucket = &tables[table].buckets[request->likeness.hash % BUCKETS];
    pthread_mutex_lock(&lock);
    TAILQ_INSERT_TAIL(&tables[table].by_age, request, by_age);
    if (first)
        TAILQ_INSERT_HEAD(bucket, request, in_bucket);
    else
        TAILQ_INSERT_TAIL(bucket, request, in_bucket);
    tables[table].size += request->size;
    while (tables[table].size > MAX_TABLE_SIZE) {
        unanswered_drop(remove_and_unlock(table, TAILQ_FIRST(&tables[table].by_age)));
        service.responses_missed += table == TABLE_WAITING;
        pthread_mutex_lock(&lock);
    }
    pthread_mutex_unlock(&lock);
}

struct unanswered *unanswered_take(enum table table, struct likeness likeness)
{
    pthread_mutex_lock(&lock);
    struct unanswered *request = TAILQ_FIRST(&tables[table].buckets[likeness.hash % BUCKETS]);
    for (size_t left = MAX_SEARCH; request != NULL; left--) {
        uint64_t method = request->likeness.method;
        if (request->likeness.hash == likeness.hash &&
            (method == likeness.method || method == 0 || likeness.method == 0))
            break;
        request = left > 0 ? TAILQ_NEXT(request, in_bucket) : NULL;
    }
    return remove_and_unlock(table, request);
}

struct unanswered *unanswered_take_older(enum table table, int64_t than_us)
{
    pthread_mutex_lock(&lock);
    struct unanswered *oldest = TAILQ_FIRST(&tables[table].by_age);
    return remove_and_unlock(table, oldest != NULL && oldest->seen_at_us < than_us ? oldest : NULL);
}
