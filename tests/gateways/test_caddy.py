"""deploy/Caddyfile, run by Debian's Caddy."""
import unittest

import behaviour
import gateways

SITE = """
redir /old /new
basicauth /private/* {
    alice $2a$04$AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
}
handle /own {
    respond "own"
}
"""


class Caddy(behaviour.EveryGateway, behaviour.AddsFields, gateways.Caddy):
    def test_the_sites_own_directives_come_after_the_limit(self):
        self.open_site(behaviour.ROUTES, additions=SITE)
        paths = "/old", "/private/a", "/own"
        self.assertEqual([self.visit(path).status for path in paths], [302, 401, 200])
        self.leave(0)
        self.assertEqual([self.visit(path).status for path in paths], [429] * 3)

    def test_failing_open_opens_nothing_that_the_site_protects(self):
        self.open_site(advice=[gateways.FAIL_OPEN], additions=SITE)
        self.server.stop()
        self.assertEqual([self.visit(path).status for path in ("/page", "/private/a")], [200, 502])
        self.assertEqual(self.served, ["/page"])


if __name__ == "__main__":
    unittest.main()
