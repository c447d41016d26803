#include "fetch.h"

#include "server/core/failure.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#define TIMEOUT_SECONDS 10

/* Returns the whole answer, or NULL with errno set. */
static char *converse(const struct endpoint *endpoint, const char *request)
{
    int fd = socket(endpoint->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    FILE *stream = fd >= 0 ? fdopen(fd, "r") : NULL;
    if (stream == NULL) {
        close(fd);
        return NULL;
    }
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    char *answer = NULL;
    errno = ECONNRESET; /* An answer that is empty sets none. */
    bool whole = setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0 &&
                 setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
                 connect(fd, &endpoint->any, endpoint->len) == 0 &&
                 send(fd, request, strlen(request), MSG_NOSIGNAL) == (ssize_t)strlen(request) &&
                 getdelim(&answer, &(size_t){0}, '\0', stream) > 0 && !ferror(stream);
    int cause = errno == EAGAIN || errno == EINPROGRESS ? ETIMEDOUT : errno;
    fclose(stream);
    if (whole)
        return answer;
    free(answer);
    errno = cause;
    return NULL;
}

ration_status fetch(const struct endpoint *endpoint, const char *path, const char *token,
                    char **body, ration_error *error)
{
    const char *where = ENDPOINT_TEXT(endpoint);
    /* In HTTP/1.0 the answer ends when the connection does, and is never chunked. */
    char *request;
    if (asprintf(&request, "GET %s HTTP/1.0\r\nAuthorization: Bearer %s\r\n\r\n", path,
                 token != NULL ? token : "none") < 0)
        return out_of_memory(error);
    char *answer = converse(endpoint, request);
    free(request);
    if (answer == NULL)
        return failure(error, RATION_UNAVAILABLE,
                       "cannot reach the server at %s: %s; start ration serve, give its "
                       "address with --listen, or for the nginx module run this as root",
                       where, strerror(errno));
    long status = strtol(strchrnul(answer, ' '), NULL, 10);
    const char *header_end = strstr(answer, "\r\n\r\n");
    if (status == 200 && header_end != NULL) {
        *body = memmove(answer, header_end + 4, strlen(header_end + 4) + 1);
        return RATION_OK;
    }
    failure(error, status / 100 == 4 ? RATION_INVALID : RATION_UNAVAILABLE,
            "the server at %s answered %s with \"%s\"%s", where, path,
            PRINTABLE_BYTES(answer, strcspn(answer, "\r\n")),
            status == 401 ? "; give --config the file that has its token" : "");
    free(answer);
    return error->status;
}
