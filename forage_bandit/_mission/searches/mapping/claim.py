"""The claim of a search for a map: how much of the floor is known as well as was asked."""

from dataclasses import replace

import numpy as np

from ...belief.situation import Situation
from ...channels import sensor_of
from ...events import ChannelMap, Claim
from ...reasons import Conclusion, Remark, Reservation
from ...records import WITNESSES, BadSensor, Suspicion, of_kind
from ..areas import PlaceStatus, area_left, floor_claim, floor_left, not_covered
from ..reservations import doubts, edges, silences
from ..riders import limit_of
from .accuracy import MAPPED_SHARE, Accuracy


def map_claim(now: Situation, accuracies: list[Accuracy], given_up: np.ndarray) -> Claim:
    """A patch is `clear` once every channel that has an accuracy is known there."""
    steering = [each for each in accuracies if each.settings.has_accuracy]
    against = _against(now, steering)
    known = np.all([each.known for each in steering] or [np.zeros(now.patches.count)], axis=0)
    statuses = np.select([known, given_up], [PlaceStatus.CLEAR, PlaceStatus.UNDECIDED],
                         PlaceStatus.UNCHECKED)
    claim = floor_claim(now.floor, statuses, now.settings)
    areas = claim.areas
    # A room that no way leads to is named, and is no part of the floor that was asked for.
    share = areas['clear'] / (areas['clear'] + area_left(areas | {'unreachable': 0.0}) or 1.0)
    mapped = share >= MAPPED_SHARE and not (against or now.atlas.is_incomplete
                                            or now.floor.unexplored.any())
    maps = [each.summary(now.floor) for each in accuracies]
    remarks = [*_accuracies(now, maps, mapped), *_beyond(now, maps), *against,
               *([] if mapped else floor_left(areas)), *not_covered(areas, now.settings),
               *silences(now.log.records()), *edges(now.floor)]
    return replace(claim, verdict='mapped' if mapped else 'incomplete', cleared=share, maps=maps,
                   remarks=remarks)


def _against(now: Situation, steering: list[Accuracy]) -> list[Remark]:
    """Why no map can be trusted, however narrow its intervals are."""
    records = now.log.records()
    remarks = []
    # The readings of a mate with a bad sensor are in no map.
    if any(each.open and not (isinstance(each, BadSensor) and each.about != now.log.ledger.origin)
           for each in of_kind(Suspicion, records)):
        remarks = doubts(now.log.evidence())
    unheard = [name for name in now.settings.channels or ()
               if name not in now.log.channels and now.log.settings_of(name).has_accuracy]
    constant = [each.channel for each in steering
                if each.channel and each.channel == sensor_of(each.channel)
                and each.field.readings.sum() > WITNESSES and not (each.field.deviations > 0).any()]
    return remarks + [Remark(reason, channels=names) for reason, names in (
        (Reservation.CHANNEL_UNHEARD, unheard), (Reservation.CHANNEL_CONSTANT, constant)) if names]


def _accuracies(now: Situation, maps: list[ChannelMap], mapped: bool) -> list[Remark]:
    """One remark for each sensor that has an accuracy. A scan's is that of its worst address."""
    remarks = []
    for sensor in dict.fromkeys(sensor_of(each.channel) for each in maps):
        settings = now.log.settings_of(sensor)
        own = [each for each in maps if sensor_of(each.channel) == sensor]
        if not settings.has_accuracy or any(each.accuracy is None for each in own):
            continue
        worst = max(own, key=lambda each: (each.accuracy, each.relative_accuracy))
        facts = {'accuracy': (worst.accuracy, worst.relative_accuracy, settings.sensor_unit),
                 'channels': [sensor]}
        if mapped:
            remarks.append(Remark(Conclusion.MAPPED, **facts))
        else:
            remarks.append(Remark(Conclusion.MAPPED_IN_PART, **facts,
                                  known=min(each.known for each in own)))
    return remarks or [Remark(Conclusion.TOO_LITTLE_READ)]


def _beyond(now: Situation, maps: list[ChannelMap]) -> list[Remark]:
    return [Remark(Conclusion.BEYOND_LIMIT, share=each.beyond, channels=[each.channel],
                   **limit_of(now.log.settings_of(each.channel)))
            for each in maps if each.beyond is not None]
