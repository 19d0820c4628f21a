"""Sparing every command the work that its libraries would do for nothing as they load."""

import atexit
import gc
import sys
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


def start_lightly() -> None:
    # jsonschema, which nbgrader imports, spends 0.8 s building this optional parser for a format that
    # notebooks do not use. It goes without when the import fails.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    sys.meta_path.insert(0, _Nbgrader())
    # Collecting garbage while nbgrader loads, and again at exit, finds none and takes 0.25 s.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)


class _Nbgrader(Loader):
    """nbgrader's `__init__` loads all its servers, in 0.5 s. It runs only once one of its names is used."""

    def find_spec(self, name: str, *_rest: Any) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "nbgrader" else None
        if spec:
            self._usual, spec.loader = spec.loader, self
        return spec

    def exec_module(self, package: ModuleType) -> None:
        assert package.__spec__
        package.__spec__.loader = package.__loader__ = self._usual

        def find(name: str) -> Any:
            if PathFinder.find_spec(f"nbgrader.{name}", package.__path__):
                return import_module(f"nbgrader.{name}")
            del package.__getattr__
            assert self._usual
            self._usual.exec_module(package)
            return getattr(package, name)

        # Its own modules read this as they load, when `__init__` would find them half loaded.
        vars(package).update(__getattr__=find, __version__=import_module("nbgrader._version").__version__)
