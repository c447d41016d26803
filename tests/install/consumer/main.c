/* A user's program, as C and as C++: takes twice from a limit of one, in the store that it is
 * given. */
#include <ration.h>

#include <stdio.h>

/* The library has an internal function of this name. */
int url_parse(void)
{
    return 0;
}

int main(int argc, char **argv)
{
    ration_store *store = NULL;
    ration_rule rule;
    ration_result first;
    ration_result second;
    ration_error error;
    bool answered = ration_rule_parse("1/day", &rule, &error) == RATION_OK &&
                    ration_open(argv[argc - 1], NULL, &store, &error) == RATION_OK &&
                    ration_take(store, "k", 1, &rule, 1, &first, &error) == RATION_OK &&
                    ration_take(store, "k", 1, &rule, 1, &second, &error) == RATION_OK;
    if (answered)
        printf("%d %d\n", first.accepted, second.accepted);
    else
        puts(error.message);
    ration_close(store);
    return url_parse();
}
