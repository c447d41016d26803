/* The base of ration.Limits: requests that pass together. Each operation makes a group of them. */
#pragma once

#include "store.h"

bool requests_add_to(PyObject *module);

/* Methods of Store. */
PyObject *requests_of_rules(PyObject *self, PyObject *arguments);
PyObject *requests_of_policy(PyObject *self, PyObject *arguments, PyObject *keywords);
PyObject *requests_of_key(PyObject *self, PyObject *key);
PyObject *requests_of_nothing(PyObject *self, PyObject *unused);

/* Takes the match over. */
PyObject *requests_of_match(struct store *store, ration_match *match);
