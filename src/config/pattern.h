/* A pattern of `match` or `skip`: [METHOD] [HOST]/PATH, where * stands for any text. */
#ifndef RATION_CONFIG_PATTERN_H
#define RATION_CONFIG_PATTERN_H

#include "base/page.h"
#include "config/owned.h"

/* What patterns are compared with: one reading of a request. */
struct route {
    struct span method; /* in any letter case; empty if it is not known */
    struct span host;   /* in lower case and without its port; empty if it is not known */
    struct span path;   /* from path_read() */
};

struct pattern {
    struct span method; /* in upper case; empty for any */
    struct span host;   /* empty for any */
    struct span path;   /* from path_read(), less its last slash */
};

/* Cuts `text` up, and points into it. */
ration_status pattern_parse(char *text, struct owned *owned, struct pattern *pattern,
                            ration_error *error);
void pattern_write(struct page *page, const struct pattern *pattern);

/* For a `match`: a method or a host that is not known could be any, and servers answer HEAD with
 * the code for GET. */
bool pattern_may_fit(const struct pattern *pattern, const struct route *route);
/* For a `skip`, which gives the request no such benefit of the doubt. */
bool pattern_surely_fits(const struct pattern *pattern, const struct route *route);

/* The host in a Host header or a URL, without a user, a port or a trailing dot. */
struct span host_of_authority(struct span authority);

#endif
