/* What every recorded store holds, whatever its sort: how it is filled, and how it is checked. */
#ifndef TESTS_FORMATS_KEPT_H
#define TESTS_FORMATS_KEPT_H

#include "support/check.h"

#include <stdio.h>

#define S RATION_SECOND
#define RECORDED_AT_US (INT64_C(1800000000) * S)
#define TEXT_SIZE 65536

#define VERSION_COUNT 3
extern const char *const versions[VERSION_COUNT];

extern const char *directory;
extern ration_config *config; /* of its policies.ini */
void use_directory(const char *path);
/* Also sets the time to second 10. */
void use_version(size_t index);
FILE *open_part(const char *name, const char *mode);

/* Sets the time, counted from the start of the recording, and tells `on_time` unless that is NULL.
 */
void at(int second);
extern void (*on_time)(int64_t now_us);
ration_store *open_store(const char *url);

/* Both close `receipts`, and the second closes the store. */
void fill(ration_store *store, FILE *receipts);
void assert_whole(ration_store *store, FILE *receipts);

#endif
