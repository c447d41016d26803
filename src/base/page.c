#include "base/page.h"

#include <stdarg.h>
#include <stdio.h>

void page_put_number(struct page *page, int64_t number)
{
    char digits[20];
    char *first = digits + sizeof digits;
    uint64_t rest = (uint64_t)number;
    do
        *--first = (char)('0' + rest % 10);
    while ((rest /= 10) > 0);
    page_put_span(page, (struct span){first, digits + sizeof digits});
}

void page_put_hex(struct page *page, uint8_t byte)
{
    page_put_char(page, "0123456789ABCDEF"[byte / 16]);
    page_put_char(page, "0123456789ABCDEF"[byte % 16]);
}

void page_put_encoded(struct page *page, struct span text, const char *marks)
{
    for (const char *c = text.from; c < text.to; c++) {
        if (*c > ' ' && *c <= '~' && strchr(marks, *c) == NULL) {
            page_put_char(page, *c);
        } else {
            page_put_char(page, '%');
            page_put_hex(page, (uint8_t)*c);
        }
    }
}

void page_put_item(struct page *page, size_t index, const char *text)
{
    page_put(page, index > 0 ? ", " : "");
    page_put(page, text);
}

char *page_printf(struct page *page, const char *format, ...)
{
    size_t room = page->len < page->size ? page->size - page->len : 0;
    va_list arguments;
    va_start(arguments, format);
    page->len +=
        (size_t)vsnprintf(room > 0 ? page->text + page->len : NULL, room, format, arguments);
    va_end(arguments);
    return page->text;
}

char *page_end(struct page *page)
{
    if (page->size > 0)
        page->text[page->len < page->size ? page->len : page->size - 1] = '\0';
    return page->text;
}
