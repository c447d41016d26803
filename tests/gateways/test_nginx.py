"""deploy/nginx.conf, run by Debian's nginx."""
import unittest

import behaviour
import gateways


class Nginx(behaviour.EveryGateway, behaviour.AddsFields, gateways.Nginx):
    def test_an_internal_redirect_is_not_charged_again(self):
        self.write("www/static/docs/index.html", "the index")
        self.open_site()
        answer = self.visit("/static/docs/")
        self.assertEqual((answer.body, answer.headers.get_all("RateLimit")),
                         (b"the index", ['"site";r=99;t=60']))
        self.assertEqual(self.used(), 1)
        self.assertEqual(self.gateway.output(), "")

    def test_its_own_403_stays_403(self):
        self.write("www/static/no-index.html", "")
        self.open_site()
        answer = self.visit("/static/")
        self.assertEqual((answer.status, self.used()), (403, 1))
        self.assertNotIn("Retry-After", answer.headers)

    def test_one_connection_to_ration_serves_accepted_and_refused_requests(self):
        self.open_site()
        self.leave(1)
        self.assertEqual([self.visit().status for _ in range(2)], [200, 429])
        self.server.wait_for_metric("ration_connections", 2)  # and the one that asks


if __name__ == "__main__":
    unittest.main()
