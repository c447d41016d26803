/* Asks for the strerror_r() of POSIX, which every C library has. */
#undef _GNU_SOURCE
#define _POSIX_C_SOURCE 200809L

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_write(ration_error *error, const char *format, ...)
{
    if (error == NULL)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_prepend(ration_error *error, const char *format, ...)
{
    if (error == NULL)
        return;
    ration_error rest = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    size_t len = strlen(error->message);
    size_t room = sizeof error->message - len;
    snprintf(error->message + len, room, "%.*s", (int)room - 1, rest.message);
}

void error_name(ration_error *error, const char *name)
{
    if (error == NULL)
        return;
    size_t lead = strnlen(name, sizeof error->message / 2) + strlen(": ");
    size_t kept = strnlen(error->message, sizeof error->message - lead - 1);
    memmove(error->message + lead, error->message, kept);
    error->message[lead + kept] = '\0';
    memcpy(error->message, name, lead - 2);
    error->message[lead - 2] = ':';
    error->message[lead - 1] = ' ';
}

const char *error_describe(int number, char text[SHOWN_SIZE])
{
    return strerror_r(number, text, SHOWN_SIZE) == 0 ? text : "an unknown error";
}

const char *ration_status_name(ration_status status)
{
    static const char *const names[] = {"ok",          "invalid", "never_fits", "full", "damaged",
                                        "unavailable", "timeout", "no_memory",  "busy"};
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown";
}
