"""ration replay under plain rules: its report, and input that is odd or bad."""
import gzip
import lzma
import os
import random
import unittest

from logs import ReplayCase, line, log, sliding_model

HITS = [("192.0.2.1", 0), ("192.0.2.1", 30), ("2001:db8::1", 40), ("192.0.2.1", 59),
        ("192.0.2.1", 60), ("host.example", 200)]


class Replay(ReplayCase):
    def test_the_summary_has_totals_clients_and_a_timeline(self):
        summary = self.replay(log(*HITS))
        timeline = summary.pop("timeline")
        self.assertEqual(summary, {
            "requests": 6, "accepted": 5, "refused": 1, "skipped": 0, "clients": 3, "exempt": 0,
            "out_of_order": 0, "too_late": 0, "unmatched": 0, "format": "Common or Combined",
            "most_refused": [{"client": "192.0.2.1", "accepted": 3, "refused": 1}]})
        self.assertEqual(timeline[3], {"from": "2024-02-29T23:58:45Z", "accepted": 0, "refused": 1})
        self.assertEqual(timeline[-1],
                         {"from": "2024-03-01T00:01:15Z", "accepted": 1, "refused": 0})
        self.assertEqual(list(self.scratch.iterdir()), [self.scratch / "log"])

    def test_the_report_for_people_has_a_chart(self):
        done = self.ration("replay", "1/h", input=log(*[("a", 0)] * 4, ("b", 2)))
        self.assertEqual(done.stdout, """\
requests              5
accepted              2   40.0%
refused               3   60.0%
clients               2
format       Common or Combined

 accepted   refused  most refused clients
        1         3  a

 accepted   refused  per 1s, from (UTC)
        1         3  2024-02-29 23:58:00 ==========XXXXXXXXXXXXXXXXXXXXXXXXXXXXXX
        0         0  2024-02-29 23:58:01
        1         0  2024-02-29 23:58:02 ==========
""")

    def test_random_traffic_agrees_with_a_model(self):
        generator = random.Random(1)
        hits = sorted(((f"192.0.2.{generator.randrange(30)}", generator.randrange(7200))
                       for _ in range(5000)), key=lambda hit: hit[1])
        summary = self.replay(log(*hits), "3/2min", "sliding")
        self.assertEqual(summary["accepted"], sliding_model(hits, 3, 120))
        for name in "accepted", "refused":
            self.assertEqual(sum(row[name] for row in summary["timeline"]), summary[name])

    def test_the_ten_most_refused_come_in_order(self):
        hits = [(f"c{count}", 0) for count in (5, 12, 1, 9, 3, 11, 7, 2, 13, 8, 4, 10, 6)
                for _ in range(count)]
        top = self.replay(log(*hits), "1/h")["most_refused"]
        self.assertEqual([each["refused"] for each in top], list(range(12, 2, -1)))

    def test_the_form_of_a_log_changes_nothing(self):
        clean = log(*HITS)
        forms = {
            "CRLF": clean.replace("\n", "\r\n"),
            "CR": clean.replace("\n", "\r"),
            "BOM": "\ufeff" + clean,
            "blank lines": "\n" + clean.replace("\n", "\n \t\r\n"),
            "no last line end": clean.rstrip(),
            "offsets": log(*[(*hit, offset)
                             for hit, offset in zip(HITS, (60, -570, 0, 840, -1, 345))]),
            "combined": clean.replace("\n", ' "-" "Agent [en] \\"x\\""\n'),
            "a time in the name": log(*[(*hit, 0, r'a] \" [01/Jan/2030:00:00:00 +0000]')
                                        for hit in HITS]),
            "an empty name": log(*[(*hit, 0, '""') for hit in HITS]),
            "other spellings": clean.replace("192.0.2.1 ", "::ffff:192.0.2.1 ", 1),
            "long lines": clean.replace("GET /", "GET /" + "x" * 200000),
            "tabs and runs of spaces": clean.replace(" - - ", "\t-  -\t "),
            "gzip": gzip.compress(clean.encode()),
            "gzip in parts": b"".join(gzip.compress(line(*hit).encode()) for hit in HITS),
            "binary requests": clean.encode().replace(b"GET", b"\x16\x03\x00\xff"),
        }
        expected = self.replay(clean)
        for name, content in forms.items():
            with self.subTest(name):
                self.assertEqual(self.replay(content), expected)

    def test_files_and_standard_input_make_one_stream(self):
        self.write("2024/1.log", log(*HITS[:2]))
        self.write("empty", "")
        self.write("3", log(*HITS[4:]))
        summary = self.ration_json("replay", "2/min", "2024/1.log", "empty", "-", "3",
                                   input=log(*HITS[2:4]))
        self.assertEqual(summary, self.replay(log(*HITS)))

    def test_several_rules_all_apply(self):
        self.assertEqual(self.counts(log(*HITS), "2/min", "2/day"), [4, 2, 0, 3])

    def test_unreadable_lines_are_counted_and_the_first_is_named(self):
        good = line("a", 0)
        bad = ["nonsense\n", good.replace("29/Feb", "30/Feb"), good.replace("2024", "1968"),
               good.replace(" +0000", ""), good.replace("+0000", "+00\0x"), "#" + good,
               "b c " + good, "a" * 256 + good, "Mar  1 00:00:00 web " + good]
        self.assertEqual(self.counts(good + "".join(bad) + good), [2, 0, len(bad), 1])
        self.assertRegex(self.ration("replay", "2/min", "log").stderr,
                         r"\Aration: log: skipped 9 unreadable lines, from line 2: .*nonsense\n\Z")

    def test_a_log_with_nothing_readable_is_an_error(self):
        self.write("good", log(*HITS))
        for content, words in ((lzma.compress(log(*HITS).encode()), "uncompressed or gzip"),
                               (gzip.compress(log(*HITS).encode())[:-20], "cut short"),
                               (log(*HITS).encode("utf-16"), "UTF-16"),
                               ("2024/03/01 09:00:00 [error] 7#7: open() failed", "--format")):
            self.assert_fails(words, "replay", "2/min", "good", self.write("bad", content))
        self.assert_fails("the log is empty", "replay", "2/min", input="\n")
        self.assert_fails("lost: cannot read the log: No such file", "replay", "2/min", "lost")
        self.assert_fails("Is a directory", "replay", "2/min", ".")

    def test_units_and_leases_cannot_be_replayed(self):
        self.write("log", log(*HITS))
        self.write("p.ini", "[policy p]\nlimits = 5/s, 900 tokens/min\n")
        self.assert_fails("what a request cost", "replay", "900 tokens/min", "log")
        self.assert_fails("what a request cost", "replay", "--config=p.ini", "--policy=p", "log")
        self.assert_fails("when a lease was released", "replay", "3 concurrent", "log")

    def test_a_calendar_rule_follows_the_dates_of_the_log(self):
        around_midnight = log(("a", 118), ("a", 119), ("a", 120))
        self.assertEqual(self.counts(around_midnight, "1/month calendar"), [2, 1, 0, 1])
        self.assertEqual(self.counts(around_midnight, "1/day calendar tz=+01:00"), [1, 2, 0, 1])

    def test_a_bad_rule_is_not_taken_for_a_file(self):
        self.write("log", log(*HITS))
        self.assert_fails("needs a rule", "replay", "log")
        self.assert_fails("write 5/30d", "replay", "5/month", "log")
        self.assert_fails("without separators", "replay", "2/min", "1,000/h", "log")

    def test_text_from_a_log_never_reaches_the_terminal_as_control_codes(self):
        hit = line("X", 0).encode().replace(b"X", b"\x1b[2J\x9b")
        self.write("log", b"\x1b]0;title\x07\n" + hit * 3)
        for json in [], ["--json"]:
            done = self.ration("replay", "2/min", "log", *json)
            self.assertRegex(done.stdout, r"\\x1b\[2J\\+x9b")
            self.assertRegex(done.stdout + done.stderr, r"\A[\n -~]+\Z")

    def test_ipv6_clients_are_grouped_only_on_request(self):
        hits = log(("2001:db8::1", 0), ("2001:db8::2", 0), ("2001:db8:0:1::1", 0))
        self.assertEqual(self.counts(hits, "1/h"), [3, 0, 0, 3])
        self.assertEqual(self.counts(hits, "1/h", "--ipv6-prefix", "64"), [2, 1, 0, 2])

    def test_progress_shows_on_a_terminal_only_and_is_wiped(self):
        self.write("log", line("a", 0) * 200001)
        self.assertEqual(self.ration("replay", "2/min", "log").stderr, "")
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.ration("replay", "2/min", "log", stderr=terminal)
        os.write(terminal, b"end")
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(screen, 1000)
        self.assertRegex(shown, rb"\A\r200000 lines read.*\r\x1b\[Kend")


if __name__ == "__main__":
    unittest.main()
