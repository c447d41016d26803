/* The methods of _core.Store for its operator: blocks, clearing, measuring and growing. */
#pragma once

#include "support.h"

PyObject *upkeep_block(PyObject *self, PyObject *arguments, PyObject *keywords);
PyObject *upkeep_unblock(PyObject *self, PyObject *arguments, PyObject *keywords);
PyObject *upkeep_blocks(PyObject *self, PyObject *policy_name);
PyObject *upkeep_clear(PyObject *self, PyObject *key);
PyObject *upkeep_clear_policy(PyObject *self, PyObject *policy_name);
PyObject *upkeep_count_keys(PyObject *self, PyObject *unused);
PyObject *upkeep_purge(PyObject *self, PyObject *unused);
PyObject *upkeep_measure(PyObject *self, PyObject *unused);
PyObject *upkeep_verify(PyObject *self, PyObject *unused);
PyObject *upkeep_resize(PyObject *self, PyObject *arguments, PyObject *keywords);
