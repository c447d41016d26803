/* A login lockout: after 10 failed attempts, an address stays locked until 15 minutes have passed
 * since the last of them.
 *
 *     echo 'correct horse' | ./login_lockout alice@example.com
 */
#include <ration.h>

#include <crypt.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_EMAIL_LEN 254

static const char known_email[] = "alice@example.com";
static const char known_hash[] =
    "$y$j9T$nWdj3ZCYF0yJY9NO9Y8C$dQkFuhG1CdvLXrpe7Hhm9G5ReftcMG6HsKxZtLfRcf1";
/* Of a password that nobody knows, and as costly as a real one. */
static const char dummy_hash[] =
    "$y$j9T$ZzTrMohKgvzABdCjI6ik$JMLzZFhLgZ6eV0GOD.GCJjHvnW3XcEhkKjTXFxuROgB";

/* Every spelling that finds one account must give one key, or each has ten attempts of its own. */
static bool normalise(const char *submitted, char email[MAX_EMAIL_LEN + 1])
{
    size_t len = 0;
    for (; *submitted != '\0'; submitted++) {
        if (isspace((unsigned char)*submitted))
            continue;
        if (len == MAX_EMAIL_LEN)
            return false;
        email[len++] = (char)tolower((unsigned char)*submitted);
    }
    email[len] = '\0';
    return len > 0;
}

/* An unknown address is checked against the dummy, so that the time taken does not give it away. */
static bool password_is_right(const char *email, const char *password)
{
    bool known = strcmp(email, known_email) == 0;
    const char *hash = known ? known_hash : dummy_hash;
    const char *computed = crypt(password, hash);
    return computed != NULL && strcmp(computed, hash) == 0 && known;
}

static ration_status log_in(ration_store *store, const char *email, const char *password,
                            ration_error *error)
{
    char key[sizeof "login:" + MAX_EMAIL_LEN];
    size_t key_len = (size_t)snprintf(key, sizeof key, "login:%s", email);
    ration_rule rule = {.limit = 10, .period_us = 15 * RATION_MINUTE, .algorithm = RATION_RENEW};
    ration_result result;
    /* Take first. Were only failures counted, a thousand guesses at once would all be checked. */
    ration_status status = ration_take(store, key, key_len, &rule, 1, &result, error);
    if (status != RATION_OK)
        return status;
    if (!result.accepted) {
        printf("too many attempts; try again in %" PRId64 " s\n",
               ration_seconds(result.retry_after_us));
    } else if (!password_is_right(email, password)) {
        puts("wrong address or password");
    } else {
        puts("welcome");
        status = ration_clear(store, key, key_len, error);
    }
    return status;
}

int main(int argc, char **argv)
{
    char email[MAX_EMAIL_LEN + 1];
    char password[CRYPT_MAX_PASSPHRASE_SIZE];
    if (argc != 2 || !normalise(argv[1], email) || !fgets(password, sizeof password, stdin)) {
        fputs("usage: echo PASSWORD | login_lockout EMAIL\n", stderr);
        return 2;
    }
    password[strcspn(password, "\n")] = '\0';

    ration_store *store;
    ration_error error;
    bool failed = ration_open(NULL, NULL, &store, &error) != RATION_OK ||
                  log_in(store, email, password, &error) != RATION_OK;
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    ration_close(store);
    return failed;
}
