"""Pickle and hash values that hold large arrays."""

import copyreg
import hashlib
import io
import pickle
from collections.abc import Callable
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from .arrays import is_constant

_PROTOCOL = 5  # the first that writes an array without copying it


def dump(value: object, file: IO[bytes]) -> None:
    """Pickle a value. An array that repeats one value takes no memory once it is loaded."""
    _pickler(file, _compact).dump(value)


def digest(value: object) -> str:
    """A hash of all that a value holds. Each array is hashed once, however often it occurs."""
    hashed: dict[int, tuple[object, str]] = {}  # a freed array's id could be used again

    def as_its_hash(array: NDArray[Any]) -> Any:
        if array.dtype.hasobject:
            return _compact(array)
        if is_constant(array):
            return str, (array.dtype.str, len(array), array[:1].tobytes())
        if id(array) not in hashed:
            content = hashlib.sha256(np.ascontiguousarray(array).view(np.uint8).data)
            hashed[id(array)] = array, f"{array.dtype.str}{array.shape}{content.hexdigest()}"
        return str, (hashed[id(array)][1],)

    pickled = io.BytesIO()
    pickler = _pickler(pickled, as_its_hash)
    pickler.fast = True  # or it would matter which equal strings are one object
    pickler.dump(value)
    return hashlib.sha256(pickled.getbuffer()).hexdigest()


def _pickler(file: IO[bytes], reduce_array: Callable[[NDArray[Any]], Any]) -> pickle.Pickler:
    pickler = pickle.Pickler(file, _PROTOCOL)
    pickler.dispatch_table = copyreg.dispatch_table | {np.ndarray: reduce_array}
    return pickler


def _compact(array: NDArray[Any]) -> Any:
    if array.dtype.hasobject or not is_constant(array):
        return array.__reduce_ex__(_PROTOCOL)
    return np.ndarray, (array.shape, array.dtype, array[:1].tobytes(), 0, array.strides)
