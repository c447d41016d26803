/* usage: holder CONFIG STORE POLICY KEY
 *
 * Stops a child while that holds the key's lock in a store file, and prints "free: OTHER" for a key
 * with another lock. When this process ends, so does the child. */
#include "ration.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static ration_store *store;
static const ration_policy *policy;

static ration_status peek(const char *key, uint32_t flags)
{
    ration_request request = ration_policy_request(policy, key, strlen(key));
    request.flags = flags;
    ration_result result;
    return ration_request_peek(store, &request, &result, NULL);
}

static void stop_with_lock(pid_t child, const char *key)
{
    for (;;) {
        usleep(500);
        if (kill(child, SIGSTOP) != 0 || waitpid(child, NULL, WUNTRACED) != child)
            exit(EXIT_FAILURE);
        /* Twice, since another process may have had the lock for a moment. */
        if (peek(key, RATION_AT_ONCE) == RATION_BUSY && usleep(20000) == 0 &&
            peek(key, RATION_AT_ONCE) == RATION_BUSY)
            return;
        kill(child, SIGCONT);
    }
}

int main(int argc, char **argv)
{
    ration_config *config;
    ration_error error = {.message = "usage: holder CONFIG STORE POLICY KEY"};
    if (argc != 5 || ration_config_load(argv[1], &config, &error) != RATION_OK ||
        ration_open(argv[2], NULL, &store, &error) != RATION_OK ||
        ration_config_policy(config, argv[3], &policy, &error) != RATION_OK) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0)
        return EXIT_FAILURE;
    if (child == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            _exit(EXIT_FAILURE);
        for (;;)
            peek(argv[4], 0);
    }
    stop_with_lock(child, argv[4]);

    char other[32];
    int number = 0;
    do
        snprintf(other, sizeof other, "other-%d", number++);
    while (peek(other, RATION_AT_ONCE) == RATION_BUSY);
    printf("free: %s\n", other);
    fflush(stdout);
    return pause();
}
