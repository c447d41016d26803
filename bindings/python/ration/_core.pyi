"""The extension module. Result is public; the package wraps the rest."""

from collections.abc import Callable, Mapping
from typing import Any, Final, NewType, TypeVar, final

from typing_extensions import TypeAlias

from ._limits import Fields, Limits, Text
from ._runner import Runner

# method, host, target, mount, peer and headers
_Request: TypeAlias = tuple[Text, Text | None, Text, Text | None, str | None, Fields]
_Config = NewType("_Config", object)
_R = TypeVar("_R", bound=Requests)

VERSION: str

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
    def __new__(cls, __store: Store, __key: Text = ...) -> Group: ...
    def run(
        self, operation: int, flags: int = 0, cost: int | None = None,
        costs: Mapping[str, int] | None = None, wait: float | None = None, status: int = 0,
        headers: Fields = ..., *, queue: Queue = ..., receipt: str = ..., duration: float = 0,
    ) -> Group: ...
    def check(self) -> Group: ...
    def headers(self, *earlier: Group) -> dict[str, str]: ...
    result: Final[Result]
    is_queued: Final[bool]
    done: Final[bool]
    needs_finish: Final[bool]
    lost: Final[bool]
    may_lease: Final[bool]
    ends_in: Final[float]
    sleep: Final[float]
    lease: Final[float]

@final
class Queue:
    def __new__(cls, __group: Group) -> Queue: ...
    def next(self) -> Group | None: ...
    def cancel(self, __group: Group) -> None: ...
    fd: Final[int]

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
        __limits_class: type[Limits],
    ) -> None: ...
    name: Final[str]
    _keepers: Final[list[object]]
    def limit(self, __key: Text, __rule: str, *more_rules: str) -> Limits: ...
    def policy(self, name: str, key: Text, *, tier: str | None = None) -> Limits: ...
    def client_key(
        self, address: str, forwarded_for: str | None = None, *, ipv6_prefix: int = 64
    ) -> str: ...
    def block(self, policy: str | None, key: Text, duration: float) -> float: ...
    def unblock(self, policy: str | None, key: Text) -> bool: ...
    def override_tier(
        self, policy: str, key: Text, tier: str | None, duration: float = 0
    ) -> bool: ...
    def clear_policy(self, __policy: str) -> int: ...
    def count_keys(self) -> dict[str, int]: ...
    def purge(self) -> int: ...
    def verify(self) -> None: ...
    def resize(self, *, keys: int = 0, log_space: int = 0) -> None: ...
    def _match(self, __config: _Config | None, __policy: str | None, __of: _Request) -> Limits: ...
    def _match_group(
        self, __config: _Config | None, __policy: str | None, __of: _Request, __key: Text | None,
        __tier: str | None,
    ) -> Group: ...
    def _run_batch(self, *takes: tuple[Group, int]) -> None: ...
    def _list(self, __policy: str | None, __overrides: bool) -> list[tuple[Any, Any, Any, Any]]: ...
    def _measure(self) -> tuple[int, int, int, int, int, int]: ...

def load_config(__path: bytes) -> _Config: ...
def parse_config(__text: str, __name: str) -> _Config: ...
def make_config(*settings: tuple[str, str, str]) -> _Config: ...
def check_config(__config: _Config) -> list[str]: ...
def format_config(__config: _Config) -> str: ...
def check_for_middleware(__config: _Config | None, __policy: str | None, __costs: bool) -> bool: ...
def name_policy(__rules: str, __place: str | None) -> str: ...
