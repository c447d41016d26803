#include "store/redis/link/tls.h"

#include "base/error.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

/* Empties the thread's error queue, which the host program may use too. */
static const char *take_reason(char text[SHOWN_SIZE])
{
    unsigned long code = ERR_peek_error();
    ERR_clear_error();
    if (ERR_SYSTEM_ERROR(code))
        return error_describe(ERR_GET_REASON(code), text);
    const char *reason = ERR_reason_error_string(code);
    return reason != NULL ? reason : "the server closed the connection";
}

static ration_status fail_file(ration_error *error, const char *option, const char *path)
{
    char reason[SHOWN_SIZE];
    return fail(error, RATION_INVALID, "%s=%s: %s; it must be an unencrypted PEM file", option,
                SHOWN(path), take_reason(reason));
}

/* In place of OpenSSL's prompt on the terminal. */
static int no_passphrase(char *passphrase, int size, int writing, void *context)
{
    (void)passphrase, (void)size, (void)writing, (void)context;
    return -1;
}

ration_status tls_context_create(const struct tls_options *options, SSL_CTX **made,
                                 ration_error *error)
{
    ERR_clear_error();
    SSL_CTX *context = *made = SSL_CTX_new(TLS_client_method());
    if (context == NULL)
        return fail_no_memory(error);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_default_passwd_cb(context, no_passphrase);
    SSL_CTX_set_verify(context, options->verify ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, NULL);
    if (options->ca_path != NULL && SSL_CTX_load_verify_file(context, options->ca_path) != 1)
        return fail_file(error, "tls_ca", options->ca_path);
    if (options->ca_path == NULL && options->verify &&
        SSL_CTX_set_default_verify_paths(context) != 1)
        return fail_no_memory(error);

    const char *certificate = options->certificate_path;
    if (certificate == NULL)
        return RATION_OK;
    if (SSL_CTX_use_certificate_chain_file(context, certificate) != 1)
        return fail_file(error, "tls_cert", certificate);
    const char *key = options->key_path != NULL ? options->key_path : certificate;
    if (SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context) != 1)
        return fail_file(error, "tls_key", key);
    return RATION_OK;
}

void tls_context_free(SSL_CTX *context)
{
    SSL_CTX_free(context);
}

static ration_status flush(struct socket *socket)
{
    char *bytes;
    long len = BIO_get_mem_data(SSL_get_wbio(socket->tls), &bytes);
    ration_status status = socket_send(socket, bytes, (size_t)len);
    (void)BIO_reset(SSL_get_wbio(socket->tls));
    return status;
}

/* After an OpenSSL call that did not finish: gives it the bytes that it waits for. */
static ration_status feed(struct socket *socket, int result)
{
    SSL *tls = socket->tls;
    ration_error *error = &socket->error;
    char bytes[4096];
    if (SSL_get_error(tls, result) != SSL_ERROR_WANT_READ) {
        const char *reason = take_reason(bytes);
        long verdict = SSL_get_verify_result(tls);
        if (verdict != X509_V_OK && SSL_get_verify_mode(tls) != SSL_VERIFY_NONE)
            return fail(error, RATION_UNAVAILABLE,
                        "the server's certificate is not trusted: %s; see tls_ca and tls_name",
                        X509_verify_cert_error_string(verdict));
        return fail(error, RATION_UNAVAILABLE, "TLS failed: %s", reason);
    }
    size_t len;
    TRY(flush(socket));
    TRY(socket_receive(socket, bytes, sizeof bytes, &len));
    return BIO_write(SSL_get_rbio(tls), bytes, (int)len) > 0 ? RATION_OK : fail_no_memory(error);
}

static bool expect_name(SSL *tls, const char *name)
{
    SSL_set_hostflags(tls, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), name) == 1 ||
           (SSL_set1_host(tls, name) == 1 && SSL_set_tlsext_host_name(tls, name) == 1);
}

ration_status tls_start(struct socket *socket, SSL_CTX *context, const char *name)
{
    SSL *tls = socket->tls = SSL_new(context);
    if (tls == NULL)
        return fail_no_memory(&socket->error);
    SSL_set_bio(tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    if (SSL_get_rbio(tls) == NULL || SSL_get_wbio(tls) == NULL || !expect_name(tls, name))
        return fail_no_memory(&socket->error);
    ERR_clear_error();
    for (int result; (result = SSL_connect(tls)) != 1;) {
        if (feed(socket, result) != RATION_OK) {
            error_prepend(&socket->error, "in the TLS handshake: ");
            return socket->error.status;
        }
    }
    return flush(socket);
}

void tls_end(struct socket *socket)
{
    SSL_free(socket->tls);
    socket->tls = NULL;
}

ration_status tls_send(struct socket *socket, const char *bytes, size_t len)
{
    ERR_clear_error();
    size_t written;
    while (SSL_write_ex(socket->tls, bytes, len, &written) != 1)
        TRY(feed(socket, 0));
    return flush(socket);
}

ration_status tls_receive(struct socket *socket, char *bytes, size_t size, size_t *len)
{
    ERR_clear_error();
    while (SSL_read_ex(socket->tls, bytes, size, len) != 1)
        TRY(feed(socket, 0));
    return RATION_OK;
}
