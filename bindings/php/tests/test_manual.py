"""Runs the code of docs/php.md."""
import re
import unittest

import harness
from php_harness import TESTS, TestCase, php_config

MANUAL = (harness.SOURCE / "docs/php.md").read_text()


def blocks(language):
    """The code under each heading that has some."""
    sections = re.findall(r"^#+ (.+?)\n(.*?)(?=^#+ |\Z)", MANUAL, re.M | re.S)
    found = {title: re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)
             for title, text in sections}
    return {title: "".join(code) for title, code in found.items() if code}


class Manual(TestCase):
    def run_section(self, title, before="", after=""):
        code = blocks("php")[title].replace("/etc/", f"{self.scratch}/")
        script = self.write("example.php", f"""<?php require '{TESTS}/support.inc';
            putenv('RATION_STORE={self.store}');
            $_SERVER['REMOTE_ADDR'] = '192.0.2.7';
            {before} {code} {after}""")
        done = harness.run(php_config("--php-binary"), *self.php_options(), script)
        self.assertEqual((done.returncode, done.stderr), (0, ""), done.stdout)
        return done.stdout

    def test_every_section_with_code_is_run(self):
        run = re.findall(r'run_section\(\s*"(.+?)"', (TESTS / "test_manual.py").read_text())
        self.assertEqual(set(run), set(blocks("php")))

    def test_the_first_example_refuses_the_101st_request(self):
        use_99 = "(new Ration\\Limiter())->limit('192.0.2.7', '100/min')->take(99);"
        self.assertEqual(self.run_section("PHP", use_99, "echo 'served';"), "served")
        self.assertEqual(self.run_section("PHP", "", "echo 'served';"), "Too many requests\n")

    def test_the_limits_example_charges_both_keys(self):
        printed = self.run_section("Limits", "$user = 7;", "show($everyone->peek());")
        self.assertEqual(printed, "7 left\naccepted used=3\n")

    def test_the_policy_example_reads_its_file(self):
        self.write("ration.ini", blocks("ini")["Policies"])
        self.assertEqual(self.run_section("Policies", "$apiKey = 'k';", "show($result, 'limit');"),
                         "accepted limit=10\n")

    def test_the_throttle_example_fetches_every_url(self):
        before = "$urls = ['a', 'b', 'c']; function fetch($url) { echo $url; }"
        self.assertEqual(self.run_section("Throttle", before), "abc")

    def test_the_login_recipe_locks_out_after_five_failures_in_a_row(self):
        after = """
            $hash = password_hash('right', PASSWORD_BCRYPT, ['cost' => 4]);
            foreach ([...array_fill(0, 4, 'wrong'), 'right', ...array_fill(0, 5, 'wrong'), 'right']
                     as $i => $password) {
                $email = $i % 2 ? 'al@example.com' : ' Al@Example.com';
                echo log_in(new Ration\\Limiter(), $email, $password, $hash), ' ';
            }"""
        self.assertEqual(self.run_section("Lock out a login", "", after).split(),
                         ["401"] * 4 + ["200"] + ["401"] * 5 + ["429"])

    def test_the_give_back_recipe_charges_only_for_what_was_sent(self):
        after = """
            $limiter = new Ration\\Limiter();
            show_thrown(fn() => send_invitation($limiter, 7, fn() => throw new Exception('down')));
            echo count(array_filter(range(1, 30), fn() => send_invitation($limiter, 7, time(...))));
            """
        self.assertEqual(self.run_section("Pay only for work that was done", "", after),
                         "Exception: down\n20")

    def test_the_migrated_code_counts_in_redis(self):
        printed = self.run_section(
            "Moving from solophp/rate-limiter", "$redis = connect_redis(start_redis());",
            "echo $redis->get('limits:search:192.0.2.7');")
        self.assertEqual(printed, "1")


if __name__ == "__main__":
    unittest.main()
