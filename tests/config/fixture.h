/* One policy file at a time, and requests to match against it. Strings that these functions return
 * are valid until the next call. */
#ifndef TESTS_CONFIG_FIXTURE_H
#define TESTS_CONFIG_FIXTURE_H

#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define API "[policy api]\nlimits = 5/min\n"
#define TEST(name) cmocka_unit_test_teardown(name, forget_config)

extern ration_config *config;
extern ration_match *match;
int forget_config(void **state);

ration_status try_parse(const char *text);
ration_status try_load(const char *path);
/* The text as ration_config_format() lists it. */
const char *understood(const char *text);
const ration_policy *policy_named(const char *name);

const char *write_file(const char *path, const char *text);
/* `start`, then `count` times `piece` with its number for any %zu, then `end`. For free(). */
char *repeated(const char *start, const char *piece, size_t count, const char *end);

/* Of lines of "Name: value". */
size_t split_headers(const char *lines, ration_header *headers, size_t most);

/* Whatever is left out is not known, but the peer is then 192.0.2.7. */
struct sent {
    const char *method;
    const char *host;
    const char *target;
    const char *peer;
    const char *headers; /* lines of "Name: value" */
    const char *policy;
    bool forwarded;
    const char *key;
    const char *tier;
    const char *mount;
    bool has_variables; /* each is the header of its name */
};

ration_status try_match(struct sent sent);
/* The names of the policies that apply, with spaces between: "api(pro) visitor". */
const char *policies_for(struct sent sent);
/* Their keys, with " | " between: as they are stored, and in the plain text of earlier formats. */
const char *stored_keys_for(struct sent sent);
const char *keys_for(struct sent sent);
#define POLICIES(...) policies_for((struct sent){__VA_ARGS__})
#define STORED(...) stored_keys_for((struct sent){__VA_ARGS__})
#define KEYS(...) keys_for((struct sent){__VA_ARGS__})
#define TRY_MATCH(...) try_match((struct sent){__VA_ARGS__})

#endif
