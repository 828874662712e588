"""The files behind a path, be it a file, a folder, an archive or standard input, each as a stream."""

import gzip
import io
import json
import os
import shutil
import stat
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from kubectl_probedoctor.sources.files import limits
from kubectl_probedoctor.sources.files.faults import Fault, reading, too_large

STANDARD_INPUT = "<stdin>"
_CHUNK = 256 * 1024
_TAR_BLOCK = 64 * 1024
_OTHER_ARCHIVES = {b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd", b"BZh9": "bzip2"}

Stream = io.BufferedReader
Bytes = IO[bytes] | io.BufferedIOBase


class _Metered(io.RawIOBase):
    """Counts what is read, and stops at the limit."""

    def __init__(self, source: Bytes, limit: int, packed: "_Metered | None" = None) -> None:
        self._source, self._limit, self._packed = source, limit, packed
        self.size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = cast(io.BufferedIOBase, self._source).readinto(buffer)
        self.size += size
        _check_size(self.size, self._limit, (self._packed or self).size)
        return size


def unpacked(source: Bytes, limit: int) -> Stream:
    metered = _Metered(source, limit)
    stream: Stream = Stream(metered)
    head = stream.peek()
    for magic, archive in _OTHER_ARCHIVES.items():
        if head.startswith(magic):
            raise Fault(f"it is a {archive} archive; unpack it, or pack it as .tar.gz or .zip")
    if head.startswith(b"\x1f\x8b"):
        return Stream(_Metered(gzip.GzipFile(fileobj=stream), limit, metered))
    return stream


def open_file(path: Path, limit: int) -> IO[bytes]:
    if path.stat().st_size > limit:
        raise too_large("it", limit)
    return path.open("rb")


def is_archive(stream: Stream) -> bool:
    return _is_zip(stream) or stream.peek()[257:263] in (b"ustar\0", b"ustar ")


def _is_zip(stream: Stream) -> bool:
    return stream.peek().startswith(b"PK\x03\x04")


def members(stream: Stream, limit: int = limits.INPUT_BYTES) -> Iterator[tuple[PurePosixPath, Stream]]:
    """The regular files of an archive. Links are not followed, and nothing is extracted."""
    return _zip_members(stream, limit) if _is_zip(stream) else _tar_members(stream)


def _zip_members(stream: Stream, limit: int) -> Iterator[tuple[PurePosixPath, Stream]]:
    # Its index is at its end, and a pipe cannot seek.
    with tempfile.SpooledTemporaryFile(limits.FREE_EXPANSION_BYTES) as copy:
        shutil.copyfileobj(stream, copy)
        packed_size = copy.tell()
        try:
            with zipfile.ZipFile(copy) as archive:
                _check_count(len(archive.infolist()))
                _check_size(sum(member.file_size for member in archive.infolist()), limit, packed_size)
                for member in archive.infolist():
                    path = PurePosixPath(member.filename.replace("\\", "/"))
                    if not (member.is_dir() or stat.S_ISLNK(member.external_attr >> 16) or path.name.startswith(".")):
                        yield path, Stream(_Metered(archive.open(member), limit))
        except RuntimeError as error:
            raise Fault("the zip has a password, or an unusual compression; unpack it first") from error


def _tar_members(stream: Stream) -> Iterator[tuple[PurePosixPath, Stream]]:
    with tarfile.open(fileobj=stream, mode="r|", bufsize=_TAR_BLOCK) as archive:
        for number, member in enumerate(archive):
            _check_count(number)
            path = PurePosixPath(member.name)
            if member.isfile() and not member.issparse() and not path.name.startswith("."):
                yield path, Stream(_Metered(archive.extractfile(member) or io.BytesIO(), limits.INPUT_BYTES))
    # The checksum of a gzip stream is at its very end.
    while stream.read(_CHUNK):
        pass


def files_under(folder: Path, is_wanted: Callable[[Path], bool]) -> Iterator[Path]:
    """Regular files in the order of their names, without hidden ones. A folder that links lead to is read once."""
    seen, visited = 0, set[Path]()
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        seen += len(names)
        _check_count(seen)
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            with reading(str(path)):
                is_taken = is_wanted(path) and stat.S_ISREG(path.stat().st_mode)
            if is_taken:
                yield path


def text_chunks(stream: Stream) -> Iterator[str]:
    """Each chunk ends with a line, unless the line is longer than a chunk."""
    text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek()[:4]), errors="replace")
    while chunk := text.read(_CHUNK):
        yield chunk + text.readline(_CHUNK)


def slices(text: str) -> Iterator[str]:
    return (text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK))


def whole_text(stream: Stream, limit: int) -> str:
    return "".join(text_chunks(Stream(_Metered(stream, limit))))


def _check_size(size: int, limit: int, packed_size: int) -> None:
    if size > limit:
        raise too_large("it", limit)
    if size > max(limits.FREE_EXPANSION_BYTES, packed_size * limits.EXPANSION):
        raise Fault(f"it expands to more than the limit of {limits.EXPANSION} times its size")


def _check_count(files: int) -> None:
    if files > limits.FILES:
        raise Fault(f"it holds more than the limit of {limits.FILES:,} files")


def _refuse(error: OSError) -> None:
    with reading(str(error.filename)):
        raise error
