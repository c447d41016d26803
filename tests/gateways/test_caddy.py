"""deploy/Caddyfile, run by Debian's Caddy."""
import unittest

import behaviour
import gateways


class Caddy(behaviour.EveryGateway, behaviour.AddsFields, gateways.Caddy):
    pass


if __name__ == "__main__":
    unittest.main()
