/* What one line of a log says. Every format splits a line into named values, and the names give
 * them their meaning. */
#ifndef LOGS_ENTRY_H
#define LOGS_ENTRY_H

#include "logs/timestamp.h"

#define ENTRY_MAX_CLIENT_LEN 255 /* as long as a host name can be */
#define ENTRY_MAX_HEADERS 100    /* further ones are ignored */

enum field {
    FIELD_IGNORED,
    FIELD_CLIENT, /* an address, a name, or a forwarded list that ends in one */
    FIELD_FORWARDED,
    FIELD_TIME,
    FIELD_DATE,
    FIELD_REQUEST, /* GET /path HTTP/1.1 */
    FIELD_METHOD,
    FIELD_HOST,
    FIELD_TARGET, /* with its query */
    FIELD_PATH,   /* without */
    FIELD_QUERY,
    FIELD_STATUS,
    FIELD_USER,
    FIELD_HEADER,
    FIELD_CAPTURES, /* HAProxy's headers, which have no names */
    /* These serve to recognise a format. */
    FIELD_NUMBER,
    FIELD_GAP,     /* what stands between the time and the request */
    FIELD_TRAILER, /* what follows the fields of Combined, and may hold a forwarded list */
    FIELD_COUNT
};

struct meaning {
    enum field field;
    unsigned rank;      /* of two values for one field, that of the lower rank is kept */
    struct text header; /* the name of a FIELD_HEADER, which for nginx's $cookie_NAME is that */
};

/* For a variable of nginx, a column of a W3C log, or a member of a JSON line. */
struct meaning meaning_of_name(struct text name);
struct meaning meaning_of_header(struct text name);

/* The later a fault stands here, the more of the line was understood. */
enum verdict {
    LINE_READ,
    LINE_BLANK,
    LINE_UNKNOWN,
    LINE_BAD_JSON,
    LINE_NO_TIME,
    LINE_NO_CLIENT,
    LINE_AMBIGUOUS,
};

/* Its texts lie in the line. One whose `at` is NULL is not in the log, and one that is only empty
 * was not in this request. */
struct entry {
    struct text fields[FIELD_COUNT];
    unsigned ranks[FIELD_COUNT];
    ration_header headers[ENTRY_MAX_HEADERS];
    size_t header_count;
    bool has_every_header; /* but for credentials, which servers mask */
    bool is_unescaped;     /* a backslash in a value stands for itself */

    /* Set by entry_finish(). */
    struct timestamp timestamp;
    struct text peer; /* the last of FIELD_CLIENT, whose others become FIELD_FORWARDED */
    bool peer_is_address;
    ration_address address;
    int status; /* of the response, from 100 to 599; 0 if the line has none */
};

void entry_clear(struct entry *entry);
void entry_add(struct entry *entry, const struct meaning *meaning, struct text value);
/* Works out the time, the peer and the status. */
enum verdict entry_finish(struct entry *entry);

/* The X-Forwarded-For list that the peer passed on; empty if there is none. */
static inline struct text entry_forwarded_for(const struct entry *entry)
{
    return entry->fields[FIELD_FORWARDED];
}

static inline struct text header_name(const ration_header *header)
{
    return (struct text){header->name, header->name_len};
}

static inline struct text header_value(const ration_header *header)
{
    return (struct text){header->value, header->value_len};
}

static inline bool address_is(ration_address a, ration_address b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

#endif
