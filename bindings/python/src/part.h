/* A part is what one request is made from: a key under rules, or under a policy. */
#pragma once

#include "support.h"

struct part {
    PyObject *key;
    struct text key_text;
    const ration_policy *policy; /* NULL under rules */
    ration_on_failure on_failure;
    /* Under rules, the bytes of their array. Under a policy, what keeps that alive, if the store's
     * config does not. */
    PyObject *owner;
};

/* These fill in a zeroed part. It needs part_clear() even if they fail, with an exception set. */
bool part_set_rules(struct part *part, PyObject *key, PyObject *rules_text);
bool part_set_policy(struct part *part, PyObject *key, const ration_policy *policy,
                     PyObject *owner);
void part_copy(struct part *to, const struct part *from);
void part_clear(struct part *part);

/* Makes a request with a cost of 1, which points into `limits` and into the part. */
void part_request(const struct part *part, ration_limit limits[RATION_MAX_LIMITS],
                  ration_request *request);
