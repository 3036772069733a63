"""numpy or ulab behind one name, and the few places where they differ."""

import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    import numpy as np

    Array: TypeAlias = Any
    ULAB = False
else:
    Array = object
    try:
        from ulab import numpy as np

        ULAB = True
    except ImportError:
        import numpy as np

        ULAB = False

_INTEGERS = {"i1": np.int8, "u1": np.uint8, "i2": np.int16, "u2": np.uint16}
asinh = np.asinh if ULAB else np.arcsinh
# On small arrays, numpy's wrappers around these cost more than the work itself.
dot: Array = np.dot if ULAB else np.ndarray.dot
least: Array = np.min if ULAB else np.minimum.reduce
total: Array = np.sum if ULAB else np.add.reduce
argmin: Array = np.argmin if ULAB else np.ndarray.argmin


def floats(values: Array) -> Array:
    """A float copy of a list or an array. ulab misreads negative integers in mixed arithmetic."""
    return np.array(values) if ULAB else np.array(values, dtype=float)


def multiplier(matrix: Array, scale: Array) -> "Any":
    """A function for `vector @ (matrix * scale)`. A board's heap has no room for a float copy of `matrix`."""
    if not ULAB:
        return (floats(matrix) * scale).T.copy().dot

    def multiply(vector: Array) -> Array:
        product = np.dot(vector, matrix)
        product *= scale
        return product

    return multiply


def view(source: "Any", dtype: str, offset: int, shape: list[int]) -> Array:
    """An array from part of a buffer, without a copy, or of an open file. `dtype` is i1, u1, i2, u2 or f4."""
    count = shape[0] * (shape[1] if len(shape) > 1 else 1)
    kind = _INTEGERS.get(dtype) or (np.float if ULAB else "<f4")  # type: ignore[attr-defined]
    if hasattr(source, "seek"):
        source.seek(offset)
        flat = np.zeros(count, dtype=kind)
        if flat.itemsize == 8:  # a double-precision ulab has no float32, so there the values are widened
            flat = np.array(struct.unpack(f"<{count}f", source.read(4 * count)))
        elif source.readinto(flat) < count * flat.itemsize:
            raise ValueError("an array runs past the end")
    else:
        flat = np.frombuffer(source, dtype=kind, count=count, offset=offset)
    return flat.reshape(tuple(shape)) if len(shape) > 1 else flat
