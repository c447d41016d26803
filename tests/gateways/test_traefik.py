"""deploy/traefik.yml, run by the Traefik that $TRAEFIK names. See tests/newest/traefik.sh."""
import unittest

import behaviour
import gateways


class Traefik(behaviour.EveryGateway, gateways.Traefik):
    pass


if __name__ == "__main__":
    unittest.main()
