/* From an array of header fields to the library's list. */
#ifndef PHP_RATION_HEADERS_H
#define PHP_RATION_HEADERS_H

#include <php.h>
#include <ration.h>

/* It points into the caller's array. */
struct header_list {
    ration_header *headers;
    size_t count;
};

/* `headers` has a string or a list of them for each name, and may be NULL. These two throw if they
 * return false. Free the list either way. */
bool header_list_read(struct header_list *list, HashTable *headers);
/* The same, or else a list of whole lines, as $http_response_header is. */
bool header_list_read_response(struct header_list *list, HashTable *headers);

void header_list_free(struct header_list *list);

#endif
