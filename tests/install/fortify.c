/* Lets Debian's builds of hiredis and cmocka run on musl. They call glibc's checking variants of
 * these functions, which musl lacks. */
#undef _FORTIFY_SOURCE
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(misc-unused-parameters): glibc fixes them. */
#define RETURN_WITH_ARGUMENTS(call)                                                                \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int len = call;                                                                                \
    va_end(arguments);                                                                             \
    return len

void *__memcpy_chk(void *to, const void *from, size_t len, size_t room)
{
    return memcpy(to, from, len);
}

void __longjmp_chk(sigjmp_buf to, int value)
{
    siglongjmp(to, value);
}

int __vsnprintf_chk(char *text, size_t size, int level, size_t room, const char *format,
                    va_list arguments)
{
    return vsnprintf(text, size, format, arguments);
}

int __snprintf_chk(char *text, size_t size, int level, size_t room, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(vsnprintf(text, size, format, arguments));
}

int __sprintf_chk(char *text, int level, size_t room, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(vsprintf(text, format, arguments));
}

int __fprintf_chk(FILE *stream, int level, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(vfprintf(stream, format, arguments));
}

int __printf_chk(int level, const char *format, ...)
{
    RETURN_WITH_ARGUMENTS(vprintf(format, arguments));
}
/* NOLINTEND(misc-unused-parameters) */
