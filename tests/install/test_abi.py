"""The shared library against the committed baseline, and the check against broken libraries."""
import _ctypes
import ctypes
import os
import re
import unittest
from xml.etree import ElementTree

import harness
from source import build, declared_functions

ABI = harness.SOURCE / "packaging/abi.sh"
BASELINE = harness.SOURCE / "packaging/libration.abi"
HEADER = (harness.SOURCE / "include/ration.h").read_text()

# abidiff's exit status has this bit for a change, and lower ones for its own errors.
CHANGED = 4


class Baseline(unittest.TestCase):
    def test_the_library_keeps_its_abi(self):
        build(ABI, "check", harness.BUILD / "libration.so")

    def test_it_guards_every_function(self):
        guarded = {function.get("name") for function in ElementTree.parse(BASELINE).iter()
                   if function.tag == "function-decl" and function.get("elf-symbol-id")}
        self.assertEqual(guarded, declared_functions(), "run packaging/abi.sh record")

    def test_it_holds_the_public_structs_and_no_others_and_no_absolute_path(self):
        laid_out = {struct.get("name") for struct in ElementTree.parse(BASELINE).iter("class-decl")
                    if len(struct) > 0 and not struct.get("name").startswith("__anonymous")}
        self.assertEqual(laid_out, set(re.findall(r"struct (\w+) {", HEADER)))
        self.assertNotIn("='/", BASELINE.read_text())


class Unloading(unittest.TestCase):
    def test_reloading_the_library_leaves_the_host_its_thread_keys(self):
        """Apache unloads and loads its PHP extensions at each graceful restart."""
        for _ in range(os.sysconf("SC_THREAD_KEYS_MAX")):
            _ctypes.dlclose(ctypes.CDLL(f"{harness.BUILD}/libration.so")._handle)
        libc, key = ctypes.CDLL(None), ctypes.c_uint()
        self.assertEqual(libc.pthread_key_create(ctypes.byref(key), None), 0)


class Check(harness.TestCase):
    """On a library of one function, which is quick to compile again after an edit."""

    CODE = """#include "ration.h"
        struct ration_store { int private_part; };
        ration_status ration_take(ration_store *store, const void *key, size_t key_len,
            const ration_rule *rule, int64_t cost, ration_result *result, ration_error *error)
        { return store->private_part; }
        """

    def library(self, old="", new="", debug="-g"):
        self.assertIn(old, HEADER + self.CODE)
        self.write("ration.h", HEADER.replace(old, new))
        library = self.scratch / "libration.so"
        build("cc", debug, "-shared", "-fPIC", "-o", library,
              self.write("take.c", self.CODE.replace(old, new)))
        return library

    def status_after(self, old, new):
        baseline = self.scratch / "baseline"
        build(ABI, "record", self.library(), baseline)
        return harness.run(ABI, "check", self.library(old, new), baseline).returncode

    def test_what_breaks_old_programs_fails(self):
        for old, new in [("char message[508];", "char message[1020];"),
                         ("int64_t used; ", "int64_t inserted, used; "),
                         ("RATION_SLIDING = 2", "RATION_SLIDING = 9"),
                         ("int64_t cost", "int32_t cost"),
                         ("ration_take(", "ration_grab(")]:
            with self.subTest(new):
                self.assertEqual(self.status_after(old, new) % 8, CHANGED)

    def test_additions_and_private_changes_pass(self):
        for old, new in [("int private_part;", "long more, private_part;"),
                         ("private_part; }\n", "private_part; } void ration_more(void) {}\n"),
                         ("RATION_NO_MEMORY = 7", "RATION_NO_MEMORY = 7, RATION_MORE = 99")]:
            with self.subTest(new):
                self.assertEqual(self.status_after(old, new), 0)

    def test_a_library_without_debug_information_fails(self):
        done = harness.run(ABI, "check", self.library(debug="-g0"))
        self.assertEqual(done.returncode, 1)
        self.assertIn("no debug information", done.stderr)


if __name__ == "__main__":
    unittest.main()
