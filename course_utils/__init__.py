"""Everything that the lessons import. Each name loads on first use, so importing the package is instant."""

from importlib import import_module
from typing import Any

_HOMES = {
    "student.ask": ["ask"],
    "student.checks": ["check", "example", "hint", "ready"],
    "student.progress": ["show_progress"],
    "student.solutions": ["solution"],
    "toolkit.batches": ["get_batches", "get_windows"],
    "toolkit.datasets": ["find_file", "load_lexicon", "load_penguins", "load_plays", "load_text"],
    "toolkit.maths": ["compute_pca", "sigmoid"],
    "toolkit.progress": ["progress_bar"],
    "toolkit.text": ["get_dict", "tokenize"],
    "word2vec": ["WordVectors", "train_word2vec"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'course_utils' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
