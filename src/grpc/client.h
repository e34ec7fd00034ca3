/* A blocking gRPC client for the daemon, in plaintext. One thread uses a client at a time; give each thread its own.
 *
 * Responses are protobuf-c messages: free each with cuzk_client_release. A gRPC error comes back as the nearest
 * cuzk_status with the server's message, and CUZK_ERR_UNAVAILABLE also means that the daemon cannot be reached.
 * A proof that failed is not an error: see the result's status. */
#ifndef CUZK_GRPC_CLIENT_H
#define CUZK_GRPC_CLIENT_H

#include "base/status.h"
#include "cuzk/v1/proving.pb-c.h"
#include "cuzk/watch/v1/watch.pb-c.h"
#include "filecoin/request.h"

typedef struct cuzk_client cuzk_client;

/* `address` is "host:port", "http://host:port" or "unix:///path". A call connects if it must, so a client outlives a
 * restart of the daemon. */
cuzk_status cuzk_client_new(cuzk_client **client, const char *address);

/* Closes the connection. `client` may be null. */
void cuzk_client_free(cuzk_client *client);

/* The deadline of each later call, after which it gives CUZK_ERR_TIMEOUT. The default, 0, is none. */
void cuzk_client_set_timeout(cuzk_client *client, double seconds);

/* Frees any response. `response` may be null. */
void cuzk_client_release(void *response);

/* Yields the `result` of the ProveResponse. */
cuzk_status cuzk_client_prove(cuzk_client *client, Cuzk__V1__AwaitProofResponse **result, const cuzk_request *request);
cuzk_status cuzk_client_submit(cuzk_client *client, Cuzk__V1__SubmitProofResponse **response,
                               const cuzk_request *request);
cuzk_status cuzk_client_await(cuzk_client *client, Cuzk__V1__AwaitProofResponse **result, const char *job_id,
                              uint64_t timeout_ms);
cuzk_status cuzk_client_cancel(cuzk_client *client, Cuzk__V1__CancelProofResponse **response, const char *job_id);
cuzk_status cuzk_client_status(cuzk_client *client, Cuzk__V1__GetStatusResponse **response);
cuzk_status cuzk_client_metrics(cuzk_client *client, Cuzk__V1__GetMetricsResponse **response);
cuzk_status cuzk_client_preload(cuzk_client *client, Cuzk__V1__PreloadSrsResponse **response, const char *circuit_id);
cuzk_status cuzk_client_evict(cuzk_client *client, Cuzk__V1__EvictSrsResponse **response, const char *circuit_id);

/* These succeed with a null response if the daemon lacks them, as the Rust daemon does. */
cuzk_status cuzk_client_readiness(cuzk_client *client, Cuzk__Watch__V1__GetReadinessResponse **response);
cuzk_status cuzk_client_summary(cuzk_client *client, Cuzk__Watch__V1__GetSummaryResponse **response);
cuzk_status cuzk_client_jobs(cuzk_client *client, Cuzk__Watch__V1__ListJobsResponse **response,
                             const Cuzk__Watch__V1__ListJobsRequest *request);

#endif
