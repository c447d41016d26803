/* The kinds of value that settings have: how each is read, and how it is written back. */
#ifndef RATION_CONFIG_VALUES_H
#define RATION_CONFIG_VALUES_H

#include "base/page.h"
#include "config/config.h"
#include "config/lines.h"

/* `words` ends in NULL, and `choices` lists them for the message. */
ration_status choice_read(const char *text, const char *const *words, const char *choices,
                          int *index, ration_error *error);
ration_status number_read(const char *text, int64_t min, int64_t max, int64_t *number,
                          ration_error *error);

/* For text that could itself hold a ";" or "#", or that people expect a shell to fill in. */
ration_status free_text_check(struct value value, ration_error *error);

/* The name of a file, made absolute. */
ration_status file_name_read(struct value value, ration_config *config, const char **path,
                             ration_error *error);
ration_status control_codes_check(const char *text, ration_error *error);
/* In quotes if it could hold a comment. Writes nothing for NULL. */
void text_write(struct page *page, const char *text);

void duration_write(struct page *page, int64_t duration_us);

/* The rest are lists. */

ration_status rules_read(struct value value, ration_policy *policy, ration_error *error);
void rules_write(struct page *page, const ration_policy *policy);

ration_status steps_read(struct value value, struct penalty *penalty, ration_error *error);
void steps_write(struct page *page, const struct penalty *penalty);

ration_status networks_read(struct value value, struct owned *owned, struct networks *networks,
                            ration_error *error);
void networks_write(struct page *page, struct networks networks);

ration_status patterns_read(struct value value, struct owned *owned, struct pattern **patterns,
                            size_t *count, ration_error *error);
void patterns_write(struct page *page, const struct pattern *patterns, size_t count);

ration_status header_patterns_read(struct value value, struct owned *owned,
                                   struct named_glob **headers, size_t *count, ration_error *error);
void header_patterns_write(struct page *page, const struct named_glob *headers, size_t count);

ration_status statuses_read(struct value value, struct statuses *set, ration_error *error);
void statuses_write(struct page *page, const struct statuses *set);

#endif
