/* In place of tls.c, in a build without OpenSSL. */
#include "base/error.h"
#include "store/redis/link/tls.h"

static ration_status fail_no_tls(ration_error *error)
{
    return fail(error, RATION_INVALID,
                "rediss needs TLS, and this library was built without it (RATION_TLS=OFF)");
}

ration_status tls_context_create(const struct tls_options *options, struct ssl_ctx_st **context,
                                 ration_error *error)
{
    (void)options, (void)context;
    return fail_no_tls(error);
}

void tls_context_free(struct ssl_ctx_st *context)
{
    (void)context;
}

ration_status tls_start(struct ssl_ctx_st *context, const char *name, const struct socket *socket,
                        int64_t deadline_us, struct ssl_st **tls, ration_error *error)
{
    (void)context, (void)name, (void)socket, (void)deadline_us, (void)tls;
    return fail_no_tls(error);
}

void tls_free(struct ssl_st *tls)
{
    (void)tls;
}

ration_status tls_send(struct ssl_st *tls, const struct socket *socket, const char *bytes,
                       size_t len, int64_t deadline_us, ration_error *error)
{
    (void)tls, (void)socket, (void)bytes, (void)len, (void)deadline_us;
    return fail_no_tls(error);
}

ration_status tls_receive(struct ssl_st *tls, const struct socket *socket, char *bytes, size_t size,
                          size_t *len, int64_t deadline_us, ration_error *error)
{
    (void)tls, (void)socket, (void)bytes, (void)size, (void)len, (void)deadline_us;
    return fail_no_tls(error);
}
