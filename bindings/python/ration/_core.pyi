"""The extension module. Result and the exceptions are public; the package wraps the rest."""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any, Final, NewType, TypeVar, final

from typing_extensions import TypeAlias

from ._actions import Action
from ._runner import Runner

_Key: TypeAlias = str | bytes
# method, host, target, mount, peer and headers
_Request: TypeAlias = tuple[
    _Key, _Key | None, _Key, _Key | None, str, tuple[tuple[_Key, _Key], ...]
]
_Config = NewType("_Config", object)
_R = TypeVar("_R", bound=Requests)

VERSION: str

# Operations and flags, as ration.h has them.
TAKE: int
BOOK: int
PEEK: int
GIVE_BACK: int
SETTLE: int
CHARGE: int
RELEASE: int
EXTEND: int
FINISH: int
CLEAR: int
BLOCK: int
UNBLOCK: int
OBSERVE: int
RESUME: int
CANCEL: int
FORCE: int
RECEIPT: int
HOLD: int
OWN_WAIT: int
IN_STEPS: int

class StoreError(Exception):
    """The store failed."""

    code: str
    """"full", "damaged", "unavailable", "timeout" or "no_memory"; later releases may add more."""

class NeverFitsError(ValueError):
    """The cost is more than the rule ever allows at once."""

@final
class Result:
    """The answer to a take or a peek. It is true if it is accepted."""

    accepted: Final[bool]
    limit: Final[int]
    used: Final[int]
    remaining: Final[int]
    retry_after: Final[float]
    reset_in: Final[float]
    more_in: Final[float]
    waited: Final[float]
    delay: Final[float]
    blocked: Final[bool]
    penalized: Final[bool]
    denied: Final[bool]
    shadow_refused: Final[bool]
    degraded: Final[bool]
    cause: Final[str | None]
    error: Final[str | None]
    receipt: Final[str | None]
    tier: Final[str | None]
    each: Final[tuple[Result, ...]]
    binding: Final[int]
    def __bool__(self) -> bool: ...

@final
class Group:
    def run(self, __action: Action) -> Group: ...
    def check(self) -> Group: ...
    def headers(self, *earlier: Group) -> dict[str, str]: ...
    result: Final[Result]
    done: Final[bool]
    needs_finish: Final[bool]
    lost: Final[bool]
    ends_in: Final[float]
    sleep: Final[float]
    lease: Final[float]
    may_lease: Final[bool]

@final
class Queue:
    def submit(self, __group: Group, __action: Action) -> bool: ...
    def next(self) -> Group | None: ...
    def cancel(self, __group: Group) -> None: ...
    def fileno(self) -> int: ...

class Requests:
    _store: Final[Runner]
    def take(
        self,
        cost: int = 1,
        *,
        costs: Mapping[str, int] | None = None,
        wait: float | None = None,
        receipt: bool = False,
        force: bool = False,
    ) -> Result: ...
    def headers(self, __result: Result) -> dict[str, str]: ...
    def __and__(self: _R, __other: _R) -> _R: ...
    def _take_at_once(self, __cost: int) -> Result | None: ...
    def _group(self) -> Group: ...

class Store:
    def __init__(
        self,
        __url: bytes | None,
        __config: _Config | None,
        __namespace: str | None,
        __on_failure: int,
        __fallback: bytes | None,
        __create: bool,
        __clock: Callable[[], float] | None,
        __requests_type: type[Requests],
    ) -> None: ...
    name: Final[str]
    def limit(self, __key: _Key, __rule: str, *more_rules: str) -> Requests: ...
    def policy(self, name: str, key: _Key, *, tier: str | None = None) -> Requests: ...
    def client_key(
        self, address: str, forwarded_for: str | None = None, *, ipv6_prefix: int = 64
    ) -> str: ...
    def block(self, policy: str | None, key: _Key, duration: float) -> float: ...
    def unblock(self, policy: str | None, key: _Key) -> bool: ...
    def override_tier(
        self, policy: str, key: _Key, tier: str | None, duration: float = 0
    ) -> bool: ...
    def clear_policy(self, __policy: str) -> int: ...
    def purge(self) -> int: ...
    def verify(self) -> None: ...
    def resize(self, *, keys: int = 0, log_space: int = 0) -> None: ...
    def _close(self) -> None: ...
    def _key(self, __key: _Key) -> Requests: ...
    def _nothing(self) -> Requests: ...
    def _match(
        self, __config: _Config | None, __policy: str | None, __request: _Request
    ) -> Requests: ...
    def _match_group(
        self,
        __config: _Config,
        __policy: str | None,
        __request: _Request,
        __key: _Key | None,
        __tier: str | None,
    ) -> Group: ...
    def _run_batch(self, __takes: tuple[tuple[Group, int], ...]) -> None: ...
    def _queue(self) -> Queue: ...
    def _list(self, __policy: str | None, __overrides: bool) -> list[tuple[Any, Any, Any, Any]]: ...
    def _count_keys(self) -> list[tuple[str, int]]: ...
    def _measure(self) -> tuple[int, int, int, int, int, int]: ...

def load_config(__path: str | PathLike[str]) -> _Config: ...
def parse_config(__text: str, __name: str) -> _Config: ...
def make_config(__settings: tuple[tuple[str, str, str], ...]) -> _Config: ...
def check_config(__config: _Config) -> list[str]: ...
def format_config(__config: _Config) -> str: ...
def check_for_middleware(
    __config: _Config | None, __policy: str | None, __has_costs: bool
) -> bool: ...
def name_policy(__rules: str, __place: str | None) -> str: ...
