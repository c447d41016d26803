"""The check of the layers, on small trees that break them."""
import json
import sys
import unittest

import harness


class Layers(harness.TestCase):
    def faults(self, files):
        commands = []
        for name, text in files.items():
            path = self.write(name, text)
            if name.endswith(".c"):
                command = f"cc -Isrc -o {path.stem}.o -c {path}"
                harness.run(*command.split(), cwd=self.scratch, check=True)
                commands.append({"directory": str(self.scratch), "command": command})
        self.write("build/compile_commands.json", json.dumps(commands, indent=0))
        done = harness.run(sys.executable, harness.SOURCE / ".ci/layers.py", cwd=self.scratch)
        self.assertEqual(done.returncode, bool(done.stderr))
        return done.stderr

    def test_an_include_that_goes_down_passes(self):
        self.assertEqual(self.faults({"src/api/a.h": '#include "os/b.h"', "src/os/b.h": ""}), "")

    def test_an_include_that_goes_up_fails(self):
        self.assertIn("src/os/b.h uses src/api/a.h, which lies in a layer above",
                      self.faults({"src/api/a.h": "", "src/os/b.h": '#include "api/a.h"'}))

    def test_a_front_end_that_reaches_into_the_library_fails(self):
        self.assertIn("share only ration.h",
                      self.faults({"src/os/b.h": "", "cli/a.h": '#include "os/b.h"'}))

    def test_a_circle_of_an_include_and_a_call_fails(self):
        self.assertRegex(self.faults({
            "src/os/b.h": "", "src/os/a.c": '#include "os/b.h"\nvoid a(void) {}',
            "src/os/b.c": "void a(void); void b(void) { a(); }"}),
            r"a circle: src/os/(a|b) uses src/os/(a|b) uses")


if __name__ == "__main__":
    unittest.main()
