/* The syntax of a tiers file: lines of a key and a tier, typed or saved from a spreadsheet. */
#ifndef RATION_CONFIG_TIERS_ROWS_H
#define RATION_CONFIG_TIERS_ROWS_H

#include "base/buffer.h"
#include "config/policy.h"

/* Zero it but for the first two, and have buffer_init() and buffer_free() see to `cells`. */
struct tiers_rows {
    char *rest;                  /* the text, which is cut up */
    const ration_policy *policy; /* whose tiers it names */
    int line;                    /* of the last row, or of a fault */
    int joined_lines;            /* that the last row had after its first */
    bool has_begun;              /* with a header or a row */
    char separator;              /* that the header has; else NUL */
    size_t key_column;
    size_t tier_column;
    struct buffer cells;
};

/* `*key` lives until the next call. It is NULL at the end of the text. */
ration_status tiers_rows_next(struct tiers_rows *rows, const char **key, const ration_policy **tier,
                              ration_error *error);

ration_status fail_no_such_tier(const ration_policy *policy, const char *name, ration_error *error);

#endif
