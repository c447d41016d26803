/* Reading the options of a store's URL. */
#ifndef RATION_URL_OPTIONS_H
#define RATION_URL_OPTIONS_H

#include "base/url.h"

/* Each of these reads the first option of that name not read yet, so a second call reads a repeat.
 * Where there is none, url_text() returns NULL and the others leave `*value` alone. */
const char *url_text(struct url *url, const char *name);
ration_status url_count(struct url *url, const char *name, int64_t min, int64_t max, int64_t *value,
                        ration_error *error);
/* Bytes, with an optional K, M or G (powers of 1024). */
ration_status url_size(struct url *url, const char *name, int64_t max, int64_t *value,
                       ration_error *error);
ration_status url_duration(struct url *url, const char *name, int64_t min_us, int64_t max_us,
                           int64_t *value_us, ration_error *error);
/* The index of the value in `words`, which ends in NULL. */
ration_status url_choice(struct url *url, const char *name, const char *const *words, int *value,
                         ration_error *error);

/* Refuses any option that is still unread: unknown or repeated. `known` lists the store's own, for
 * the message. An opener calls this before it creates anything. */
ration_status url_finish(const struct url *url, const char *known, ration_error *error);

#endif
