/* Answers that take several calls to the store. */
#include "json.h"

#include <stdlib.h>

static ration_status hand_over(json_t *made, ration_status status, json_t **json,
                               ration_error *error)
{
    if (status == RATION_OK && made == NULL) {
        *error = (ration_error){RATION_NO_MEMORY, "out of memory"};
        status = RATION_NO_MEMORY;
    }
    if (status != RATION_OK)
        json_decref(made);
    *json = status == RATION_OK ? made : NULL;
    return status;
}

/* ---- Blocks and overrides -------------------------------------------------------------------- */

struct listing {
    json_t *rows;
    size_t max_rows;
    bool truncated;
};

static bool add_row(void *context, const ration_block_entry *entry)
{
    struct listing *listing = context;
    if (json_array_size(listing->rows) == listing->max_rows) {
        listing->truncated = true;
        return false;
    }
    json_t *row = json_pack("{s:s?, s:o, s:s*}", "policy", entry->policy, "key",
                            json_of_key(entry->key, entry->key_len), "tier", entry->tier);
    listing->rows = json_with_item(listing->rows, json_with_end(row, entry->ends_in_us));
    return listing->rows != NULL;
}

static json_t *json_of_listing(const char *name, const struct listing *listing)
{
    json_t *json = json_with(json_object(), name, listing->rows);
    return listing->truncated ? json_with(json, "truncated", json_true()) : json;
}

ration_status json_ask_blocks(ration_store *store, const ration_policy *policy, size_t max_rows,
                              json_t **json, ration_error *error)
{
    struct listing listing = {json_array(), max_rows, false};
    ration_status status = ration_list_blocks(store, policy, add_row, &listing, error);
    return hand_over(json_of_listing("blocks", &listing), status, json, error);
}

ration_status json_ask_overrides(ration_store *store, const ration_policy *policy, size_t max_rows,
                                 json_t **json, ration_error *error)
{
    struct listing listing = {json_array(), max_rows, false};
    ration_status status = ration_list_overrides(store, policy, add_row, &listing, error);
    return hand_over(json_of_listing("overrides", &listing), status, json, error);
}

ration_status json_ask_unblock(ration_store *store, const ration_config *config,
                               const ration_policy *policy, const void *key, size_t key_len,
                               json_t **json, ration_error *error)
{
    bool any = false;
    ration_status status = ration_unblock(store, policy, key, key_len, &any, error);
    const ration_config_info *file =
        policy == NULL && config != NULL ? ration_config_describe(config) : NULL;
    for (size_t i = 0; file != NULL && i < file->policy_count && status == RATION_OK; i++) {
        bool was_blocked = false;
        status = ration_unblock(store, file->policies[i], key, key_len, &was_blocked, error);
        any |= was_blocked;
    }
    return hand_over(json_pack("{s:b}", "unblocked", any), status, json, error);
}

/* ---- The store's fill ------------------------------------------------------------------------ */

static json_t *json_of_fill(const char *name, const ration_stats *stats)
{
    return json_pack(
        "{s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I}", "store", json_of_message(name), "capacity",
        (json_int_t)stats->capacity, "live_keys", (json_int_t)stats->live_keys, "log_space",
        (json_int_t)stats->log_space, "log_space_used", (json_int_t)stats->log_space_used, "size",
        (json_int_t)stats->size, "max_size", (json_int_t)stats->max_size, "format",
        (json_int_t)stats->format, "unattributed_keys", (json_int_t)stats->unattributed_keys);
}

static ration_status add_live_keys(ration_store *store, const ration_config_info *config,
                                   json_t **json, ration_error *error)
{
    uint64_t *live_keys = calloc(config->policy_count + 1, sizeof *live_keys);
    json_t *rows = live_keys != NULL ? json_array() : NULL;
    ration_status status = RATION_OK;
    if (rows != NULL && config->policy_count > 0)
        status = ration_count_keys(store, config->policies, config->policy_count, live_keys, error);
    for (size_t i = 0; rows != NULL && i < config->policy_count; i++)
        rows = json_with_item(rows, json_pack("{s:s, s:I}", "policy",
                                              ration_policy_describe(config->policies[i])->name,
                                              "live_keys", (json_int_t)live_keys[i]));
    free(live_keys);
    *json = json_with(*json, "policies", rows);
    return status;
}

ration_status json_ask_stats(ration_store *store, const ration_config *config, json_t **json,
                             ration_error *error)
{
    const ration_store_info *info = ration_store_describe(store);
    bool measures = info->is_local || config == NULL;
    ration_stats stats = {0};
    ration_status status = measures ? ration_measure(store, &stats, error) : RATION_OK;
    json_t *made = measures ? json_of_fill(info->name, &stats)
                            : json_pack("{s:o}", "store", json_of_message(info->name));
    if (status == RATION_OK && config != NULL)
        status = add_live_keys(store, ration_config_describe(config), &made, error);
    return hand_over(made, status, json, error);
}

/* ---- One client under every policy ----------------------------------------------------------- */

static json_t *json_of_standing(const ration_policy *policy, const ration_group *group)
{
    static const char *const sources[] = {[RATION_TIER_NAMED] = "named",
                                          [RATION_TIER_FILE] = "file",
                                          [RATION_TIER_OVERRIDE] = "override"};
    if (group->count == 0)
        return json_pack("{s:s, s:n, s:n, s:n, s:i, s:n, s:b, s:b}", "policy",
                         ration_policy_describe(policy)->name, "key", "tier", "tier_source", "used",
                         0, "remaining", "blocked", false, "exempt", true);
    const ration_member *member = group->members[0];
    return json_with(json_of_member(member), "tier_source",
                     json_pack("s?", sources[member->tier_source]));
}

/* Figures that a failure policy made up would mislead. */
static ration_status add_standing(ration_store *store, const ration_config *config,
                                  const ration_policy *policy, const ration_http_request *request,
                                  json_t **json, ration_error *error)
{
    ration_group *group;
    if (ration_group_match(store, config, policy, request, &group, error) != RATION_OK)
        return error->status;
    ration_status status = ration_group_run(group, &(ration_action){.operation = RATION_PEEK});
    if (status == RATION_OK && group->result.cause != RATION_FULL)
        status = group->result.cause;
    *error = group->error;
    *json = json_with(*json, "client", json_of_address(group->client));
    json_t *rows = json_incref(json_object_get(*json, "policies"));
    *json = json_with(*json, "policies", json_with_item(rows, json_of_standing(policy, group)));
    ration_group_free(group);
    return status;
}

ration_status json_ask_status(ration_store *store, const ration_config *config,
                              const ration_policy *policy, const ration_http_request *request,
                              json_t **json, ration_error *error)
{
    const ration_config_info *info = ration_config_describe(config);
    ration_http_request visit = *request;
    if (visit.target == NULL)
        visit.target = "/";
    json_t *made = json_pack("{s:n, s:[]}", "client", "policies");
    ration_status status = RATION_OK;
    for (size_t i = 0; i < info->policy_count && status == RATION_OK; i++)
        if (policy == NULL || policy == info->policies[i])
            status = add_standing(store, config, info->policies[i], &visit, &made, error);
    return hand_over(made, status, json, error);
}
