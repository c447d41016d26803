#ifndef CLI_BYTE_ORDER_MARK_H
#define CLI_BYTE_ORDER_MARK_H

#include <string.h>

/* The length of the UTF-8 byte order mark that `text` starts with, else 0. */
static inline size_t byte_order_mark_len(const char *text, size_t len)
{
    static const char mark[] = "\xef\xbb\xbf";
    return len >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

#endif
