/* The methods of Store that read an HTTP request. */
#pragma once

#include "support.h"

PyObject *http_client_key(PyObject *self, PyObject *arguments, PyObject *keywords);
/* The request's Limits, which a program may join and take. */
PyObject *http_match_requests(PyObject *self, PyObject *arguments);
/* Its group, which middleware also tells of the response. */
PyObject *http_match_group(PyObject *self, PyObject *arguments);
