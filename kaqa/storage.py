"""Writing to disk so that a result is either whole or absent, and reading the manifests of stored folders."""

import hashlib
import json
import os
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from kaqa.errors import KaqaError
from kaqa.progress import say


def cache_home() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("KAQA_HOME") or user_cache_path("kaqa")).expanduser()


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def check_output(path: Path | None, *inputs: Path | None) -> None:
    """Refuse, before any work is done, an output that can't be written or would destroy an input."""
    if path is None:
        return
    if path.is_dir():
        raise KaqaError(f"{path} is a folder; name a file to write")
    if path.exists() and any(source and source.exists() and path.samefile(source) for source in inputs):
        raise KaqaError(f"{path} is also an input; choose another output")
    path.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def whole_file(path: Path | None) -> Iterator[TextIO]:
    """A text stream whose content appears at `path` only once it is complete. No path means stdout."""
    if path is None:
        yield sys.stdout
        return
    if path.exists() and not path.is_file():  # a pipe or device must not be replaced
        with path.open("w", encoding="utf-8", newline="") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="") as stream:
            yield stream
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_jsonl(rows: Iterable[Any], stream: TextIO) -> None:
    for row in rows:
        stream.write(json.dumps(row, ensure_ascii=False, default=str) + "\n")


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """Let one process at a time work on `target`. The lock ends with its process, however that ends."""
    from filelock import FileLock, Timeout

    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another process that is writing {target}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def is_vacant(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def publish_folder(finished: Path, target: Path) -> None:
    """Move a finished folder into place. What stood there is removed only afterwards."""
    previous = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.replaced")
    if target.exists():
        target.rename(previous)
    finished.rename(target)
    shutil.rmtree(previous, ignore_errors=True)


def write_manifest(path: Path, kind: str, version: int, content: Mapping[str, Any]) -> None:
    with whole_file(path) as stream:
        json.dump({"format": f"kaqa {kind}", "version": version, **content}, stream, indent=2)
        stream.write("\n")


def read_manifest(path: Path, kind: str, version: int) -> dict[str, Any]:
    if not path.is_file():
        raise KaqaError(f"found no kaqa {kind}: {path} does not exist; check the path")
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        found_kind, found_version = manifest["format"], int(manifest["version"])
    except (ValueError, KeyError, TypeError):
        found_kind = None
    if found_kind != f"kaqa {kind}":
        raise KaqaError(f"{path} is damaged or does not describe a kaqa {kind}; make the {kind} again")
    if found_version > version:
        raise KaqaError(f"{path} has format version {found_version}, newer than {version}; upgrade kaqa")
    return manifest
