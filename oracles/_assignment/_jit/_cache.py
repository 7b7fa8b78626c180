"""The folders of numba's cache. Its files are trusted only beside a receipt that has their checksum.

The receipt also says that the cache is complete, so that nobody has to start compiling to find out.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any


class Folder:
    """The files of one build. Their names hold its `tag`, so no other build writes to them."""

    def __init__(self, path: str, tag: str) -> None:
        self.path, self._tag = Path(path), tag
        self._receipt = self.path / f"complete_{tag}"

    def is_complete(self) -> bool:
        with suppress(OSError):
            return self._receipt.read_bytes() == self._checksum()
        return False

    def empty(self) -> None:
        for file in self._files():
            file.unlink(missing_ok=True)

    def sign(self) -> None:
        with suppress(OSError):  # the disk is full, or the folder is read-only
            if not self.is_complete():
                self._receipt.write_bytes(self._checksum())

    def _files(self) -> list[Path]:
        return sorted(self.path.glob(f"*_{self._tag}-*.nb[ci]"))

    def _checksum(self) -> bytes:
        return b"%08x" % zlib.crc32(b"".join(file.read_bytes() for file in self._files()))


def complete_cache(function: Callable[..., Any], is_complete: Callable[[str], bool]) -> Any:
    """numba's cache of a function in the first of its usual folders that is complete, or None.

    numba itself passes over a folder that it cannot write to, as in an image that was built as root.
    """
    from numba.core import caching

    class Complete:
        get_cache_path: Callable[[], str]

        def ensure_cache_path(self) -> None:
            if not is_complete(self.get_cache_path()):
                raise FileNotFoundError

    usual = caching.CompileResultCacheImpl
    locators = [type(each.__name__, (Complete, each), {}) for each in usual._locator_classes]
    implementation = type("Implementation", (usual,), {"_locator_classes": locators})
    with suppress(RuntimeError):  # there is no such folder
        return type("Cache", (caching.FunctionCache,), {"_impl_class": implementation})(function)
    return None
