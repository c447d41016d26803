"""Running the code in the manual's pages."""
import os
import re

import harness

ACCESS_LOG = "".join(
    f'192.0.2.{client} - - [01/Mar/2024:09:00:0{second} +0000] "GET / HTTP/1.1" 200 5\n'
    for client, second in [(7, 0), (7, 0), (7, 1), (7, 1), (8, 1), (8, 2)])


def read(path):
    return (harness.SOURCE / path).read_text()


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page)


class PageCase(harness.TestCase):
    def shell(self, page, script):
        """Runs a script beside a small access.log and the page's policy files, each of which has
        its name in its first line. Returns what it printed."""
        self.write("access.log", ACCESS_LOG)
        for block in blocks(page, "ini"):
            self.write(block.split()[1], block)
        done = harness.run("bash", "-euo", "pipefail", "-c", script, cwd=self.scratch, env={
            "PATH": f"{harness.BUILD}:{os.environ['PATH']}", "RATION_STORE": self.store})
        self.assertEqual((done.returncode, done.stderr), (0, ""), done.stdout)
        return done.stdout
