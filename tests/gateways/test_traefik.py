"""deploy/traefik.yml, run by the Traefik that $TRAEFIK names. See tests/newest/traefik.sh."""
import os
import unittest

from gateway import GatewayTests
from rig import TestCase


class Traefik(GatewayTests, TestCase):
    def command(self):
        return [os.environ["TRAEFIK"], f"--entryPoints.web.address=127.0.0.1:{self.port}",
                "--global.checkNewVersion=false", "--global.sendAnonymousUsage=false",
                "--providers.file.filename",
                self.write("site.yml", self.shipped("traefik.yml", self.backends))]


if __name__ == "__main__":
    unittest.main()
