/* A command's answer. It gives both words and JSON, and --json and --quiet decide what is shown. */
#ifndef CLI_ANSWER_H
#define CLI_ANSWER_H

#include "session.h"
#include "json/json.h"

#define ANSWER_SIZE 512

/* A key in full, safe for a terminal, as an argument for "%s". */
#define SHOWN_KEY_SIZE (sizeof "\\xNN" * RATION_MAX_KEY_LEN)
#define SHOWN_KEY(key, len) ration_escape(key, len, (char[SHOWN_KEY_SIZE]){0}, SHOWN_KEY_SIZE)

/* Prints words, unless there is --json or --quiet. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

/* Prints `json` under --json, and frees it. It is NULL for want of memory. Returns EXIT_DONE. */
int answer(json_t *json);

/* Rounded up, in a form that --wait reads: "250ms", "59s", "14m59s", "23h5s". Returns `text`. */
const char *duration_in_words(int64_t duration_us, char text[RATION_TEXT_SIZE]);
#define IN_WORDS(duration_us) duration_in_words(duration_us, (char[RATION_TEXT_SIZE]){0})

/* Of the session's take or peek: "refused: 0 of 5 left, retry in 59s". Returns `text`, and says on
 * stderr if a failure policy gave the result. */
const char *result_in_words(char text[ANSWER_SIZE]);

/* For words that are made from JSON: an object's member, or else 0, NULL or false. */
json_int_t field_integer(const json_t *object, const char *name);
const char *field_text(const json_t *object, const char *name);
bool field_is_true(const json_t *object, const char *name);

/* Adds the members of one object to another, as json_with() adds one. */
json_t *with_members(json_t *object, json_t *members);

#endif
