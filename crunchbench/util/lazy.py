"""Import a module on first use, or ahead of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any


class LazyModule:
    """A stand-in for a slow module, so that annotations can name its types at no cost.

    Unlike an import under TYPE_CHECKING alone, it lets `typing.get_type_hints` resolve them.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # inspect and doctest probe for these
            raise AttributeError(attribute)
        return getattr(import_module(self._name), attribute)


@contextmanager
def loading(module: str) -> Iterator[None]:
    """Import a module on another core, while the block waits for DuckDB.

    The block must still import it, which waits for this, and raises any error.
    """
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as beside:
        beside.submit(import_module, module)
        yield
