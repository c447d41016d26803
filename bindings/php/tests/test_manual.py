"""Runs the code of docs/php.md."""
import re
import unittest

import harness
from php_harness import MANUAL, TESTS, TestCase, manual_code, php_config


class Manual(TestCase):
    def test_every_section_with_code_is_run(self):
        tests = "".join(path.read_text() for path in TESTS.glob("test_*.py"))
        run = re.findall(r'(?:run_section\(\s*|manual_code\("php"\)\[)"(.+?)"', tests)
        self.assertEqual(set(run), set(manual_code("php")))

    def test_the_first_example_refuses_the_101st_request(self):
        use_99 = "(new Ration\\Limiter())->limit('search:192.0.2.7', '100/min')->take(99);"
        self.assertEqual(self.run_section("PHP", use_99, "echo 'served';"), "served")
        self.assertEqual(self.run_section("PHP", "", "echo 'served';"), "Too many requests\n")
        self.assertEqual(self.run_section("PHP", "$_SESSION['user'] = 7;", "echo 'served';"),
                         "served")

    def test_the_limits_example_charges_both_keys(self):
        printed = self.run_section("Limits", "$user = 7;", "show($everyone->peek());")
        self.assertEqual(printed, "7 left\naccepted used=3\n")

    def test_the_policy_example_reads_its_file(self):
        self.write("ration.ini", manual_code("ini")["Policies"])
        after = "show($result, 'limit'); show($search->take(), 'limit', 'blocked');"
        self.assertEqual(self.run_section("Policies", "$apiKey = 'k';", after),
                         "accepted limit=10\nrefused limit=300 blocked=true\n")

    def test_the_clock_example_reaches_the_next_day(self):
        self.assertEqual(self.run_section("Tests", "$clock = new Clock();"), "bool(true)\n")

    def test_the_throttle_example_fetches_every_url(self):
        before = "$urls = ['a', 'b', 'c']; function fetch($url) { echo $url; }"
        self.assertEqual(self.run_section("Throttle", before), "abc")

    def log_in(self, *attempts):
        """Each is an email and a password, from one address."""
        calls = "".join(f"echo log_in($limiter, '192.0.2.7', '{email}', '{password}', $hash), ' ';"
                        for email, password in attempts)
        before = """$limiter = new Ration\\Limiter();
                    $hash = password_hash('right', PASSWORD_BCRYPT, ['cost' => 4]);"""
        return [int(each) for each in self.run_section("Lock out a login", before, calls).split()]

    def test_five_failures_in_a_row_lock_an_account_until_the_command_clears_it(self):
        right, wrong = ("alice@example.com", "right"), (" Alice@Example.com", "wrong")
        self.assertEqual(self.log_in(*[wrong] * 4, right, *[wrong] * 5, right),
                         [401] * 4 + [200] + [401] * 5 + [429])
        self.ration(*re.search(r"`ration (clear .+?)`", MANUAL)[1].split())
        self.assertEqual(self.log_in(right, ("x" * 5000, "wrong")), [200, 401])

    def test_logging_in_to_an_own_account_buys_no_guesses_at_others(self):
        attempts = [each for i in range(11) for each in [(f"victim{i}", "wrong"), ("me", "right")]]
        self.assertEqual(self.log_in(*attempts), [401, 200] * 10 + [429, 429])

    def test_the_hold_example_charges_what_was_used_and_frees_its_lease(self):
        after = """
            $limiter = new Ration\\Limiter();
            $ask = fn(callable $model) => ask_model($limiter, 7, $model);
            show_thrown(fn() => $ask(fn() => throw new Exception('down')));
            try {
                for ($calls = 0; true; $calls++) $ask(fn() => 1000);
            } catch (Ration\\Exception\\RefusedException) {
                echo $calls;
            }"""
        self.assertEqual(self.run_section("Holds", "", after), "Exception: down\n87")

    def test_the_client_recipe_pauses_for_as_long_as_the_other_side_asks(self):
        page = self.write("partner.php", """<?php
            if (!file_exists(__DIR__ . '/refused') && touch(__DIR__ . '/refused')) {
                header('Retry-After: 30', response_code: 429);
            }
            echo http_response_code();""")
        port = harness.free_port()
        partner = harness.Process(php_config("--php-binary"), "-n", "-S", f"127.0.0.1:{port}", page)
        self.enterContext(partner).wait_for_port(port)
        after = f"""echo call_api(new Ration\\Limiter(clock: $clock), 'http://127.0.0.1:{port}/');
                    echo $clock->time->format(' i:s');"""
        self.assertEqual(
            self.run_section("Obey someone else's limit", "$clock = new Clock();", after),
            "200 00:30")

    def test_the_migrated_code_counts_in_redis(self):
        printed = self.run_section(
            "Moving from solophp/rate-limiter", "$redis = connect_redis(start_redis());",
            "echo $redis->get('limits:search:192.0.2.7');")
        self.assertEqual(printed, "1")


if __name__ == "__main__":
    unittest.main()
