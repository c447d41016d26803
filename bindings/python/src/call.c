#include "call.h"

#include "result.h"

/* The receipts of several requests make one text, with this between them. */
#define RECEIPT_SEPARATOR ","

/* It sets only what is read later: a take is so short that clearing the rest would show. */
bool call_init(struct call *call, struct store *store, const struct part *parts, size_t count)
{
    call->store = store;
    call->count = count;
    call->has_receipts = false;
    call->turn = (ration_turn){0};
    call->result = (ration_result){0};
    if (count <= 1) {
        call->requests = &call->only.request;
        call->results = &call->only.result;
        call->rooms = &call->only.room;
    } else if ((call->requests = PyMem_Calloc(count, sizeof call->only)) != NULL) {
        call->results = (ration_result *)(call->requests + count);
        call->rooms = (struct request_room *)(call->results + count);
    } else {
        PyErr_NoMemory();
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        part_request(&parts[i], call->rooms[i].limits, &call->requests[i]);
        if (ration_request_rule_count(&call->requests[i]) > 1)
            call->requests[i].each = call->rooms[i].each;
    }
    return true;
}

void call_clear(struct call *call)
{
    if (call->requests != &call->only.request)
        PyMem_Free(call->requests);
}

static bool counts_unit(const ration_request *request, const char *unit)
{
    const ration_rule *rule;
    for (size_t i = 0; (rule = ration_request_rule(request, i)) != NULL; i++)
        if (strcmp(rule->unit, unit) == 0)
            return true;
    return false;
}

/* A request without rules is an `unlimited` or a `deny` tier, whose policy may have any unit. */
static bool may_count_unit(const struct call *call, const char *unit)
{
    for (size_t i = 0; i < call->count; i++)
        if (ration_request_rule_count(&call->requests[i]) == 0 ||
            counts_unit(&call->requests[i], unit))
            return true;
    return call->count == 0;
}

static bool check_units(const struct call *call, PyObject *costs)
{
    PyObject *name;
    for (Py_ssize_t position = 0; PyDict_Next(costs, &position, &name, NULL);) {
        const char *unit;
        if (!PyArg_Parse(name, "s", &unit))
            return false;
        if (unit[0] == '\0' || !may_count_unit(call, unit)) {
            PyErr_Format(PyExc_ValueError, "costs names the unit %R, which no rule counts", name);
            return false;
        }
    }
    return true;
}

static bool cost_of_unit(const char *unit, PyObject *costs, bool required, int64_t *cost)
{
    PyObject *named = PyDict_GetItemString(costs, unit);
    if (named != NULL)
        return read_count(named, cost);
    if (required)
        PyErr_Format(PyExc_ValueError, "a rule counts %s; add costs={'%s': ...}", unit, unit);
    *cost = RATION_UNCHANGED;
    return !required;
}

/* A copy of the costs, with the units spelled as rules hold them. */
static PyObject *in_lower_case(PyObject *mapping)
{
    PyObject *given = PyObject_CallFunctionObjArgs((PyObject *)&PyDict_Type, mapping, NULL);
    PyObject *costs = given != NULL ? PyDict_New() : NULL;
    PyObject *name;
    PyObject *cost;
    for (Py_ssize_t position = 0; costs != NULL && PyDict_Next(given, &position, &name, &cost);) {
        PyObject *unit = PyObject_CallMethod((PyObject *)&PyUnicode_Type, "lower", "(O)", name);
        if (unit != NULL && PyDict_GetItem(costs, unit) != NULL)
            PyErr_Format(PyExc_ValueError, "costs names the unit %R twice", unit);
        if (PyErr_Occurred() || PyDict_SetItem(costs, unit, cost) < 0)
            Py_CLEAR(costs);
        Py_XDECREF(unit);
    }
    Py_XDECREF(given);
    return costs;
}

/* Not ration_request_set_costs(), since joined requests share one mapping and need not share all
 * of its units. */
static bool spread_costs(struct call *call, int64_t cost, PyObject *mapping, bool required)
{
    PyObject *costs = mapping == Py_None ? PyDict_New() : in_lower_case(mapping);
    bool spread = costs != NULL && check_units(call, costs);
    for (size_t i = 0; spread && i < call->count; i++) {
        ration_request *request = &call->requests[i];
        int64_t *rule_costs = call->rooms[i].costs;
        request->costs = rule_costs;
        const ration_rule *rule;
        for (size_t j = 0; spread && (rule = ration_request_rule(request, j)) != NULL; j++) {
            rule_costs[j] = cost;
            if (rule->unit[0] != '\0')
                spread = cost_of_unit(rule->unit, costs, required, &rule_costs[j]);
        }
    }
    Py_XDECREF(costs);
    return spread;
}

bool call_set_costs(struct call *call, int64_t cost, PyObject *costs)
{
    if (costs != Py_None)
        return spread_costs(call, cost, costs, true);
    for (size_t i = 0; i < call->count; i++)
        call->requests[i].cost = cost;
    return true;
}

bool call_set_real_costs(struct call *call, int64_t cost, PyObject *costs)
{
    if (cost != RATION_UNCHANGED && !may_count_unit(call, "")) {
        PyErr_SetString(PyExc_ValueError, "every rule has a unit; settle with costs={unit: cost}");
        return false;
    }
    return spread_costs(call, cost, costs, false);
}

void call_want_receipts(struct call *call)
{
    call->has_receipts = true;
    for (size_t i = 0; i < call->count; i++) {
        call->rooms[i].receipt = (ration_receipt){0};
        call->requests[i].receipt = &call->rooms[i].receipt;
    }
}

bool call_set_receipts(struct call *call, const char *text)
{
    call_want_receipts(call);
    for (size_t i = 0; i < call->count; i++) {
        /* The last takes all the rest, so that one too many is as faulty as one too few. */
        size_t len = i + 1 < call->count ? strcspn(text, RECEIPT_SEPARATOR) : strlen(text);
        char one[RATION_TEXT_SIZE];
        snprintf(one, sizeof one, "%.*s", (int)Py_MIN(len, sizeof one), text);
        if (!succeeded(ration_receipt_parse(one, &call->rooms[i].receipt, &call->error),
                       &call->error))
            return false;
        text += len + (text[len] != '\0');
    }
    return true;
}

int64_t call_lease_us(const struct call *call)
{
    int64_t shortest_us = 0;
    for (size_t i = 0; i < call->count; i++) {
        int64_t lease_us = ration_request_lease_us(&call->requests[i]);
        if (lease_us > 0 && (shortest_us == 0 || lease_us < shortest_us))
            shortest_us = lease_us;
    }
    return shortest_us;
}

static PyObject *receipts_text(const ration_request *requests, size_t count)
{
    PyObject *text = PyUnicode_FromString("");
    for (size_t i = 0; text != NULL && i < count; i++) {
        char one[RATION_TEXT_SIZE];
        PyUnicode_AppendAndDel(
            &text, PyUnicode_FromFormat("%s%s", i > 0 ? RECEIPT_SEPARATOR : "",
                                        ration_receipt_format(requests[i].receipt, one)));
    }
    return text;
}

/* Takes the reference to `item`. If that is NULL, it drops the whole result. */
static void set_each(struct result **result, size_t index, struct result *item)
{
    if (item == NULL || PyTuple_SetItem((*result)->each, (Py_ssize_t)index, &item->ob_base) < 0)
        Py_CLEAR(*result);
}

static struct result *result_with_room(const struct call *call, const ration_result *figures,
                                       size_t each_count)
{
    struct result *result = result_new(figures, &call->error);
    if (result != NULL && each_count > 0 &&
        (result->each = PyTuple_New((Py_ssize_t)each_count)) == NULL)
        Py_CLEAR(result);
    return result;
}

static struct result *result_of_request(const struct call *call, const ration_request *request,
                                        const ration_result *figures)
{
    size_t count = request->each != NULL ? ration_request_rule_count(request) : 0;
    struct result *result = result_with_room(call, figures, count);
    for (size_t i = 0; result != NULL && i < count; i++)
        set_each(&result, i, result_new(&request->each[i], &call->error));
    return result;
}

static struct result *result_of_joined(const struct call *call)
{
    struct result *result = result_with_room(call, &call->result, call->count);
    for (size_t i = 0; result != NULL && i < call->count; i++) {
        result->joined = true;
        set_each(&result, i, result_of_request(call, &call->requests[i], &call->results[i]));
    }
    return result;
}

PyObject *call_result(const struct call *call)
{
    struct result *result = call->count == 1
                                ? result_of_request(call, call->requests, &call->result)
                                : result_of_joined(call);
    if (result != NULL && call->has_receipts &&
        (result->receipt = receipts_text(call->requests, call->count)) == NULL)
        Py_CLEAR(result);
    return (PyObject *)result;
}
