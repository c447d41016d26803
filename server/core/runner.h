/* A request's dealings with the store, from the first call to the result, on the worker's thread.
 * The connection is suspended whenever the job is in the pool or asleep. */
#ifndef CLI_SERVE_JOB_H
#define CLI_SERVE_JOB_H

#include "exchange.h"

/* Starts a job for the first `key_len` bytes of the exchange's key. The caller may then change the
 * request's cost and receipt. */
struct job *job_prepare(struct exchange *exchange, enum operation operation,
                        const struct served_policy *served, size_t key_len);

/* Runs the job. `respond` gets the outcome, at once or when the connection resumes. */
enum MHD_Result job_run(struct exchange *exchange, responder *respond);

/* The store has answered. */
void job_called(struct exchange *exchange);

/* A sleep has ended, or was cut short. */
void job_woken(struct exchange *exchange, bool on_time);

/* This worker's counters for a policy. */
struct tally *job_tally(const struct exchange *exchange, const struct served_policy *served);

#endif
