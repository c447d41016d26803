/* How a value stands in a key.
 *
 * All that mean the same have one spelling, which follows its label: "host:shop.example". A value
 * that may be a secret is never stored. In its place stand a few of its characters and half of its
 * SHA-256, after dots: "header.884c.0123456789abcdef0123456789abcdef". What a visitor sends is
 * always a value, so nobody can pass for another by sending such a digest. */
#ifndef RATION_CONFIG_KEY_TEXT_H
#define RATION_CONFIG_KEY_TEXT_H

#include "base/span.h"
#include "config/key_recipe.h"

/* The result may lie in `room`, which may be the value's own place. A query's value is decoded. */
#define SPELLING_ROOM(len) ((len) + 2)
struct span key_spell(const ration_key_part *part, struct span value, char *room);

/* A spelled value less a scheme that only says that a token follows: "abc" of "Bearer abc". */
struct span key_token(const ration_key_part *part, struct span value);

/* Writes what stands for a spelled value. Empty if the value is no secret, and stands as it is. */
#define KEY_DIGEST_SIZE 48
struct span key_digest(const ration_key_part *part, struct span value, char out[KEY_DIGEST_SIZE]);
bool key_is_digest(const ration_key_part *part, struct span text);

/* Cuts off the part's label and its colon, if the text has them and a value after them. */
bool key_cut_label(const ration_key_part *part, struct span *text);

/* Parts of one number spell and digest their values alike. */
unsigned key_spelling_of(const ration_key_part *part);

#endif
