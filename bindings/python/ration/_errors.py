"""The exceptions that stand for the library's errors."""

from typing import NoReturn


class StoreError(Exception):
    """The store failed. `code` is "full", "damaged", "unavailable", "timeout" or "no_memory"."""

    __module__ = "ration"
    code: str


class NeverFitsError(ValueError):
    """The cost is more than the rule ever allows at once."""

    __module__ = "ration"


def raise_error(code: str, message: str) -> NoReturn:
    if code in ("invalid", "never_fits"):
        raise (ValueError if code == "invalid" else NeverFitsError)(message)
    error = StoreError(message)
    error.code = code
    raise error
