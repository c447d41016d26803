/* The patterns of `match` and `skip`, [METHOD] [HOST]/PATH[?QUERY], and those of `match_header`.
 * In all of them * stands for any text. */
#ifndef RATION_CONFIG_PATTERN_H
#define RATION_CONFIG_PATTERN_H

#include "base/page.h"
#include "config/owned.h"

/* A parameter of the query, or a header. Its value is in lower case. */
struct named_glob {
    struct span name; /* a header's ends in a NUL */
    struct span value;
};

struct pattern {
    struct span method; /* in upper case; empty for any */
    struct span host;   /* empty for any */
    struct span path;   /* from path_plain(), but empty for "/" */
    size_t plain_len;   /* of the path, before its first star */
    struct named_glob *parameters;
    size_t parameter_count;
    bool looks_like_a_regex;
};

struct patterns {
    struct pattern *list;
    size_t count;
};

/* Both cut `text` up, and point into it. A header without a name has that of `before`. */
ration_status pattern_parse(char *text, struct owned *owned, struct pattern *pattern,
                            ration_error *error);
ration_status header_pattern_parse(char *text, const struct named_glob *before,
                                   struct named_glob *header, ration_error *error);
void pattern_write(struct page *page, const struct pattern *pattern);

/* The host in a Host header or a URL, without a user, a port or a trailing dot. */
struct span host_of_authority(struct span authority);

/* A path that someone wrote down: decoded and in lower case, with single slashes, one at its start
 * and none at its end. `out` has room for two bytes more than the path, and may be its place. */
struct span path_plain(struct span path, char *out);

#endif
