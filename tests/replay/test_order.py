"""The result is that of the lines sorted by time."""
import gzip
import random
import resource
import unittest

import harness
from logs import ReplayCase, line, log, sliding_model

RULE = "3/10min sliding"


def traffic(seed):
    generator = random.Random(seed)
    return sorted(((f"192.0.2.{generator.randrange(20)}", generator.randrange(86400))
                   for _ in range(8000)), key=lambda hit: hit[1])


def figures(summary):
    return [summary[name] for name in ("accepted", "refused", "clients", "too_late", "timeline")]


class Order(ReplayCase):
    def test_lines_up_to_two_hours_late_are_put_in_their_place(self):
        hits = traffic(1)
        generator = random.Random(2)
        shuffled = sorted(hits, key=lambda hit: hit[1] + generator.choice(
            [0, 7200, generator.randrange(7200)]))
        summary = self.replay(log(*shuffled), RULE)
        self.assertEqual(summary["accepted"], sliding_model(hits, 3, 600))
        self.assertEqual(figures(summary), figures(self.replay(log(*hits), RULE)))
        self.assertGreater(summary["out_of_order"], 4000)
        self.assertEqual(self.notes(log(*shuffled), RULE), "")

    def test_rotated_files_of_several_servers_come_in_any_order(self):
        hits = traffic(3)
        names = []
        for server in range(3):
            for part in range(4):
                content = log(*hits[part * 2000:(part + 1) * 2000][server::3]).encode()
                names.append(f"{server}.{3 - part}")
                self.write(names[-1], gzip.compress(content) if part < 2 else content)
        summary = self.ration_json("replay", RULE, *names)
        self.assertEqual(figures(summary), figures(self.replay(log(*hits), RULE)))
        self.assertEqual(summary["out_of_order"], 0)
        self.assertEqual(self.ration_json("replay", RULE, *reversed(names)), summary)

    def test_equal_times_do_not_depend_on_the_order_of_the_operands(self):
        self.write("p.ini", "[policy all]\nmatch = /*\nkey = global\nlimits = 1/h\n")
        self.write("x", line("192.0.2.1", 0))
        self.write("y", line("192.0.2.2", 0))
        for names in "xy", "yx":
            summary = self.ration_json("replay", "--config", "p.ini", *names)
            self.assertEqual(summary["most_refused"][0]["client"], "192.0.2.2")

    def test_pipes_are_merged_with_files(self):
        hits = traffic(4)
        for part in range(3):
            self.write(str(part), log(*hits[part::3]))
        done = harness.run("bash", "-c", f'gzip <0 | "$0" replay "{RULE}" <(cat 1) - 2',
                           harness.RATION, cwd=self.scratch)
        self.assertRegex(done.stdout, rf"\naccepted +{sliding_model(hits, 3, 600)} ")

    def test_there_may_be_more_files_than_descriptors(self):
        for minute in range(200):
            self.write(str(minute), log(("a", 60 * minute), ("a", 60 * minute + 59)))
        summary = self.ration_json(
            "replay", "1/min", *sorted(map(str, range(200))),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
        self.assertEqual((summary["accepted"], summary["refused"]), (200, 200))

    def test_later_lines_are_counted_and_get_one_warning(self):
        content = log(("a", 9000), ("a", 1800), ("a", 1799), ("a", 0))
        summary = self.replay(content)
        self.assertEqual([summary[name] for name in ("requests", "out_of_order", "too_late")],
                         [4, 3, 2])
        self.assertRegex(self.notes(content),
                         r"\Aration: .*log:3: 2 lines from here on are over two hours late.*\n\Z")

    def test_a_line_whose_place_has_passed_counts_as_soon_as_it_can(self):
        hits = [("b", 60 * minute) for minute in range(3000)] + [("a", 0), ("a", 600)]
        summary = self.replay(log(*hits), "1/min")
        self.assertEqual(summary["most_refused"], [{"client": "a", "accepted": 1, "refused": 1}])

    def test_at_most_a_million_lines_wait(self):
        content = "192.0.2.1 1709251090\n" * 1_002_000 + "192.0.2.2 1709251080\n"
        summary = self.replay(content, "1/h", "--format", "$remote_addr $msec")
        self.assertEqual((summary["requests"], summary["too_late"]), (1_002_001, 1))

    def test_standard_input_is_read_once(self):
        self.assert_fails("keep one -", "replay", "2/min", "-", "-", input=line("a", 0))


if __name__ == "__main__":
    unittest.main()
