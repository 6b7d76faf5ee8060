"""Writing a file whole or not at all, and never over an input."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from whowrote.errors import UsageError, WhowroteError


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write, with the same extension. It replaces `path` if the block ends well."""
    target = Path(path).resolve()
    draft = target.with_name(f".whowrote-{os.urandom(6).hex()}{target.suffix}")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise WhowroteError(f"Cannot write {path}: {error.strerror or error}. It is unchanged.") from error
    finally:
        draft.unlink(missing_ok=True)


def check_output(output: str | os.PathLike[str] | None, inputs: Iterable[object]) -> None:
    """Refuse, before the work starts, an output that has no folder or would replace one of the inputs."""
    if output is None:
        return
    target = Path(output).resolve()
    if not target.parent.is_dir():
        raise UsageError(f"Cannot write {output}: the folder {target.parent} does not exist. Create it first.")
    for source in inputs:
        if isinstance(source, str | os.PathLike) and target.exists() and Path(source).exists():
            place = Path(source).resolve()
            if target.samefile(place) or place in target.parents:
                raise UsageError(f"{output} is part of the input {source}. Choose another name for the output.")
