"""Puts the pulls of the further channels into the log, and names a reading beyond its limit."""

from dataclasses import replace

import numpy as np

from ..._checks import Point
from ..events import ChannelPull, Emit
from ..evidence.log import EvidenceLog
from ..inputs.sampler import Batch, Sampler
from ..records import OverLimit
from ..settings import MissionSettings


def take_channel(log: EvidenceLog, channel: str, sampler: Sampler, batches: list[Batch],
                 emit: Emit) -> None:
    settings = sampler.settings
    for batch in batches:
        log.add_to(channel, batch.readings)
        emit(ChannelPull(channel, float(batch.readings[:, 0].mean()), batch.readings))
        watch_the_limit(log, channel, settings, *highest(batch, settings))
    for stray in sampler.strays.take():
        watch_the_limit(log, channel, settings, stray.point, stray.value)


def highest(batch: Batch, settings: MissionSettings) -> tuple[Point, float]:
    _, x, y, value = batch.readings[settings.rewards(batch.readings[:, 3]).argmax()].tolist()
    return (x, y), value


def watch_the_limit(log: EvidenceLog, channel: str, settings: MissionSettings, point: Point,
                    value: float) -> None:
    """A sweep follows up such a reading, and so needs no record of it."""
    def reward(reading: float) -> float:
        return settings.rewards(np.array([reading])).item()

    if (settings.sweeps and not channel) or reward(value) <= settings.limit:
        return
    record = OverLimit(log.pulls, log.pulls, *point, value, channel=channel)
    known = next((each for each in log.own(OverLimit)
                  if (each.channel, each.round) == (channel, log.ledger.round)), None)
    if known is None:
        log.note(record)
    elif reward(value) > reward(known.value):
        log.note(replace(record, id=known.id, round=known.round))
