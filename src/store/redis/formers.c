#include "store/redis/formers.h"

#include "base/scan.h"
#include "store/redis/placement.h"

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
    if (digests == NULL)
        return false;
    uint64_t digest = digest_of_key(call);
    return digests[digest / 2 % WITHOUT_FORMER_PLACES] == digest;
}

static void note_without_former(struct redis_store *store, const struct call *call)
{
    _Atomic uint64_t *digests = store->without_former;
    if (digests == NULL) {
        _Atomic uint64_t *made = calloc(WITHOUT_FORMER_PLACES, sizeof *made);
        if (atomic_compare_exchange_strong(&store->without_former, &digests, made))
            digests = made;
        else
            free(made);
    }
    uint64_t digest = digest_of_key(call);
    if (digests != NULL)
        digests[digest / 2 % WITHOUT_FORMER_PLACES] = digest;
}

void formers_prepare(struct redis_store *store, struct step *step)
{
    bool may_be_sharded = store->servers == SERVERS_SEVERAL ||
                          (!store->base.is_borrowed && !placement_keeps_names_together(store));
    for (size_t i = 0; i < step->count && *store->space == '\0'; i++) {
        const struct call *call = &step->calls[i];
        if (call->former_key != NULL && !is_without_former(store, call))
            step->asking_calls |= UINT32_C(1) << i;
        for (const struct limit *limit = call->limits; limit < call->limits + call->count; limit++)
            step->asks_for_counts |=
                may_be_sharded && may_have_former_count(store->prefix, call, limit) &&
                (limit->rule == NULL || limit->rule->period_us > SHORT_WINDOW_US);
    }
}

static bool has_second_name(const struct redis_store *store, const struct call *call,
                            const struct limit *limit)
{
    return is_counter(call, limit) || may_have_former_count(store->prefix, call, limit);
}

bool formers_has_second_names(const struct redis_store *store, const struct step *step)
{
    bool has = false;
    for (const struct call *call = step->calls; call < step->calls + step->count; call++)
        for (size_t i = 0; i < call->count; i++)
            has |= has_second_name(store, call, &call->limits[i]);
    return has && step->second_names == NULL;
}

/* One name to look under. A hash is read, then written under its present name, and only then
 * deleted, so that nothing is lost wherever that stops. Until it is finished, the next call asks
 * again. */
struct errand {
    struct task *task;
    const struct call *call;
    struct second_name *second_name; /* NULL for a hash */
    struct eval *eval;               /* NULL once it is over */
};

struct errands {
    struct redis_store *store;
    int64_t deadline_us;
    struct errand each[LINK_BATCH];
    size_t count;
};

static void give(const struct errands *errands, struct errand *errand, struct home home,
                 const char *command, const char *text)
{
    struct eval *eval = request_move(errands->store->prefix, home, command, text);
    eval_free(errand->eval);
    errand->eval = eval;
    if (eval != NULL)
        eval->slot = placement_slot(errands->store, home.key);
    else
        task_fail_no_memory(errand->task);
}

static void end(struct errand *errand)
{
    eval_free(errand->eval);
    errand->eval = NULL;
}

static void send_errands(struct errands *errands)
{
    struct eval *evals[LINK_BATCH];
    size_t count = 0;
    for (size_t i = 0; i < errands->count; i++)
        if (errands->each[i].eval != NULL)
            evals[count++] = errands->each[i].eval;
    if (count > 0)
        errands->store->link->run(errands->store->link, evals, count, errands->deadline_us);
    for (struct errand *errand = errands->each; errand < errands->each + errands->count; errand++) {
        if (errand->eval != NULL && errand->eval->error.status != RATION_OK) {
            task_fail(errand->task, &errand->eval->error);
            end(errand);
        }
    }
}

static struct home former_home(const struct call *call)
{
    return (struct home){call->scope, {call->former_key, call->former_key_len}};
}

static struct home present_home(const struct call *call)
{
    return (struct home){call->scope, key_of_call(call)};
}

static void use_what_was_read(const struct errands *errands, struct errand *errand)
{
    const char *text = errand->eval->reply;
    struct second_name *name = errand->second_name;
    if (name == NULL && *text != '\0') {
        give(errands, errand, present_home(errand->call), "import", text);
        return;
    }
    ration_error error;
    if (name == NULL) {
        note_without_former(errands->store, errand->call);
    } else if (!scan_number(&text, &name->count) || !scan_number(&text, &name->closes_at_us)) {
        fail_nonsense(&error, text, strlen(text));
        task_fail(errand->task, &error);
    }
    end(errand);
}

static void run_errands(struct errands *errands)
{
    struct errand *last = errands->each + errands->count;
    send_errands(errands);
    for (struct errand *errand = errands->each; errand < last; errand++)
        if (errand->eval != NULL)
            use_what_was_read(errands, errand);
    send_errands(errands);
    for (struct errand *errand = errands->each; errand < last; errand++)
        if (errand->eval != NULL)
            give(errands, errand, former_home(errand->call), "delete", NULL);
    send_errands(errands);
    for (struct errand *errand = errands->each; errand < last; errand++)
        end(errand);
    errands->count = 0;
}

static void add_errand(struct errands *errands, struct errand errand, struct home home,
                       const char *command)
{
    give(errands, &errand, home, command, NULL);
    errands->each[errands->count++] = errand;
    if (errands->count == LINK_BATCH)
        run_errands(errands);
}

static void add_second_names(struct errands *errands, struct task *task)
{
    struct step *step = &task->step;
    step->second_names = task->second_names =
        calloc(step->count * RATION_MAX_LIMITS, sizeof *task->second_names);
    if (task->second_names == NULL) {
        task_fail_no_memory(task);
        return;
    }
    for (size_t i = 0; i < step->count; i++) {
        const struct call *call = &step->calls[i];
        for (size_t j = 0; j < call->count; j++) {
            bool counter = is_counter(call, &call->limits[j]);
            if (has_second_name(errands->store, call, &call->limits[j]))
                add_errand(errands,
                           (struct errand){task, call,
                                           &task->second_names[i * RATION_MAX_LIMITS + j], NULL},
                           (struct home){counter ? call->scope : NULL, key_of(&call->limits[j])},
                           counter ? "exists" : "count");
        }
    }
}

void formers_answer(struct redis_store *store, struct task *tasks, size_t count,
                    int64_t deadline_us)
{
    struct errands errands = {.store = store, .deadline_us = deadline_us};
    bool needs_survey = false;
    for (struct task *task = tasks; task < tasks + count; task++) {
        if (task->progress != TASK_ASKING)
            continue;
        struct step *step = &task->step;
        task->progress = TASK_WAITING;
        for (size_t i = 0; i < step->count; i++)
            if (step->asking_calls >> i & 1)
                add_errand(&errands, (struct errand){task, &step->calls[i], NULL, NULL},
                           former_home(&step->calls[i]), "export");
        if (formers_has_second_names(store, step))
            add_second_names(&errands, task);
        needs_survey |= step->asks_for_counts && ++store->former_counts_read >= READS_BEFORE_SURVEY;
        step->asking_calls = 0;
        step->asks_for_counts = false;
    }
    run_errands(&errands);
    enum servers unused;
    if (needs_survey)
        (void)placement_survey(store, deadline_us, &unused, &(ration_error){0});
}
