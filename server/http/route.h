/* A route has two halves. On the way down, `read` turns the request into the connection's task. On
 * the way up, `answer` turns the finished task into a reply. */
#ifndef SERVER_HTTP_ROUTE_H
#define SERVER_HTTP_ROUTE_H

#include "connection.h"

/* Returns false, with a reply, if there is no task to run. */
typedef bool route_reader(struct connection *connection, struct reply *reply);
typedef struct reply route_answerer(struct connection *connection);

enum method { METHOD_ANY, METHOD_GET, METHOD_POST };

struct route {
    const char *path;
    enum method method;
    enum operation operation; /* which `read` may change */
    route_reader *read;       /* NULL if the operation says it all */
    route_answerer *answer;
    const char *members; /* of a POST's body or a GET's query, as "a, b"; NULL to ignore them */
};

#endif
