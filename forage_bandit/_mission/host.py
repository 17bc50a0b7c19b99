"""What the package's own node and simulator lend a mission."""

from dataclasses import dataclass, field

import numpy as np

from .events import Emit
from .mapping.map_tracker import AtOnce, Submit


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class Host:
    emit: Emit = _ignore
    submit: Submit = AtOnce  # It runs the cutting of a map.
    saved: bytes | None = None
    sensor: dict[str, str] = field(default_factory=dict)  # It must match the saved state's.
    latency: float = 0.0  # The seconds that navigation takes to act on a new goal.
    prior: np.ndarray | None = None  # Rows of x, y and the reading to expect there.
