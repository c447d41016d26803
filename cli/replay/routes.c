#include "replay/routes.h"

#include "report.h"

#include <ctype.h>

#define MAX_PATH_LEN 100
#define KEY_SIZE (MAX_PATH_LEN + 8)

/* A row's key is one of these, and then a pattern or a path. */
enum kind { LOGIN = 'L', HEAVY = 'H', MISSING = 'M' };

struct answers {
    uint64_t requests;
    uint64_t plain; /* 2xx */
    uint64_t redirects;
    uint64_t denials;      /* of any kind, such as for a missing token */
    uint64_t unauthorized; /* 401 */
};

static void merge_answers(void *value, const void *later)
{
    struct answers *answers = value;
    const struct answers *more = later;
    answers->requests += more->requests;
    answers->plain += more->plain;
    answers->redirects += more->redirects;
    answers->denials += more->denials;
    answers->unauthorized += more->unauthorized;
}

struct routes routes_create(void)
{
    return (struct routes){
        .table = {.value_size = sizeof(struct answers), .spills = true, .merge = merge_answers}};
}

static bool is_plain(char c)
{
    return isalnum((unsigned char)c) || char_is_in(c, "-_.~");
}

static bool is_one_of(struct text word, const char *words)
{
    for (struct text rest = text_of(words), each; (each = text_next_word(&rest)).len > 0;)
        if (each.len == word.len && strncasecmp(each.at, word.at, word.len) == 0)
            return true;
    return false;
}

/* Takes the first segment off `*path`. It is empty at the end. */
static struct text next_segment(struct text *path)
{
    while (text_skip(path, "/"))
        continue;
    const char *slash = memchr(path->at, '/', path->len);
    struct text segment = text_between(path->at, slash != NULL ? slash : text_end(*path));
    *path = text_between(text_end(segment), text_end(*path));
    return segment;
}

/* Adds text from a log to a key in lower case, unless a pattern would have to escape it. */
static bool append(char key[KEY_SIZE], const char *before, struct text text)
{
    size_t len = strlen(key);
    if (text.len == 0 || len + strlen(before) + text.len > MAX_PATH_LEN ||
        text_end(text)[-1] == '.')
        return false;
    char *at = stpcpy(key + len, before);
    for (size_t i = 0; i < text.len; i++) {
        if (!is_plain(text.at[i]))
            return false;
        *at++ = (char)tolower((unsigned char)text.at[i]);
    }
    *at = '\0';
    return true;
}

static bool find_login(struct text path, char key[KEY_SIZE])
{
    static const char *const words[] = {"login",  "log-in",  "log_in",  "logon",
                                        "signin", "sign-in", "sign_in", "authenticate"};
    struct text last = {"", 0};
    for (struct text segment; (segment = next_segment(&path)).len > 0; last = segment)
        if (!append(key, "/", segment))
            return false;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strstr(key, words[i]) != NULL)
            return true;
    return is_one_of(last, "auth session sessions token xmlrpc.php j_security_check");
}

static bool is_asset(struct text path)
{
    const char *dot = memrchr(path.at, '.', path.len);
    return dot != NULL &&
           is_one_of(
               text_between(dot + 1, text_end(path)),
               "css js mjs map png jpg jpeg gif svg webp avif ico xbm woff woff2 ttf otf eot");
}

static bool is_api_prefix(struct text segment)
{
    return is_one_of(segment, "api rest wp-json") ||
           (segment.len > 1 && *segment.at == 'v' && char_is_digit(segment.at[1]));
}

/* A route is a path's first segment, after any such as /api/v1, or the front page's first
 * parameter. */
static bool find_route(struct text path, const char *query, char key[KEY_SIZE])
{
    struct text segment = next_segment(&path);
    if (segment.len == 0) {
        size_t len = strcspn(query, "=&");
        return *query == '?' && query[len] == '=' &&
               append(key, "/?", text_between(query + 1, query + len)) &&
               memcpy(key + strlen(key), "=*", sizeof "=*") != NULL;
    }
    while (append(key, "/", segment)) {
        struct text next = next_segment(&path);
        if (next.len == 0 || !is_api_prefix(segment)) {
            if (!text_has_any(segment, ".") || next.len > 0)
                memcpy(key + strlen(key), "/*", sizeof "/*");
            return true;
        }
        segment = next;
    }
    return false;
}

static int count(struct routes *routes, const char *key, int status)
{
    void *answers;
    STOP_UNLESS_DONE(table_find(&routes->table, text_of(key), &answers));
    bool denied = status == 400 || status == 401 || status == 403 || status == 422;
    merge_answers(
        answers, &(struct answers){1, status / 100 == 2, status / 100 == 3, denied, status == 401});
    return EXIT_DONE;
}

int routes_add(struct routes *routes, const char *method, const char *target, int status)
{
    if (target == NULL)
        return EXIT_DONE;
    routes->with_path++;
    struct text path = {target, strcspn(target, "?")};
    char key[KEY_SIZE];
    if (status == 404) {
        routes->not_found++;
        snprintf(key, sizeof key, "%c%.*s", MISSING,
                 path.len < MAX_PATH_LEN ? (int)path.len : MAX_PATH_LEN, path.at);
        return count(routes, key, status);
    }
    if (status == 405 || is_asset(path))
        return EXIT_DONE;
    key[0] = LOGIN;
    key[1] = '\0';
    if (method != NULL && strcmp(method, "POST") == 0 && find_login(path, key))
        return count(routes, key, status);
    key[0] = HEAVY;
    key[1] = '\0';
    return find_route(path, text_end(path), key) ? count(routes, key, status) : EXIT_DONE;
}

/* A form that is shown again, with 200, has failed if others are redirected. If all are answered
 * alike, a refund would be given for every guess. */
static enum success success_of(const struct answers *answers)
{
    if (answers->plain > 0 && answers->redirects > 0 && answers->unauthorized == 0)
        return SUCCESS_IS_REDIRECT;
    return answers->denials > 0 && answers->denials >= (answers->requests - answers->denials) / 100
               ? SUCCESS_IS_NO_ERROR
               : SUCCESS_UNKNOWN;
}

static int sum_up_route(void *context, struct text key, const void *value)
{
    struct routes *routes = context;
    const struct answers *answers = value;
    struct ranking *ranking = *key.at == LOGIN   ? &routes->logins
                              : *key.at == HEAVY ? &routes->heavy
                                                 : &routes->missing;
    ranking_offer(ranking, text_between(key.at + 1, text_end(key)), answers->requests, 0,
                  success_of(answers));
    return EXIT_DONE;
}

int routes_sum_up(struct routes *routes)
{
    return table_visit(&routes->table, sum_up_route, routes);
}
