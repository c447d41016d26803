"""Names that keep limits apart. Every worker finds the same ones, and so does the next deploy, so
they hold no directory and no line number, and nothing that a client can choose."""

from __future__ import annotations

import contextlib
import functools
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import FrameType
from typing import Any

_FRAMEWORKS = ("starlette", "fastapi")
_PROJECT_NAME = re.compile(
    rb"^\[(?:project|tool\.poetry)\].*\n(?:(?!\[).*\n)*?name\s*=\s*[\"']([\w.-]+)", re.MULTILINE
)

_call_sites: dict[str, list[tuple[str, int]]] = {}


@functools.lru_cache(maxsize=None)
def application_of(module_name: str) -> str:
    """The module's top package. Many are called `app`, so the project's name comes first."""
    module = sys.modules.get(module_name)
    path = Path(getattr(module, "__file__", None) or "/").absolute()
    if module_name in ("__main__", "__mp_main__"):
        module_name = getattr(getattr(module, "__spec__", None), "name", path.stem)
    package = module_name.partition(".")[0]
    for folder in path.parents:
        with contextlib.suppress(OSError):
            if project := _PROJECT_NAME.search((folder / "pyproject.toml").read_bytes()):
                return f"{project[1].decode()}:{package}"
    return package


def place_of_middleware(app: Any, rule: str, caller: FrameType) -> str:
    """Who wraps what. Those that are alike in that are numbered as the program comes to them."""
    while type(app).__module__.startswith("ration."):
        app = app.app
    owner = getattr(app, "__self__", app)
    wrapped = getattr(owner, "import_name", None) or getattr(owner, "__module__", "")
    wrapper = caller.f_globals.get("__name__", "")
    if wrapper.startswith(_FRAMEWORKS):
        return ""  # Starlette makes it on the application's behalf; see place_in_starlette().
    name = getattr(owner, "__qualname__", "")
    place = f"{application_of(wrapper)} {application_of(wrapped)} {name}"
    site = caller.f_code.co_filename, caller.f_lineno
    sites = _call_sites.setdefault(f"{place} {rule}", [])
    if site not in sites:
        sites.append(site)
    return f"{place} {sites.index(site)}"


def place_in_starlette(scope: Mapping[str, Any]) -> str:
    """The application, and the route or the mount that the request has reached in it, if any."""
    target = target_of(scope)
    modules = _modules_of([target]) if hasattr(target, "endpoint") else []
    modules = modules or _modules_of(getattr(scope.get("app"), "routes", ()))
    path = _path_to(target, getattr(scope.get("router"), "routes", ())) if target else None
    methods = ",".join(sorted(getattr(target, "methods", None) or ()))
    application = min(map(application_of, modules), default="")
    return f"{application} {methods} {path or getattr(target, 'path', '')}"


def target_of(scope: Mapping[str, Any]) -> Any:
    return scope.get("route") or scope.get("endpoint")


def _modules_of(routes: Iterable[Any]) -> list[str]:
    modules = []
    for route in routes:
        modules += _modules_of(getattr(route, "routes", ()))
        module = getattr(getattr(route, "endpoint", None), "__module__", None)
        if module is not None and not module.startswith(_FRAMEWORKS):
            modules.append(module)
    return modules


def _path_to(target: object, routes: Iterable[Any]) -> str | None:
    for route in routes:
        path: str = getattr(route, "path", getattr(route, "host", ""))
        own = route, getattr(route, "endpoint", None), getattr(route, "app", None)
        if any(target is one for one in own):
            return path
        if (rest := _path_to(target, getattr(route, "routes", ()))) is not None:
            return path + rest
    return None
