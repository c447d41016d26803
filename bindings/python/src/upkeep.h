/* The methods of Store that block keys, override tiers and look after the store. */
#pragma once

#include "support.h"

PyObject *upkeep_block(PyObject *self, PyObject *arguments, PyObject *keywords);
PyObject *upkeep_unblock(PyObject *self, PyObject *arguments, PyObject *keywords);
PyObject *upkeep_override_tier(PyObject *self, PyObject *arguments, PyObject *keywords);
PyObject *upkeep_list(PyObject *self, PyObject *arguments);
PyObject *upkeep_clear_policy(PyObject *self, PyObject *policy_name);
PyObject *upkeep_count_keys(PyObject *self, PyObject *unused);
PyObject *upkeep_purge(PyObject *self, PyObject *unused);
PyObject *upkeep_measure(PyObject *self, PyObject *unused);
PyObject *upkeep_verify(PyObject *self, PyObject *unused);
PyObject *upkeep_resize(PyObject *self, PyObject *arguments, PyObject *keywords);
