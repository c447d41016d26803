"""The command line: options, rules, messages and output."""
import os
import unittest

import harness


class Usage(harness.TestCase):
    def test_options_may_come_anywhere(self):
        for used, line in enumerate(["--cost 1 --store s take k 9/h", "take --store=s k 9/h",
                                     "take k --store s 9/h", "--receipt take k 9/h --store s"], 1):
            self.assertEqual(self.ration_json(*line.split())["used"], used)
        receipt = self.ration_json("take", "k", "9/h", "--receipt")["receipt"]
        self.assertTrue(self.ration_json("--receipt", receipt, "give-back", "k", "9/h")["refunded"])

    def test_two_dashes_end_the_options(self):
        self.ration("take", "--", "--json", "1/h")
        self.assertRegex(self.ration("--", "take", "--json", "1/h", status=1).stdout, "^refused")

    def test_a_key_is_any_text(self):
        for key in "take", "5/min", "-", "https://example.com/", b"\xff\n", "k" * 4096:
            self.ration("take", key, "1/h")
            self.ration("take", key, "1/h", status=1)

    def test_a_rule_may_be_spread_over_arguments(self):
        line = "5/min sliding 100 requests per 10 hours 50 / s bucket burst = 70 9/d"
        answer = self.ration_json("peek", "k", *line.split())
        self.assertEqual([each["rule"] for each in answer["limits"]],
                         ["5/min sliding", "100/10h", "50/s bucket burst=70", "9/d"])

    def test_a_zone_and_the_word_counter_stay_with_their_rules(self):
        line = "5/day calendar tz=Etc/GMT+5 7/h renew counter 9/week tz = Asia/Tokyo calendar"
        answer = self.ration_json("peek", "k", *line.split())
        self.assertEqual([each["rule"] for each in answer["limits"]],
                         ["5/day calendar tz=Etc/GMT+5", "7/h renew counter",
                          "9/week calendar tz=Asia/Tokyo"])

    def test_commas_between_rules_are_optional(self):
        for words in (["5/s, 3 concurrent, 9/d calendar"], ["5/s,3 concurrent,9/d calendar"],
                      "5/s, 3 concurrent , 9/d calendar".split(),
                      "5/s 3 concurrent 9/d calendar".split(),
                      ["5/s; 3 concurrent", "9/d calendar"]):
            answer = self.ration_json("peek", "k", *words)
            self.assertEqual([each["limit"] for each in answer["limits"]], [5, 3, 9])

    def test_a_mistake_is_named_and_creates_no_store(self):
        mistakes = {
            "tak k 5/min": 'no command "tak"',
            "take": "needs a key",
            "take k": "needs a rule",
            "take 5/min": "needs a rule",
            "take k 100": "a period must follow",
            "take k 1,000/h": "without separators",
            "take k 5 per month": "write 5/30d",
            "take k 5/min 7": 'rule "7"',
            "take k 9/h 100 per min slidng 5/d": 'rule "100 per min slidng": "slidng" is not',
            "take k 5/min burst=9": "add the word bucket",
            "take my key 5/min": 'rule "key"',
            "take k" + " 1/s" * 9: "the most is 8",
            "take k" + " 1/s," * 9: "the most is 8",
            "take k 9/day calendar tz=Europe/Pariss": "no time zone Europe/Pariss",
            "replay 9/day calendar tz=Europe/Pariss access.log": "no time zone Europe/Pariss",
            "take k 49.99 usd/month": "write 4999 cents",
            "take k 5/" + "s" * 2000: "over 1024 bytes",
            "take k 5/min --jso": "no option --jso",
            "take -k 5/min": "put -- before",
            "take k 5/min --cost": "--cost needs a value",
            "take k 5/min --store --json": "--store needs a value",
            "take k 5/min --store=": "--store needs a value",
            "take k 5/min --cost 1 --cost 2": "the cost is given twice",
            "take k 5/min --cost 0": "a whole number from 1",
            "take k 5/min --cost -1": "a whole number from 1",
            "take k 5/min --cost 2147483648": "1 to 2147483647",
            "take k 5/min --cost 1.5": "whole number",
            "take k 5/min --cost 99999999999999999999": "whole number",
            "take k 5 tokens/min": "the cost in tokens is missing",
            "take k 5 tokens/min --cost 3": "no rule counts requests; give the cost with its unit",
            "take k 5 tokens/min --cost tokns=3": 'no rule counts the unit "tokns"',
            "take k 5 tokens/min --cost tokens=": "from 0 to 1000000000000000",
            "take k 5 tokens/min --cost tokens=1,200": "without separators",
            "take k 5 tokens/min --cost tokens=1 --cost tokens=2": "given twice",
            "take k 5 abcdefghijklmno/min --cost abcdefghijklmnopq=1": "no rule counts",
            "take k 5/min" + " --cost a=1" * 101: "the most is 100",
            "take k 5/min --force --wait 1s": "leave out --wait",
            "take k 5/min --json --quiet": "not both",
            "take k 5/min --tier pro": "--tier needs --config",
            "take 5/min --client nobody": "--client: ",
            "take k 5/min --wait 5": "--wait: duration \"5\": the unit of time is missing",
            "take k 5/min --receipt=r1": "--receipt takes no value",
            "take k 5/min --store mysql://db": 'no store "mysql:"',
            "peek k 5/min --wait 1s": "peek has no option --wait",
            "give-back k --receipt r1": "needs a rule",
            "give-back k 5/min --receipt r1": "is malformed",
            "give-back k 5/min --receipt r1 --cost 2": "use ration settle",
            "settle k 5/min --cost 2": "needs the take's receipt",
            "release k 1 concurrent": "needs the take's receipt",
            "block k": "and a duration",
            "block k 15": "the unit of time is missing",
            "block k 15m": "needs a policy",
            "unblock k l": "needs one key",
            "clear --all": "needs a policy",
            "clear k --all": "not both",
            "explain GET /": "needs a policy file",
            "resize": "--keys N, --log-space SIZE",
            "resize --keys 1e6": "whole number",
            "resize --log-space lots": "--log-space: ",
            "clear alice bob": 'rule "bob"',
            "purge now": "takes only options",
            "replay 5/min --store s": "replay has no option --store",
            "serve": "--config FILE",
            "--json": "needs a command",
        }
        for line, words in mistakes.items():
            with self.subTest(line):
                self.assert_fails(words, *line.split())
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_an_empty_or_overlong_key_is_no_free_pass(self):
        self.assert_fails("the key is empty", "take", "", "5/min")
        self.assert_fails("the most is 4096", "take", "k" * 4097, "5/min")

    def test_what_was_typed_comes_back_without_control_codes(self):
        for line in "%", "take k %", "take k 1/s --%", "take k 1/s --cost %", "check %":
            self.assert_fails(r"\x1b[2J", *line.replace("%", "\x1b[2J").split())

    def test_a_url_in_the_wrong_place_does_not_show_its_password(self):
        for line in ("%", "take k 1/s %", "take k %", "take k 1/s --stor=%", "take k 1/s -s%",
                     "--stor % take", "take k --config %", "purge %", "check %", "replay 1/s %",
                     "take k 1/s --store %", "block k %", "take 1/s --client %"):
            done = self.assert_fails("", *line.replace("%", "redis://:hunter2@[malformed").split())
            self.assertNotIn("hunter2", done.stderr)

    def test_help_shows_examples_and_touches_no_store(self):
        self.assertIn("ration take alice 5/min", self.ration("--help").stdout)
        self.assertEqual(self.ration(status=2).stderr, self.ration("help").stdout)
        self.assertEqual(self.ration("take", "k", "-h").stdout, self.ration("help", "take").stdout)
        self.assertRegex(self.ration("--version").stdout, r"^ration \d+\.\d+\.\d+\n$")
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_output_that_cannot_be_written_is_an_error(self):
        with open("/dev/full", "w") as full:
            for line in "take k 5/h", "take k 5/h --json", "--help":
                done = self.ration(*line.split(), stdout=full, status=2)
                self.assertIn("cannot write the output: No space left", done.stderr)

    def test_a_closed_stream_is_not_replaced_by_the_store(self):
        self.ration("take", "k", "5/h", preexec_fn=lambda: os.close(1), status=2)
        self.ration("take", "k", "5/h", "--cost", "9", preexec_fn=lambda: os.close(2), status=2)
        self.ration("verify")


if __name__ == "__main__":
    unittest.main()
