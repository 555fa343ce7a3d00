"""Keep the results of slow steps in files, so that a question repeats only what a change affects.

It is off unless a folder is set, as the app's workers do. They share the files, which outlast them.
The folder must be private, and be used by one run of the app, since the files are pickles.

A result is used again only for equal inputs. Its `slot` merely names the file, so that a newer
result replaces it: two results in one slot cost time, and never give a wrong answer.
"""

import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

# A million tasks take about 360 MB, once every page has been seen.
_MOST_BYTES = 600_000_000
# Long enough for another worker to digest ten million tasks.
_LONGEST_WAIT_S = 10

_folder: ContextVar[Path | None] = ContextVar("folder", default=None)


@contextmanager
def kept_in(folder: Path | None) -> Iterator[None]:
    """Keep results in this folder during the block, and in threads that copy its context."""
    before = _folder.set(folder)
    try:
        yield
    finally:
        trim(_MOST_BYTES)
        _folder.reset(before)


def is_on() -> bool:
    """Whether results are being kept."""
    return _folder.get() is not None


def call(
    slot: object,
    function: Callable[Arguments, Value],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Value:
    """Call a function that depends only on its arguments, and does not change them."""
    if not is_on():
        return function(*args, **kwargs)
    slot, inputs = (function, slot), digest((function, args, kwargs))
    with suppress(KeyError):
        kept: Value = get(slot, inputs)
        return kept
    put(slot, inputs, value := function(*args, **kwargs))
    return value


def get(slot: object, inputs: str) -> Any:
    """The result that was kept for these inputs. Raises KeyError if there is none."""
    path = _path(slot)
    with suppress(OSError), path.open("rb") as file:
        if pickle.load(file) == inputs:
            os.utime(path)
            return pickle.load(file)
    raise KeyError(inputs)


def put(slot: object, inputs: str, value: object) -> None:
    """Keep a result, unless the disk is full or another worker has the file open."""
    from . import pickles  # it loads NumPy, which the app's server does without

    path = _path(slot)
    draft = path.with_suffix(f".{os.urandom(4).hex()}")
    try:
        path.parent.mkdir(exist_ok=True)
        with draft.open("wb") as file:
            pickle.dump(inputs, file)
            pickles.dump(value, file)
        path.unlink(missing_ok=True)  # or ext4 would write the draft to the disk first
        draft.replace(path)
    except OSError:
        with suppress(OSError):
            draft.unlink()


def new_file(slot: object, inputs: str) -> Path:
    """A path to write to. It is kept until the slot has other inputs, since it may be in use."""
    folder, prefix = _path(slot), digest(inputs)[:32]
    folder.parent.mkdir(exist_ok=True)
    folder.mkdir(exist_ok=True)
    for file in folder.iterdir():
        if file.stem != prefix:
            file.unlink(missing_ok=True)
    return folder / f"{prefix}.{os.urandom(4).hex()}"


def trim(most_bytes: int) -> None:
    """Delete the results that were used longest ago, down to this size."""
    with suppress(OSError):  # another worker is at it too
        folder = _folder.get()
        files = [(each.stat(), each.path) for each in os.scandir(folder)] if folder else []
        for facts, path in sorted(files, key=lambda each: -each[0].st_mtime):
            if (most_bytes := most_bytes - facts.st_size) < 0:
                with suppress(OSError):  # a folder of `new_file`, or a file open on Windows
                    os.unlink(path)


@contextmanager
def alone(slot: object) -> Iterator[None]:
    """Wait a while for another worker that is in this block, so that its result can be used."""
    from filelock import FileLock

    with ExitStack() as held:
        if (path := _path(slot).with_suffix(".lock")).parent.exists():
            with suppress(OSError):  # the work is then only done twice
                held.enter_context(FileLock(path, _LONGEST_WAIT_S).acquire(poll_interval=0.01))
        yield


def digest(value: object) -> str:
    """A hash of all that a value holds."""
    from . import pickles

    return pickles.digest(value)


def _path(slot: object) -> Path:
    folder = _folder.get()
    assert folder
    return folder / digest(slot)[:32]
