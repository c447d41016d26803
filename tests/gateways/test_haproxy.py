"""deploy/haproxy.cfg and haproxy.lua, run by Debian's HAProxy."""
import unittest

import behaviour
import gateways


class HAProxy(behaviour.EveryGateway, behaviour.AddsFields, gateways.HAProxy):
    def test_the_sites_own_rules_come_after_the_limit(self) -> None:
        self.open_site(behaviour.ROUTES, additions="""
            http-request allow if { path /open }
            http-request deny if { path /private }""")
        self.assertEqual([self.visit(path).status for path in ("/open", "/private")], [200, 403])
        self.leave(0)
        self.assertEqual([self.visit(path).status for path in ("/open", "/private")], [429, 429])


if __name__ == "__main__":
    unittest.main()
