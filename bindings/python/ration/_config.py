"""Policies, from a file or from code."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Union

from . import _core

Value = Union[str, int, bool, Sequence[str]]
Settings = Mapping[str, Value]


class Config:
    """What a policy file holds. It never changes. str() shows it with its defaults."""

    def __init__(
        self,
        policies: Mapping[str, Settings],
        *,
        store: Settings | None = None,
        server: Settings | None = None,
    ) -> None:
        """Takes the settings of a file's sections: {"login": {"limits": "5/15m"}}."""
        sections = {f"policy {name}": settings for name, settings in policies.items()}
        sections.update(store=store or {}, server=server or {})
        for name, settings in policies.items():
            if not isinstance(settings, Mapping) or not settings:
                raise ValueError(f"policy {name!r} needs settings, such as {{'limits': '100/min'}}")
        self._handle = _core.make_config(*(
            (section, name, _text_of(name, value))
            for section, settings in sections.items() for name, value in settings.items()
        ))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Config:
        return cls._of(_core.load_config(os.fsencode(path)))

    @classmethod
    def parse(cls, text: str, name: str = "<text>") -> Config:
        """`name` stands for the file in messages."""
        return cls._of(_core.parse_config(text, name))

    def check(self) -> list[str]:
        """Raises what `ration check` would reject, and returns its warnings."""
        return _core.check_config(self._handle)

    def __str__(self) -> str:
        return _core.format_config(self._handle)

    @classmethod
    def _of(cls, handle: _core._Config) -> Config:
        config = cls.__new__(cls)
        config._handle = handle
        return config


def _text_of(name: str, value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, (str, int)):
        return str(value)
    if isinstance(value, Sequence):
        return ", ".join(value) or "none"
    raise TypeError(f"{name} must be a str, an int, a bool or a list, not {type(value).__name__}")
