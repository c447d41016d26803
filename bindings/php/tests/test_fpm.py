"""A site under nginx and PHP-FPM."""
import collections
import signal
import unittest

from fpm_site import WORKERS, Site

PAGE = """<?php
$result = (new Ration\\Limiter())->limit($_SERVER['QUERY_STRING'], '100/min')->take();
http_response_code($result->accepted ? 200 : 429);
echo getmypid(), ' ', $result->used;
"""

Answer = collections.namedtuple("Answer", "status worker used")


class Counts(Site):
    def setUp(self):
        super().setUp()
        self.serve(self.write("index.php", PAGE))

    def request_at_once(self, count, key):
        responses = self.send(*[f"/?{key}"] * count)
        return [Answer(each.status, *map(int, each.read().split())) for each in responses]

    def test_exactly_the_limit_passes_and_the_count_outlives_a_reload(self):
        answers = self.request_at_once(1000, "alice")
        self.assertEqual(collections.Counter(each.status for each in answers), {200: 100, 429: 900})
        self.assertEqual(sorted(each.used for each in answers if each.status == 200),
                         list(range(1, 101)))
        workers = {each.worker for each in answers}
        self.assertGreater(len(workers), 1)

        self.fpm.popen.send_signal(signal.SIGUSR2)
        self.fpm.wait_until(lambda: self.times_ready() == 2, "it reloaded")
        for answer in self.request_at_once(WORKERS, "alice"):
            self.assertEqual((answer.status, answer.used), (429, 100))
            self.assertNotIn(answer.worker, workers)
        self.assertEqual(self.request_at_once(1, "bob")[0].status, 200)

    def test_every_worker_moves_to_a_store_that_was_made_anew(self):
        self.request_at_once(200, "alice")
        (self.scratch / "store").unlink()
        statuses = collections.Counter(each.status for each in self.request_at_once(200, "alice"))
        self.assertEqual(statuses, {200: 100, 429: 100})


HOLDING_PAGE = """<?php
$job = (new Ration\\Limiter())->limit('job', '1 concurrent lease=1h');
if ($_SERVER['QUERY_STRING'] === 'look') {
    exit(http_response_code($job->peek()->accepted ? 200 : 429));
}
$job->hold(function () {
    ini_set('memory_limit', '8M');
    $_SERVER['QUERY_STRING'] === 'exit' ? exit(http_response_code(204)) : str_repeat('x', 1 << 24);
});
"""


class Holds(Site):
    def test_a_lease_is_freed_however_the_request_ends(self):
        self.serve(self.write("index.php", HOLDING_PAGE))
        for ending, status in [("exit", 204), ("crash", 500)] * 2:
            self.assertEqual(self.statuses(f"/?{ending}"), [status])
            self.fpm.wait_until(lambda: self.statuses("/?look") == [200], "the lease was freed")


if __name__ == "__main__":
    unittest.main()
