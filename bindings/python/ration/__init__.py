"""An exact rate limiter that every process on a machine shares, with no server to run.

    limiter = ration.Limiter()
    result = limiter.limit("alice", "100/min").take()
    if not result.accepted:
        print(result.retry_after)

Durations are seconds. A refusal is a result, a store's failure raises StoreError, and a bad
argument raises ValueError.
"""

from ._clock import ManualClock
from ._config import Config
from ._core import VERSION, Result
from ._errors import NeverFitsError, StoreError
from ._hold import Hold, RefusedError
from ._limiter import Block, Limiter, Override, Stats
from ._limits import Limits

__version__ = VERSION
__all__ = [
    "Block",
    "Config",
    "Hold",
    "Limiter",
    "Limits",
    "ManualClock",
    "NeverFitsError",
    "Override",
    "RefusedError",
    "Result",
    "Stats",
    "StoreError",
]
