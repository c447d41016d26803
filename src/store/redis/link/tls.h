/* TLS over a socket of ours. OpenSSL works in memory and never sees the descriptor, so it cannot
 * block, raise SIGPIPE, or write to a parent's connection after a fork. A build without OpenSSL
 * has RATION_TLS as 0, and none of these functions. */
#ifndef RATION_TLS_H
#define RATION_TLS_H

#include "store/redis/link/socket.h"

struct tls_options {
    const char *ca_path;          /* NULL for the system's authorities */
    const char *certificate_path; /* NULL for no client certificate */
    const char *key_path;         /* NULL if the key is in the certificate's file */
    int verify;
};

struct ssl_ctx_st;

ration_status tls_context_create(const struct tls_options *options, struct ssl_ctx_st **made,
                                 ration_error *error);
void tls_context_free(struct ssl_ctx_st *context);

/* `name` is the host name or IP address that the certificate must bear. tls_end() has to follow
 * even after a failure. */
ration_status tls_start(struct socket *socket, struct ssl_ctx_st *context, const char *name);
void tls_end(struct socket *socket);

ration_status tls_send(struct socket *socket, const char *bytes, size_t len);
ration_status tls_receive(struct socket *socket, char *bytes, size_t size, size_t *len);

#endif
