/* The answer to a take or a peek, for people. */
#ifndef CLI_ANSWER_H
#define CLI_ANSWER_H

#include "session.h"

#define ANSWER_SIZE 400

/* "refused: 0 of 5 left, retry in 59s". Returns `text`. */
const char *answer_in_words(const ration_request *request, const ration_result *result,
                            char text[ANSWER_SIZE]);

/* Says so on stderr if a failure policy gave the result. */
void answer_warn_if_degraded(const struct session *session, const ration_result *result);

/* Prints the result in words or as JSON, and returns the exit status that goes with it. */
int answer_print(const struct session *session, const ration_result *result);

#endif
