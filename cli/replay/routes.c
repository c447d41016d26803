#include "replay/routes.h"

#include "replay/table.h"

#include <ctype.h>

#define MAX_PATH_LEN 100
#define KEY_SIZE (MAX_PATH_LEN + 8)

/* A row's key is one of these, and then a pattern or a path. */
enum kind { LOGIN = 'L', HEAVY = 'H', MISSING = 'M' };

/* Its counts. A denial is of any kind, such as for a missing token. */
enum { REQUESTS, PLAIN, REDIRECTS, DENIALS, UNAUTHORIZED, COUNTS };

struct routes routes;
static struct table table;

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
    return text_next_item(path, '/');
}

/* Adds text from a log to a key in lower case, unless a pattern would have to escape it. */
static bool append(char key[KEY_SIZE], const char *before, struct text text)
{
    size_t len = strlen(key);
    if (text.len == 0 || len + strlen(before) + text.len > MAX_PATH_LEN ||
        text_ends_with(text, '.'))
        return false;
    char *at = stpcpy(key + len, before);
    for (size_t i = 0; i < text.len; i++) {
        if (!isalnum((unsigned char)text.at[i]) && !char_is_in(text.at[i], "-_.~"))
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

static void count(const char *key, int status)
{
    long long counts[COUNTS] = {
        [REQUESTS] = 1,
        [PLAIN] = status / 100 == 2,
        [REDIRECTS] = status / 100 == 3,
        [DENIALS] = status == 400 || status == 401 || status == 403 || status == 422,
        [UNAUTHORIZED] = status == 401,
    };
    table_add(&table, text_of(key), counts, COUNTS);
}

void routes_add(const char *method, const char *target, int status)
{
    struct text path = {target, strcspn(target, "?")};
    char missing[KEY_SIZE] = {MISSING};
    char login[KEY_SIZE] = {LOGIN};
    char heavy[KEY_SIZE] = {HEAVY};
    routes.has_paths = true;
    routes.not_found += status == 404;
    if (status == 404)
        count(strncat(missing, path.at, path.len < MAX_PATH_LEN ? path.len : MAX_PATH_LEN), status);
    else if (status == 405 || is_asset(path))
        return;
    else if (method != NULL && strcmp(method, "POST") == 0 && find_login(path, login))
        count(login, status);
    else if (find_route(path, text_end(path), heavy))
        count(heavy, status);
}

/* A form that is shown again, with 200, has failed if others are redirected. If all are answered
 * alike, a refund would be given for every guess. */
static enum success success_of(const long long counts[COUNTS])
{
    if (counts[PLAIN] > 0 && counts[REDIRECTS] > 0 && counts[UNAUTHORIZED] == 0)
        return SUCCESS_IS_REDIRECT;
    return counts[DENIALS] > 0 && counts[DENIALS] >= (counts[REQUESTS] - counts[DENIALS]) / 100
               ? SUCCESS_IS_NO_ERROR
               : SUCCESS_UNKNOWN;
}

void routes_sum_up(void)
{
    for (const struct row *row; (row = table_next(&table)) != NULL;) {
        struct text key = row_key(row);
        struct ranking *ranking = *key.at == LOGIN   ? &routes.logins
                                  : *key.at == HEAVY ? &routes.heavy
                                                     : &routes.missing;
        ranking_offer(ranking, text_after(key, 1), row->counts[REQUESTS], 0,
                      success_of(row->counts));
    }
}
