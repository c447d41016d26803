/* What formats 1 and 2 kept under names that a step does not declare: a hash under a secret key's
 * plain text, or a count under a bare name. These may lie on other servers, so they are fetched by
 * evals of their own, and only when a script asks for them. */
#ifndef RATION_REDIS_FORMERS_H
#define RATION_REDIS_FORMERS_H

#include "store/redis/handle.h"
#include "store/redis/task.h"

/* Tells the step what it may have to ask for. */
void formers_prepare(struct redis_store *store, struct step *step);

/* Whether the step declares names that it could do without, once they have been read. */
bool formers_has_second_names(const struct redis_store *store, const struct step *step);

/* Answers the tasks that are asking, each of which is then waiting or has failed. */
void formers_answer(struct redis_store *store, struct task *tasks, size_t count,
                    int64_t deadline_us);

#endif
