"""The other limiters that the suites measure, fetched or built under build/."""

import functools
import os
import subprocess
from pathlib import Path

from report import BUILD

PEERS = BUILD / "peers"
NODE_PACKAGES = ["rate-limiter-flexible@11.7.1", "ioredis@6.2.0"]


def node_modules() -> Path:
    """The directory for NODE_PATH."""
    modules = PEERS / "node_modules"
    if not all((modules / package.split("@")[0]).is_dir() for package in NODE_PACKAGES):
        PEERS.mkdir(exist_ok=True)
        install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(PEERS)]
        subprocess.run(install + NODE_PACKAGES, check=True)
    return modules


@functools.cache
def go_program(source: Path) -> Path:
    """Builds one file against the Go packages that Debian installed."""
    program = PEERS / source.stem
    environment = {
        "GO111MODULE": "off",
        "GOPATH": "/usr/share/gocode",
        "GOCACHE": str(PEERS / "go-cache"),
    }
    subprocess.run(["go", "build", "-o", program, source], check=True, env=os.environ | environment)
    return program
