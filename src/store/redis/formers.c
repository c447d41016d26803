/* What formats 1 and 2 kept under names that a task does not declare: a hash under a secret key's
 * plain text, or a count under a bare name. These may lie on other servers, so they are fetched by
 * evals of their own, and only when a script asks for them. */
#include "base/scan.h"
#include "store/redis/handle.h"

#include <stdlib.h>

#define WITHOUT_FORMER_PLACES 65536

/* Behind a sharding proxy a bare name is not on its hash's server, and a script finds nothing
 * there. Reading it apart costs two more round trips for each new window. Until it is known that
 * there is no such proxy, windows longer than this pay that; and each handle finds out after a few.
 */
#define SHORT_WINDOW_US RATION_HOUR
#define READS_BEFORE_SURVEY 4

static uint64_t digest_of_key(const struct call *call)
{
    return siphash(call->scope->salt, call->key, call->key_len).word[0] | 1;
}

static bool is_without_former(const struct redis_store *store, const struct call *call)
{
    _Atomic uint64_t *digests = store->without_former;
    uint64_t digest = digest_of_key(call);
    return digests != NULL && digests[digest / 2 % WITHOUT_FORMER_PLACES] == digest;
}

static void note_without_former(struct redis_store *store, const struct call *call)
{
    _Atomic uint64_t *digests = store->without_former;
    if (digests == NULL) {
        _Atomic uint64_t *made = calloc(WITHOUT_FORMER_PLACES, sizeof *made);
        if (!atomic_compare_exchange_strong(&store->without_former, &digests, made))
            free(made);
        digests = store->without_former;
    }
    uint64_t digest = digest_of_key(call);
    if (digests != NULL)
        digests[digest / 2 % WITHOUT_FORMER_PLACES] = digest;
}

void formers_prepare(const struct redis_store *store, struct task *task)
{
    bool may_be_sharded = store->servers == SERVERS_SEVERAL ||
                          (store->servers == SERVERS_UNKNOWN && !store->base.is_borrowed);
    for (size_t i = 0; i < task->job.count && *store->prefix.space == '\0'; i++) {
        const struct call *call = &task->job.calls[i];
        if (call->former_key != NULL && !is_without_former(store, call))
            task->asking_calls |= UINT32_C(1) << i;
        for (size_t j = 0; j < call->count && may_be_sharded; j++) {
            const ration_rule *rule = call->limits[j].rule;
            task->asks_for_counts |= (rule == NULL || rule->period_us > SHORT_WINDOW_US) &&
                                     may_have_former_count(&store->prefix, call, j);
        }
    }
}

static bool has_second_name(const struct redis_store *store, const struct call *call, size_t index)
{
    return is_counter(call, index) || may_have_former_count(&store->prefix, call, index);
}

bool formers_has_second_names(const struct redis_store *store, const struct task *task)
{
    bool has = false;
    for (size_t i = 0; i < task->job.count; i++)
        for (size_t j = 0; j < task->job.calls[i].count; j++)
            has |= has_second_name(store, &task->job.calls[i], j);
    return has && task->second_names == NULL;
}

/* One command of scripts/move.lua. A hash is exported, then imported under its present name, and
 * only then deleted, so that nothing is lost wherever that stops. Until it is finished, the next
 * call asks again. */
enum command { COUNT, EXISTS, EXPORT, IMPORT, DELETE };

struct errand {
    struct eval eval; /* first, so that a list of errands is one of evals */
    enum command command;
    struct task *task;
    const struct call *call;
    size_t index; /* of the limit, for COUNT and EXISTS */
};

/* Puts a copy of the errand at the front of the list. `text` is for IMPORT. */
static void add_errand(const struct redis_store *store, struct eval **list, struct errand model,
                       const char *text)
{
    static const char *const words[] = {"count", "exists", "export", "import", "delete"};
    const struct call *call = model.call;
    struct home home = {model.command != COUNT ? call->scope : NULL, key_at(call, model.index)};
    if (model.command == EXPORT || model.command == DELETE)
        home.key = (struct key){call->former_key, call->former_key_len};
    struct errand *errand = malloc(sizeof *errand);
    if (errand == NULL) {
        task_fail(model.task, &NO_MEMORY);
        return;
    }
    *errand = model;
    errand->eval =
        (struct eval){.next = *list, .script = &move_script, .is_query = model.command == EXPORT};
    *list = &errand->eval;
    name_add(*list, &store->prefix, home);
    eval_add_word(*list, words[model.command]);
    eval_add_word(*list, text);
}

static void read_second_name(const struct errand *errand)
{
    struct task *task = errand->task;
    struct second_name *name = &task->second_names[errand->call - task->job.calls][errand->index];
    const char *text = errand->eval.reply;
    ration_error error;
    if (!scan_number(&text, &name->count) || !scan_number(&text, &name->closes_at_us)) {
        fail_nonsense(&error, text);
        task_fail(task, &error);
    }
}

/* Uses the reply, and adds the errand that follows, if there is one. */
static void follow_up(struct redis_store *store, struct eval **list, struct errand errand)
{
    if (errand.eval.error.status != RATION_OK) {
        task_fail(errand.task, &errand.eval.error);
    } else if (errand.command == COUNT || errand.command == EXISTS) {
        read_second_name(&errand);
    } else if (errand.command == EXPORT && *errand.eval.reply == '\0') {
        note_without_former(store, errand.call);
    } else if (errand.command != DELETE) {
        errand.command++;
        add_errand(store, list, errand, errand.eval.reply);
    }
}

static void add_errands_of(const struct redis_store *store, struct eval **list, struct task *task)
{
    bool needs_names = formers_has_second_names(store, task);
    if (needs_names)
        task->second_names = calloc(task->job.count, sizeof *task->second_names);
    if (needs_names && task->second_names == NULL) {
        task_fail(task, &NO_MEMORY);
        return;
    }
    for (size_t i = 0; i < task->job.count; i++) {
        struct errand errand = {.command = EXPORT, .task = task, .call = &task->job.calls[i]};
        if (task->asking_calls >> i & 1)
            add_errand(store, list, errand, "");
        for (; needs_names && errand.index < errand.call->count; errand.index++) {
            errand.command = is_counter(errand.call, errand.index) ? EXISTS : COUNT;
            if (has_second_name(store, errand.call, errand.index))
                add_errand(store, list, errand, "");
        }
    }
}

void formers_answer(struct redis_store *store, struct task *tasks, int64_t deadline_us)
{
    struct eval *list = NULL;
    bool needs_survey = false;
    for (struct task *task = tasks; task != NULL; task = task->next) {
        if (task->progress != TASK_ASKING)
            continue;
        task->progress = TASK_WAITING;
        add_errands_of(store, &list, task);
        needs_survey |= task->asks_for_counts && ++store->former_counts_read >= READS_BEFORE_SURVEY;
        task->asking_calls = 0;
        task->asks_for_counts = false;
    }
    while (list != NULL) {
        store->link->run(store->link, list, deadline_us);
        struct eval *sent = list;
        list = NULL;
        for (const struct eval *eval = sent; eval != NULL; eval = eval->next)
            follow_up(store, &list, *(const struct errand *)eval);
        eval_free_list(sent);
    }
    if (needs_survey)
        (void)placement_survey(store, deadline_us, &(ration_error){0});
}
