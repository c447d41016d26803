"""The README and the general pages: their code runs, their picture is true and their links lead
somewhere."""
import json
import re
import unittest

import harness
from cli import pages

PROGRAM = """#include <ration.h>
#include <stdio.h>
int main(void)
{
    ration_store *store;
    ration_result result;
    ration_error error;
    if (ration_open(NULL, NULL, &store, &error) != RATION_OK)
        return error.status;
%s}
"""


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


class Docs(pages.PageCase):
    def output_of(self, source):
        built = harness.run(
            "cc", "-Wall", "-Werror", self.write("main.c", source), "-o", self.scratch / "main",
            f"-I{harness.SOURCE}/include", f"-L{harness.BUILD}", f"-Wl,-rpath,{harness.BUILD}",
            "-lration")
        self.assertEqual(built.returncode, 0, built.stderr)
        return harness.run(self.scratch / "main", check=True).stdout

    def test_the_first_program_runs(self):
        [program] = pages.blocks(pages.read("README.md"), "c")
        self.assertEqual(self.output_of(program), "go ahead\n")

    def test_each_c_example_prints_what_its_comment_says(self):
        examples = pages.blocks(pages.read("docs/c-api.md"), "c")
        self.assertTrue(examples)
        for example in examples:
            self.assertEqual(self.output_of(PROGRAM % example), re.search("// (.*\n)", example)[1])

    def test_the_commands_print_what_is_shown(self):
        for page in map(pages.read, ["README.md", "docs/file-store.md", "docs/guarantees.md"]):
            session = "".join(pages.blocks(page, "console"))
            self.assertIn("ration ", session)
            commands = "".join(re.findall(r"(?m)^\$ (.*\n)", session))
            self.assertEqual(self.shell(page, commands), re.sub(r"(?m)^\$ .*\n", "", session))

    def test_the_site_in_the_readme_is_a_policy_file(self):
        self.write("customers.txt", "Bearer abc123 pro\n")
        explained = self.shell(pages.read("README.md"), """cat api.ini >> site.ini
            ration explain --config site.ini \\
            --json GET https://api.example.com/v1/orders --header 'Authorization: Bearer abc123'""")
        policies = json.loads(explained)["policies"]
        self.assertEqual([(met["policy"], met["tier"]) for met in policies],
                         [("visitor", None), ("api", "pro")])

    def test_the_architecture_names_files_that_exist(self):
        paths = [str(path) for folder in "src cli server bindings tests include man docs .ci"
                 .split() for path in (harness.SOURCE / folder).rglob("*")]
        names = re.findall(r"`([\w./-]+\.(?:c|h|lua|py|md|5))`", pages.read("docs/architecture.md"))
        self.assertGreater(len(names), 50)
        self.assertEqual([name for name in names
                          if not any(path.endswith(f"/{name}") for path in paths)], [])

    def test_the_picture_is_what_the_algorithms_do(self):
        drawn = harness.run(harness.BUILD / "tests/docs/picture", check=True).stdout
        self.assertEqual(pages.blocks(pages.read("docs/algorithms.md"), "text"), [drawn])

    def test_every_link_leads_to_a_file_and_a_heading(self):
        for page in [*harness.SOURCE.glob("*.md"), *harness.SOURCE.glob("docs/**/*.md")]:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))


if __name__ == "__main__":
    unittest.main()
