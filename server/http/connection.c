#include "connection.h"

#include "server/net/endpoint.h"

#include <stdlib.h>

struct connection *connection_make(struct loop *loop, struct MHD_Connection *mhd)
{
    struct connection *connection = calloc(1, sizeof *connection);
    if (connection == NULL)
        return NULL;
    const struct sockaddr *peer =
        MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    connection->loop = loop;
    connection->mhd = mhd;
    connection->is_unix = peer->sa_family == AF_UNIX;
    connection->peer = address_of(peer);
    connection->fd = MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    loaded_config_refresh(&connection->loaded);
    return connection;
}

void connection_forget_request(struct connection *connection)
{
    free(connection->body);
    json_decref(connection->json);
    json_decref(connection->blocks);
    ration_match_free(connection->match);
    free(connection->task.live_keys);
    connection->body = NULL;
    connection->body_len = 0;
    connection->json = connection->blocks = NULL;
    connection->match = NULL;
    connection->task.live_keys = NULL;
    connection->stage = STAGE_IDLE;
}

void connection_free(struct connection *connection)
{
    connection_forget_request(connection);
    loaded_config_drop(connection->loaded);
    free(connection);
}
