"""deploy/nginx.conf, run by Debian's nginx."""
import unittest

import behaviour
import gateways


class Nginx(behaviour.EveryGateway, behaviour.AddsFields, behaviour.NginxLocations,
            gateways.Nginx):
    def test_an_internal_redirect_is_not_charged_again(self):
        self.write("www/static/docs/index.html", "the index")
        self.open_site()
        answer = self.visit("/static/docs/")
        self.assertEqual((answer.body, answer.headers.get_all("RateLimit")),
                         (b"the index", ['"static";r=2999;t=60']))
        self.assertEqual(self.used(policy="static"), 1)
        self.assertEqual(self.gateway.output(), "")

    def test_a_redirect_does_not_name_the_sites_own_port(self):
        self.write("www/static/docs/index.html", "")
        self.open_site()
        self.assertEqual(self.visit("/static/docs").headers["Location"], "/static/docs/")

    def test_the_gate_passes_on_an_upgrade_and_leaves_the_size_of_a_body_to_the_site(self):
        self.open_site(additions="""
            location /large { client_max_body_size 3m; proxy_pass http://127.0.0.1:3000; }
            location /socket { return 200 "$http_upgrade $http_connection"; }""")
        self.assertEqual(self.visit("/large", body=b"x" * 2000000).status, 200)
        self.assertEqual(self.visit("/page", body=b"x" * 2000000).status, 413)
        self.assertEqual(self.visit("/socket", {"Upgrade": "websocket"}).body, b"websocket upgrade")

    def test_its_own_403_stays_403(self):
        self.write("www/static/no-index.html", "")
        self.open_site()
        answer = self.visit("/static/")
        self.assertEqual((answer.status, self.used(policy="static")), (403, 1))
        self.assertNotIn("Retry-After", answer.headers)

    def test_one_connection_to_ration_serves_accepted_and_refused_requests(self):
        self.open_site()
        self.leave(1)
        self.assertEqual([self.visit().status for _ in range(2)], [200, 429])
        self.server.wait_for_metric("ration_connections", 2)  # and the one that asks


if __name__ == "__main__":
    unittest.main()
