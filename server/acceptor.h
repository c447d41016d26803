/* A thread that accepts connections and deals them out to the workers, so that a reload, which may
 * take seconds, holds up nobody. */
#ifndef SERVER_ACCEPTOR_H
#define SERVER_ACCEPTOR_H

#include "http/worker.h"
#include "net/listener.h"

/* Keeps its arguments until it stops. Returns NULL and sets errno if it fails. */
struct acceptor *acceptor_start(const struct listeners *listeners, struct worker *const *workers,
                                size_t worker_count);
/* NULL is ignored. */
void acceptor_stop(struct acceptor *acceptor);

#endif
