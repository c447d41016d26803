"""The manual, the man pages and the completion keep up with the command."""
import re
import unittest

import harness
import pages


class Manual(pages.PageCase):
    def man(self, name):
        done = harness.run("man", "--warnings", "--no-hyphenation", "--local-file",
                           harness.SOURCE / "man" / name, env={"MANWIDTH": "100", "LC_ALL": "C"})
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def test_the_transcripts_in_the_manual_print_what_they_show(self):
        for path in "docs/command.md", "docs/policies.md":
            page = pages.read(path)
            lines = "".join(pages.blocks(page, "console")).splitlines(keepends=True)
            script = "".join(line[2:] for line in lines if line.startswith("$ "))
            self.assertIn("ration", script)
            self.assertEqual(self.shell(page, script),
                             "".join(line for line in lines if not line.startswith("$ ")))

    def test_every_command_and_option_is_in_the_man_page_and_the_manual(self):
        commands = self.complete("ration ")[:-2]
        self.assertIn("give-back", commands)
        options = {option for command in commands
                   for option in self.complete(f"ration {command} --")}
        self.assertIn("--ipv6-prefix", options)
        for text in self.man("ration.1"), pages.read("docs/command.md"):
            self.assertEqual([name for name in commands if f"ration {name}" not in text], [])
            self.assertEqual([option for option in options if option not in text], [])

    def test_every_setting_is_in_the_man_page_and_the_manual(self):
        man_page = self.man("ration-policy.5")
        self.write("example.ini", re.search(r"(?s)\nEXAMPLE\n(.*)\nSEE ALSO", man_page)[1])
        settings = set(re.findall(r"(?m)^(?:# )?(\w+)(?: =|:)",
                                  self.ration("check", "example.ini").stdout))
        self.assertIn("idle_timeout", settings)
        for setting in settings:
            self.assertRegex(man_page, rf"(?m)^ {{7}}{setting}\b")
            self.assertIn(f"| `{setting}` |", pages.read("docs/policies.md"))

    def complete(self, line):
        """What bash offers at the end of the line."""
        *words, current = line.split(" ")
        script = f"""
            source '{harness.SOURCE}/completion/ration.bash'
            COMP_WORDS=({' '.join(words)} '{current}') COMP_CWORD={len(words)}
            set +e; _ration ration '{current}' '{words[-1]}'
            printf '%s\\n' "${{COMPREPLY[@]}}"
            """
        return [word for word in self.shell("", script).splitlines() if word]

    def test_completion_offers_commands_options_files_and_policies(self):
        self.write("my shop.ini", "")
        self.write("shop.ini", "[policy api]\nlimits = 1/s\n[policy login]\nlimits = 1/s\n"
                               "tier.staff = unlimited\n")
        offers = {
            "ration p": ["peek", "purge"],
            "ration --store s pe": ["peek"],
            "ration give-back k --r": ["--receipt"],
            "ration peek k --w": [],
            "ration take k --cost ": [],
            "ration check my": ["my shop.ini"],
            "ration take k --config sh": ["shop.ini"],
            "ration take k --config shop.ini --policy ": ["api", "login"],
            "ration take k --config = shop.ini --policy = l": ["login"],
            "ration take k --config shop.ini --policy login --tier ": ["staff"],
            "ration take k --config shop.ini --policy api --tier ": [],
            "ration replay --match ": [],
            "ration replay --json sh": ["shop.ini"],
            "ration run k 1/s -- cat sh": ["shop.ini"],
        }
        for line, words in offers.items():
            self.assertEqual(self.complete(line), words, line)
        self.assertIn("xargs", self.complete("ration run k 1/s -- xarg"))


if __name__ == "__main__":
    unittest.main()
