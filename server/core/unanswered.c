#include "unanswered.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BUCKETS 16384
#define MAX_SEARCH 4096 /* through a bucket, under the lock */

TAILQ_HEAD(request_list, unanswered);

struct unanswered_table {
    pthread_mutex_t lock;
    size_t size;
    struct request_list by_age;
    struct request_list buckets[BUCKETS];
};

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

struct likeness likeness_of(const ration_config *config, const ration_http_request *request)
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
    const char *method = request->method;
    return (struct likeness){hash, method != NULL ? fold_text(0, method, strlen(method)) : 0};
}

struct likeness likeness_from(struct likeness likeness, const ration_address *client)
{
    char text[RATION_TEXT_SIZE];
    likeness.hash = fold_text(likeness.hash, text, ration_address_key(client, 128, text));
    return likeness;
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

struct unanswered *unanswered_make(ration_group *group, struct loaded_config *loaded,
                                   struct likeness likeness, int64_t now_us)
{
    const char *receipt = ration_group_receipt(group);
    if (receipt == NULL)
        receipt = "";
    size_t size = sizeof(struct unanswered) + strlen(receipt) + 1;
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        count += sees_response(group->members[i]);
        size +=
            sees_response(group->members[i]) ? sizeof(struct part) + group->members[i]->key_len : 0;
    }
    struct unanswered *request = malloc(size);
    if (request == NULL)
        return NULL;
    loaded->holders++;
    *request = (struct unanswered){size, loaded, *group->client, .likeness = likeness,
                                   .seen_at_us = now_us};
    char *text = (char *)(request->parts + count);
    for (size_t i = 0; i < group->count; i++) {
        const ration_member *member = group->members[i];
        if (!sees_response(member))
            continue;
        request->parts[request->count++] = (struct part){member->policy, text, member->key_len};
        text = mempcpy(text, member->key, member->key_len);
    }
    request->receipt = text;
    keep_receipts(group, receipt, text);
    return request;
}

void unanswered_drop(struct unanswered *request)
{
    loaded_config_drop(request->loaded);
    free(request);
}

/* ---- The table ------------------------------------------------------------------------------- */

struct unanswered_table *unanswered_table_make(void)
{
    struct unanswered_table *table = calloc(1, sizeof *table);
    if (table == NULL)
        return NULL;
    pthread_mutex_init(&table->lock, NULL);
    TAILQ_INIT(&table->by_age);
    for (size_t i = 0; i < BUCKETS; i++)
        TAILQ_INIT(&table->buckets[i]);
    return table;
}

void unanswered_table_free(struct unanswered_table *table)
{
    if (table == NULL)
        return;
    for (struct unanswered *request; (request = unanswered_take_older(table, INT64_MAX)) != NULL;)
        unanswered_drop(request);
    free(table);
}

static void leave(struct unanswered_table *table, struct unanswered *request)
{
    TAILQ_REMOVE(&table->by_age, request, by_age);
    TAILQ_REMOVE(&table->buckets[request->likeness.hash % BUCKETS], request, in_bucket);
    table->size -= request->size;
}

static struct unanswered *remove_and_unlock(struct unanswered_table *table,
                                            struct unanswered *request)
{
    if (request != NULL)
        leave(table, request);
    pthread_mutex_unlock(&table->lock);
    return request;
}

static struct unanswered *take_excess(struct unanswered_table *table)
{
    return remove_and_unlock(table, table->size > MAX_UNANSWERED_SIZE ? TAILQ_FIRST(&table->by_age)
                                                                      : NULL);
}

size_t unanswered_put(struct unanswered_table *table, struct unanswered *request, bool back)
{
    struct request_list *bucket = &table->buckets[request->likeness.hash % BUCKETS];
    pthread_mutex_lock(&table->lock);
    TAILQ_INSERT_TAIL(&table->by_age, request, by_age);
    if (back)
        TAILQ_INSERT_HEAD(bucket, request, in_bucket);
    else
        TAILQ_INSERT_TAIL(bucket, request, in_bucket);
    table->size += request->size;
    size_t dropped = 0;
    for (struct unanswered *oldest; (oldest = take_excess(table)) != NULL; dropped++) {
        unanswered_drop(oldest);
        pthread_mutex_lock(&table->lock);
    }
    return dropped;
}

struct unanswered *unanswered_take(struct unanswered_table *table, struct likeness likeness)
{
    pthread_mutex_lock(&table->lock);
    struct unanswered *request = TAILQ_FIRST(&table->buckets[likeness.hash % BUCKETS]);
    for (size_t left = MAX_SEARCH; request != NULL; left--) {
        uint64_t method = request->likeness.method;
        if (request->likeness.hash == likeness.hash &&
            (method == likeness.method || method == 0 || likeness.method == 0))
            break;
        request = left > 0 ? TAILQ_NEXT(request, in_bucket) : NULL;
    }
    return remove_and_unlock(table, request);
}

struct unanswered *unanswered_take_older(struct unanswered_table *table, int64_t than_us)
{
    pthread_mutex_lock(&table->lock);
    struct unanswered *oldest = TAILQ_FIRST(&table->by_age);
    return remove_and_unlock(table, oldest != NULL && oldest->seen_at_us < than_us ? oldest : NULL);
}
