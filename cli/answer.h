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

/* Prints whether the group's last action was `done`, in one of two ways, or its JSON. */
int answer_done(const struct session *session, const char *if_done, const char *if_not);

/* Of the group's take or peek: "refused: 0 of 5 left, retry in 59s". Returns `text`. */
const char *answer_in_words(const ration_group *group, char text[ANSWER_SIZE]);

/* Says so on stderr if a failure policy gave its result. */
void answer_warn_if_degraded(const ration_group *group);

/* Prints the result of the take or peek, and returns the exit status that goes with it. */
int answer_print(const struct session *session);

/* Prints the blocks or the overrides of the session's policy, or of all. */
int answer_list(struct session *session, bool overrides);

#endif
