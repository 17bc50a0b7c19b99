"""The state file: a mission's saved state, replaced whole, by one process at a time."""

import fcntl
import os
from pathlib import Path

from .._checks import InputError


def refusal(path: Path, problem: object) -> InputError:
    return InputError(f'state_file {path} is refused and left as it is: {problem}. '
                      'Move it away or name another file.')


class StateFile:
    """It is this process's from its making until `close`, or the process's end."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.is_dir():
            raise self.refusal('it is a folder')
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = path.with_name(path.name + '.lock').open('ab')
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise InputError(f'state_file {path} is in use by another forager; give each its '
                             'own') from None

    def refusal(self, problem: object) -> InputError:
        return refusal(self.path, problem)

    def read(self) -> bytes | None:
        """None if there is no such file yet."""
        return self.path.read_bytes() if self.path.exists() else None

    def write(self, content: bytes) -> None:
        partial = self.path.with_name(self.path.name + '.partial')
        try:
            with partial.open('wb') as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path)
        finally:
            partial.unlink(missing_ok=True)

    def close(self) -> None:
        self._lock.close()
