#include "http/routes.h"

#include "base/glob.h"
#include "http/path.h"
#include "http/values.h"

/* One reading of the path, with the application's mount prefix and without. */
struct paths {
    struct span whole;
    struct span inner;
};

struct search {
    const struct pattern_index *index;
    const struct visit *visit;
    struct policy_set *set;
    bool for_denials;
    struct span host;  /* empty if it could be any */
    struct span mount; /* "/api", or empty */
    char *room;        /* for the query or any header */

    struct paths paths;
    unsigned alias;      /* by which `paths` came from the path */
    struct paths source; /* what they were before the last step of that */
};

/* ---- One pattern ----------------------------------------------------------------------------- */

/* With its trailing slash or without. Most patterns have no star but at their end. */
HOT bool path_fits(const struct pattern *pattern, struct span path)
{
    size_t len = span_len(pattern->path);
    size_t plain_len = pattern->plain_len;
    if (span_len(path) < plain_len ||
        (plain_len > 1 && memcmp(path.from, pattern->path.from, plain_len) != 0))
        return false;
    if (plain_len + 1 >= len)
        return plain_len < len || span_len(path) == len + 1;
    return glob_fits(pattern->path, (struct span){path.from, path.to - 1}) ||
           glob_fits(pattern->path, path);
}

static bool paths_fit(const struct pattern *pattern, const struct paths *paths)
{
    return path_fits(pattern, paths->whole) ||
           (paths->inner.from != paths->whole.from && path_fits(pattern, paths->inner));
}

/* A method or a host that is not known could be any, and servers answer HEAD with GET's code. */
static bool may_fit(const struct pattern *pattern, const struct search *search)
{
    const struct visit *visit = search->visit;
    if (!span_is_empty(pattern->method) && !span_is_empty(visit->method) &&
        !spans_are_alike(pattern->method, visit->method) &&
        !(span_is(visit->method, "HEAD") && span_is(pattern->method, "GET")))
        return false;
    if (!span_is_empty(pattern->host) && !span_is_empty(search->host) &&
        !glob_fits(pattern->host, search->host))
        return false;
    if (!visit->path_is_too_odd && !paths_fit(pattern, &search->paths))
        return false;
    /* Then it has had its say, and a skip of the path as it was sent stands. */
    if (search->alias & WITHOUT_FORMAT && paths_fit(pattern, &search->source))
        return false;
    for (size_t i = 0; i < pattern->parameter_count; i++)
        if (!query_may_have(visit->query, &pattern->parameters[i], search->room))
            return false;
    return true;
}

/* A skip gives the request no benefit of the doubt. One that names a script means what it says,
 * but "*.css" does not cover "/login.php/a.css". */
static bool surely_fits(const struct pattern *pattern, const struct search *search)
{
    const struct visit *visit = search->visit;
    if (visit->path_is_too_odd ||
        (!span_is_empty(pattern->method) && !spans_are_alike(pattern->method, visit->method)))
        return false;
    if (!span_is_empty(pattern->host) &&
        (span_is_empty(search->host) || !glob_fits(pattern->host, search->host)))
        return false;
    if (!paths_fit(pattern, &search->paths) &&
        !(search->alias != 0 && path_has_script(pattern->path) &&
          paths_fit(pattern, &search->source)))
        return false;
    for (size_t i = 0; i < pattern->parameter_count; i++)
        if (!query_surely_has(visit->query, &pattern->parameters[i], search->room))
            return false;
    return true;
}

static bool applies(const ration_policy *policy, const struct search *search)
{
    for (size_t i = 0; i < policy->skip.count; i++)
        if (surely_fits(&policy->skip.list[i], search))
            return false;
    for (size_t i = 0; i < policy->match_header_count; i++)
        if (headers_have(search->visit->request, &policy->match_header[i], search->room))
            return true;
    return policy->match_header_count == 0;
}

static void try_pattern(const struct filed_pattern *filed, const struct search *search)
{
    const ration_policy *policy = filed->policy;
    policy_prefetch(policy);
    struct policy_set *set = search->set;
    struct found_policy *place = set->found + set->count;
    while (place > set->found && place[-1].policy->index > policy->index)
        place--;
    bool is_known = place > set->found && place[-1].policy == policy;
    if ((is_known && place[-1].alias <= search->alias) ||
        (search->for_denials && !policy->denies_values) || !may_fit(filed->pattern, search) ||
        !applies(policy, search))
        return;
    set->names_the_host |= !span_is_empty(filed->pattern->host);
    if (is_known) {
        place[-1].alias = search->alias;
    } else if (set->count == RATION_MAX_REQUESTS) {
        set->overflowed = true;
    } else {
        for (struct found_policy *later = set->found + set->count++; later > place; later--)
            *later = later[-1];
        *place = (struct found_policy){policy, search->alias};
    }
}

/* ---- The patterns that one reading could fit ------------------------------------------------- */

/* The words whose patterns have been tried. A path that repeats one a thousand times must not
 * cause a thousand comparisons with the whole path. */
#define MAX_TRIED_WORDS 64
struct tried_words {
    uint64_t hashes[MAX_TRIED_WORDS];
    size_t count;
};

static bool was_tried(const struct tried_words *tried, uint64_t hash)
{
    for (size_t i = 0; i < tried->count; i++)
        if (tried->hashes[i] == hash)
            return true;
    return false;
}

/* False if `text` has too many words that patterns are filed under. */
static bool try_words(struct span text, struct tried_words *tried, const struct search *search)
{
    const struct pattern_index *index = search->index;
    for (struct word word; next_word(&text, &word);) {
        const struct filed_pattern *filed = index->shelves[shelf_of(index, word.hash)];
        while (filed != NULL && filed->word != word.hash)
            filed = filed->next;
        if (filed == NULL || was_tried(tried, word.hash))
            continue;
        if (tried->count == MAX_TRIED_WORDS)
            return false;
        tried->hashes[tried->count++] = word.hash;
        for (; filed != NULL; filed = filed->next)
            if (filed->word == word.hash)
                try_pattern(filed, search);
    }
    return true;
}

static void try_all(const struct filed_pattern *list, const struct search *search)
{
    for (; list != NULL; list = list->next)
        try_pattern(list, search);
}

/* So many patterns are tried sooner than a host's words are looked up. */
#define FEW_HOSTS 3

static void try_paths(const struct search *search)
{
    const struct pattern_index *index = search->index;
    try_all(index->wordless, search);
    bool tries_each_host = span_is_empty(search->host) || index->by_host_count <= FEW_HOSTS;
    if (tries_each_host)
        for (const struct filed_pattern *filed = index->by_host; filed != NULL;
             filed = filed->next_by_host)
            try_pattern(filed, search);

    struct tried_words tried;
    tried.count = 0;
    if (try_words(search->paths.whole, &tried, search) &&
        (tries_each_host || try_words(search->host, &tried, search)))
        return;
    for (size_t i = 0; i < (size_t)1 << index->shelf_bits; i++)
        try_all(index->shelves[i], search);
}

/* ---- Every reading --------------------------------------------------------------------------- */

/* `path` lies at `place`, before which there is room for the mount prefix. */
static struct paths mounted(struct span mount, struct span path, char *place)
{
    size_t len = span_len(mount);
    if (len == 0)
        return (struct paths){path, path};
    if (span_len(path) > len && memcmp(path.from, mount.from, len) == 0 && path.from[len] == '/')
        return (struct paths){path, {path.from + len, path.to}};
    return (struct paths){{memcpy(place - len, mount.from, len), path.to}, path};
}

/* Tries `path`, and then each alias of it. `room` has places of `size` bytes for those. */
// NOLINTNEXTLINE(misc-no-recursion): an alias has at most two steps
static void try_reading(struct search *search, struct span path, unsigned alias, char *room,
                        size_t size)
{
    struct paths paths = search->paths = mounted(search->mount, path, room);
    search->alias = alias;
    try_paths(search);
    if (search->visit->path_is_too_odd || !span_has(path, '.'))
        return;
    for (unsigned step = first_step_after(alias); step <= WITHOUT_FORMAT; step *= 2) {
        struct span other = path_alias(path, step, search->visit->method, room + size);
        search->source = paths;
        if (span_len(other) != span_len(path))
            try_reading(search, other, alias | step, room + size, size);
    }
}

static struct span read_path(const struct visit *visit, unsigned reading, char *out)
{
    if (visit->path_is_too_odd)
        return path_words(visit->path, out);
    if (!visit->path_is_plain)
        return path_read(visit->path, reading, out);
    char *end = mempcpy(out, visit->path.from, span_len(visit->path));
    *end = '/';
    return (struct span){out, end + (end[-1] != '/')};
}

static size_t longest_header(const ration_http_request *request)
{
    size_t longest = 0;
    for (size_t i = 0; i < request->header_count; i++)
        if (request->headers[i].value_len > longest)
            longest = request->headers[i].value_len;
    return longest;
}

ration_status routes_find(const ration_config *config, struct visit *visit, bool for_denials,
                          struct policy_set *set, ration_error *error)
{
    set->count = 0;
    set->overflowed = set->names_the_host = false;
    struct span mount = span_of(visit->request->mount);
    size_t mount_size = PATH_ROOM(span_len(mount));
    size_t size = mount_size + PATH_ROOM(span_len(visit->path));
    size_t value_size =
        span_len(visit->query) + (config->has_match_header ? longest_header(visit->request) : 0);
    char *room = buffer_room(&visit->scratch, mount_size + 3 * size + value_size);
    if (room == NULL)
        return fail_no_memory(error);
    if (!span_is_empty(mount)) {
        mount = path_read(mount, 0, room);
        mount.to--;
    }
    struct search search = {
        .index = &config->patterns,
        .visit = visit,
        .set = set,
        .for_denials = for_denials,
        .host = visit->host_is_sure && !for_denials ? visit->host : span_of(""),
        .mount = mount,
        .room = room + mount_size + 3 * size,
    };
    room += 2 * mount_size;
    unsigned reading = 0;
    do {
        try_reading(&search, read_path(visit, reading, room), 0, room, size);
    } while (!set->overflowed && path_next_reading(visit->ambiguities, &reading));
    if (set->overflowed && !for_denials)
        return fail(error, RATION_INVALID,
                    "the request%s matches more than %d policies, the most that pass together; "
                    "narrow their patterns, or merge some",
                    span_is_empty(search.host) && config->reads_host ? ", whose host is not known,"
                                                                     : "",
                    RATION_MAX_REQUESTS);
    return RATION_OK;
}
