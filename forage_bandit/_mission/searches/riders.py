"""What every claim says beside its own search: of the further channels, and of what has changed."""

from dataclasses import replace

import numpy as np

from ..belief.situation import Situation
from ..channels import MOST_CHANNELS
from ..events import Claim
from ..reasons import Conclusion, Remark, Reservation
from ..records import OverLimit, of_kind
from ..settings import MissionSettings
from .changes import with_changes

FIRST_SENSOR = 'the sensor'  # What a remark calls the channel that has no name.


def with_riders(claim: Claim, now: Situation) -> Claim:
    over_limits = _over_limits(now)
    remarks = [*claim.remarks, *over_limits]
    if over_limits and claim.verdict == 'clear':  # A program may read nothing but the verdict.
        claim = replace(claim, verdict='incomplete')
        remarks = [*over_limits, *claim.remarks]
    if len(now.log.channels) >= MOST_CHANNELS:
        remarks.append(Remark(Reservation.TOO_MANY_CHANNELS, count=MOST_CHANNELS))
    return with_changes(replace(claim, remarks=remarks), now)


def _over_limits(now: Situation) -> list[Remark]:
    """The farthest reading of each channel, by any robot of the team."""
    oldest = now.log.ledger.round - int(now.settings.patrol)
    records = [each for each in of_kind(OverLimit, now.log.records()) if each.round >= oldest]
    remarks = []
    for channel in sorted({each.channel for each in records}):
        settings = now.log.settings_of(channel)
        own = [each for each in records if each.channel == channel]
        rewards = settings.rewards(np.array([each.value for each in own]))
        if rewards.max() > settings.limit:
            record = own[rewards.argmax()]
            remarks.append(Remark(
                Conclusion.OVER_LIMIT, name=channel or FIRST_SENSOR, place=record.point,
                reading=(None if record.value in settings.no_signal else record.value,
                         settings.sensor_unit), **limit_of(settings)))
    return remarks


def limit_of(settings: MissionSettings) -> dict[str, object]:
    return {'way': 'below' if settings.minimize else 'above',
            'limit': (settings.threshold, settings.sensor_unit)}
