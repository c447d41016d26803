/* Text written a piece at a time into a buffer. As with snprintf(), what does not fit is dropped
 * but counted. */
#ifndef RATION_PAGE_H
#define RATION_PAGE_H

#include "base/span.h"

struct page {
    char *text;
    size_t size;
    size_t len; /* of the whole, which may be more than fits */
};

#define PAGE_OF_SIZE(bytes) ((struct page){.text = (char[bytes]){0}, .size = (bytes)})

static inline void page_put_char(struct page *page, char c)
{
    if (page->len < page->size)
        page->text[page->len] = c;
    page->len++;
}

static inline void page_put_span(struct page *page, struct span span)
{
    size_t len = span_len(span);
    size_t room = page->len < page->size ? page->size - page->len : 0;
    if (room > 0)
        memcpy(page->text + page->len, span.from, len < room ? len : room);
    page->len += len;
}

static inline void page_put(struct page *page, const char *text)
{
    page_put_span(page, span_of(text));
}

/* `number` is not negative. */
void page_put_number(struct page *page, int64_t number);
void page_put_hex(struct page *page, uint8_t byte);
/* Writes each of the `marks`, and each byte that is not visible ASCII, as %XX. */
void page_put_encoded(struct page *page, struct span text, const char *marks);

/* Of a list, with a comma before it unless `index` is 0. */
void page_put_item(struct page *page, size_t index, const char *text);
/* Returns the page's text so far, which then ends in a NUL if it fits. */
__attribute__((format(printf, 2, 3))) char *page_printf(struct page *page, const char *format, ...);

/* Adds the NUL, cutting the text if it has to, and returns the text. */
char *page_end(struct page *page);

#endif
