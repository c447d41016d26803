/* /v1, for programs: a JSON body in, and the command's JSON out. */
#include "byte_order_mark.h"
#include "fields.h"
#include "guard.h"
#include "job.h"
#include "json.h"
#include "reply.h"
#include "report.h"
#include "routes.h"

#include <stdarg.h>
#include <stdio.h>

/* Why a body was turned down. */
struct fault {
    unsigned status;
    ration_error error;
};

__attribute__((format(printf, 2, 3))) static bool reject(struct fault *fault, const char *format,
                                                         ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->error.message, sizeof fault->error.message, format, arguments);
    va_end(arguments);
    return false;
}

static json_t *parse(const struct exchange *exchange, struct fault *fault)
{
    const char *text = exchange->body != NULL ? exchange->body : "";
    size_t len = exchange->body_len;
    size_t skip = byte_order_mark_len(text, len);
    json_error_t error;
    json_t *body = json_loadb(text + skip, len - skip,
                              JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (body == NULL)
        reject(fault, "the body is not JSON: %s", ESCAPED(error.text));
    return body;
}

/* A misspelt "cost" or "receipt" would otherwise charge or refund the wrong amount, unseen. */
static bool check_names(json_t *body, struct fault *fault)
{
    if (!json_is_object(body))
        return reject(fault,
                      "the body must be an object: {\"policy\": \"api\", \"key\": \"alice\"}");
    for (void *field = json_object_iter(body); field != NULL;
         field = json_object_iter_next(body, field)) {
        const char *name = json_object_iter_key(field);
        if (strcmp(name, "policy") != 0 && strcmp(name, "key") != 0 && strcmp(name, "cost") != 0 &&
            strcmp(name, "receipt") != 0)
            return reject(fault,
                          "there is no field \"%s\"; there are policy, key, cost and receipt",
                          ESCAPED(name));
    }
    return true;
}

/* NULL unless the value is a string that a NUL would not cut short. */
static const char *whole_text(const json_t *value)
{
    const char *text = json_string_value(value);
    return text != NULL && strlen(text) == json_string_length(value) ? text : NULL;
}

static const struct served_policy *read_policy(const struct exchange *exchange, const json_t *value,
                                               struct fault *fault)
{
    const char *name = whole_text(value);
    if (name == NULL) {
        reject(fault, "\"policy\" must be the name of a policy, as a string");
        return NULL;
    }
    const struct served_policy *served = edition_policy(exchange->edition, name, &fault->error);
    if (served == NULL)
        fault->status = MHD_HTTP_NOT_FOUND;
    return served;
}

static bool read_key(struct exchange *exchange, const json_t *value, struct fault *fault)
{
    size_t len = json_string_length(value);
    if (len == 0 || len > sizeof exchange->key)
        return reject(fault, "\"key\" must be a string of 1 to %d bytes", RATION_MAX_KEY_LEN);
    memcpy(exchange->key, json_string_value(value), len);
    return true;
}

static bool read_cost(struct job *job, const json_t *value, struct fault *fault)
{
    if (value == NULL || json_is_null(value))
        return true;
    /* Some languages write every number as 2.0. */
    double cost = json_number_value(value);
    if (cost < 1 || cost > (double)RATION_MAX_COUNT || cost != (double)(int64_t)cost)
        return reject(fault, "\"cost\" must be a whole number from 1 to 2147483647, unquoted");
    job->request.cost = (int64_t)cost;
    return true;
}

static bool read_receipt(struct job *job, const json_t *value, struct fault *fault)
{
    /* A null here is a receipt that got lost, and refunding by key in its place is not safe. */
    if (value == NULL || (job->operation != OP_GIVE_BACK && json_is_null(value)))
        return true;
    if (job->operation == OP_GIVE_BACK) {
        if (whole_text(value) == NULL)
            return reject(fault, "\"receipt\" must be the text that a take returned");
        job->request.receipt = &job->receipt;
        return ration_receipt_parse(whole_text(value), &job->receipt, &fault->error) == RATION_OK;
    }
    if (job->operation != OP_TAKE)
        return reject(fault, "\"receipt\" is only for /v1/take and /v1/give-back");
    if (!json_is_boolean(value))
        return reject(fault, "\"receipt\" must be true or false; /v1/give-back takes the text");
    job->wants_receipt = json_is_true(value);
    job->request.receipt = job->wants_receipt ? &job->receipt : NULL;
    return true;
}

static bool read_job(struct exchange *exchange, enum operation operation, json_t *body,
                     struct fault *fault)
{
    if (body == NULL || !check_names(body, fault))
        return false;
    const json_t *key = json_object_get(body, "key");
    const struct served_policy *served =
        read_policy(exchange, json_object_get(body, "policy"), fault);
    if (served == NULL || !read_key(exchange, key, fault))
        return false;
    struct job *job = job_prepare(exchange, operation, served, json_string_length(key));
    job->request.each = job->each;
    return read_cost(job, json_object_get(body, "cost"), fault) &&
           read_receipt(job, json_object_get(body, "receipt"), fault);
}

/* Describes the request as the client made it, whichever calls it took to serve. */
static json_t *json_of_job(const struct job *job)
{
    ration_request asked = job->request;
    asked.wait_us = job->operation == OP_TAKE ? job->wait_us : 0;
    asked.receipt = job->wants_receipt ? asked.receipt : NULL;
    return json_of_result(&asked, &job->result, &job->error);
}

static enum MHD_Result respond(struct exchange *exchange)
{
    const struct job *job = &exchange->job;
    if (job->status != RATION_OK)
        return reply_send(exchange,
                          call_was_mistaken(job->status) ? MHD_HTTP_BAD_REQUEST
                                                         : MHD_HTTP_SERVICE_UNAVAILABLE,
                          reply_error(ration_status_name(job->status), "%s", job->error.message));
    if (job->operation == OP_GIVE_BACK)
        return reply_send(exchange, MHD_HTTP_OK, reply_json(json_of_give_back(job->refunded)));
    if (job->operation == OP_CLEAR)
        return reply_send(exchange, MHD_HTTP_OK, reply_json(json_of_clear()));
    bool refused = job->operation == OP_TAKE && !job->result.accepted;
    return reply_send(exchange, refused ? MHD_HTTP_TOO_MANY_REQUESTS : MHD_HTTP_OK,
                      fields_add(reply_json(json_of_job(job)), exchange));
}

enum MHD_Result api_serve(struct exchange *exchange, enum operation operation)
{
    responder *objection = guard_objection(exchange);
    if (objection != NULL)
        return objection(exchange);

    struct fault fault = {.status = MHD_HTTP_BAD_REQUEST};
    json_t *body = parse(exchange, &fault);
    bool understood = read_job(exchange, operation, body, &fault);
    json_decref(body);
    if (understood)
        return job_run(exchange, respond);
    return reply_send(exchange, fault.status,
                      reply_error(fault.status == MHD_HTTP_NOT_FOUND ? "not_found" : "invalid",
                                  "%s", fault.error.message));
}
