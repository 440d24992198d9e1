"""How the hot loops are compiled and run."""

import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.resources import files
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from pipeline.cores import core_count

Item = TypeVar("Item")
Result = TypeVar("Result")

# Kernels never allocate, so they need no reference counting (_nrt), which would dominate their time.
_OPTIONS = {"fastmath": True, "error_model": "numpy", "_nrt": False}

# numba's cache watches only a kernel's own file, not the files that are inlined into it.
_INLINED_DIGEST = zlib.crc32(
    b"".join(
        files(__package__).joinpath(name).read_bytes() for name in ("records.py", "simd.py", "scoring.py")
    )
)


class _KernelCache(FunctionCache):
    """numba's cache on disk, which loads a kernel without first importing all that the compiler can compile.

    Those imports cost more than the rest of a short command. numba still makes them if it has to compile.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel, to be inlined where it is called."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a loop that Python calls. It is cached on disk and runs without the interpreter lock."""
    function.__qualname__ += f"_{_INLINED_DIGEST:x}"
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # with no folder that it can write to, numba compiles on every run
        compiled._cache = _KernelCache(function)
    return compiled


def in_threads(work: Callable[[Item], Result], items: Sequence[Item], threads: int | None) -> list[Result]:
    """Map `work` over the items, in order. Callers cut items without regard to `threads`, so it changes nothing."""
    if len(items) == 1:
        return [work(items[0])]
    with ThreadPoolExecutor(threads or core_count()) as pool:
        return list(pool.map(work, items))


def slices(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
