/* TLS over a socket of ours. OpenSSL works in memory and never sees the descriptor, so it cannot
 * block, raise SIGPIPE, or write to a parent's connection after a fork. */
#ifndef RATION_TLS_H
#define RATION_TLS_H

#include "store/redis/link/socket.h"

struct tls_options {
    const char *ca_path;          /* NULL for the system's authorities */
    const char *certificate_path; /* NULL for no client certificate */
    const char *key_path;         /* NULL if the key is in the certificate's file */
    bool verify;
};

struct ssl_ctx_st;
struct ssl_st;

ration_status tls_context_create(const struct tls_options *options, struct ssl_ctx_st **context,
                                 ration_error *error);
void tls_context_free(struct ssl_ctx_st *context);

/* `name` is the host name or IP address that the certificate must bear. `*tls` is for tls_free()
 * even after a failure. */
ration_status tls_start(struct ssl_ctx_st *context, const char *name, const struct socket *socket,
                        int64_t deadline_us, struct ssl_st **tls, ration_error *error);
void tls_free(struct ssl_st *tls);

ration_status tls_send(struct ssl_st *tls, const struct socket *socket, const char *bytes,
                       size_t len, int64_t deadline_us, ration_error *error);
ration_status tls_receive(struct ssl_st *tls, const struct socket *socket, char *bytes, size_t size,
                          size_t *len, int64_t deadline_us, ration_error *error);

#endif
