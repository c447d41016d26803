/* A command's answer: in words, as JSON under --json, or not at all under --quiet. */
#ifndef CLI_ANSWER_H
#define CLI_ANSWER_H

#include "session.h"

#define ANSWER_SIZE 512

/* Prints one line of words, or `json`, which it frees either way. */
__attribute__((format(printf, 3, 4))) int answer(const struct session *session, json_t *json,
                                                 const char *format, ...);

/* Rounded up, in a form that --wait reads: "250ms", "59s", "14m59s", "23h5s". Returns `text`. */
const char *duration_in_words(int64_t duration_us, char text[RATION_TEXT_SIZE]);

/* A key in full, safe for a terminal, as an argument for "%s". */
#define SHOWN_KEY_SIZE (sizeof "\\xNN" * RATION_MAX_KEY_LEN)
#define SHOWN_KEY(key, len) ration_escape(key, len, (char[SHOWN_KEY_SIZE]){0}, SHOWN_KEY_SIZE)

/* "refused: 0 of 5 left, retry in 59s". Returns `text`. */
const char *answer_in_words(const ration_request *request, const ration_result *result,
                            char text[ANSWER_SIZE]);

/* Says so on stderr if a failure policy gave the result. */
void answer_warn_if_degraded(const struct session *session, const ration_result *result);

/* Prints the result of a take or a peek, and returns the exit status that goes with it. */
int answer_print(const struct session *session, const ration_result *result);

#endif
