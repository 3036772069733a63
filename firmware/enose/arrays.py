"""numpy or ulab behind one name, and the few places where they differ."""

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
