/* The keys that an HTTP request is counted under.
 *
 * A key is its parts with "+" between them. A part is "global", the client's address, or a source
 * and its value, as in "header:abc". In a key of several parts, a value's "+" and "%" are
 * percent-encoded. So no value can pass for another part, or for an address. */
#ifndef RATION_HTTP_KEYS_H
#define RATION_HTTP_KEYS_H

#include "base/buffer.h"
#include "http/visit.h"

struct listed_key {
    const ration_policy *policy; /* or its tier */
    size_t offset;               /* in the list's `text` */
    size_t len;
    bool denied; /* the policy would need more keys than there is room for */
};

struct key_list {
    struct listed_key keys[RATION_MAX_REQUESTS];
    size_t count;
    struct buffer text;
    struct buffer scratch;

    /* The client's address as a key, which most of its policies share. */
    int address_prefix; /* that it was made for; 0 at first */
    size_t address_len;
    char address[RATION_TEXT_SIZE];
};

void key_list_init(struct key_list *list);
void key_list_free(struct key_list *list);

/* Adds the policy's key, or one for each way to read the request. There is `room` for 1 or more. */
ration_status key_list_add(struct key_list *list, const ration_policy *policy,
                           const struct visit *visit, size_t room, ration_error *error);

#endif
