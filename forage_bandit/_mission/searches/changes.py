"""What has changed since the round before, and what of it is an alarm. All searches have this."""

import math
from dataclasses import replace

from ..belief.knowledge import Knowledge
from ..belief.situation import Situation
from ..events import Change, Claim, Spot
from ..kriging.differences import differences
from ..reasons import Conclusion, Remark
from ..records import Differs, Withdrawn, of_kind
from ..settings import MissionSettings
from .areas import MOST_LISTED


def note_changes(knowledge: Knowledge) -> None:
    """Each record takes the earlier readings of its place out of the belief.

    The high ones among them still stand against an all-clear, until a second look refutes them.
    """
    atlas = knowledge.atlas
    for channel in atlas.earlier.keys() & atlas.latest.keys():
        for change in differences(atlas.earlier[channel], atlas.latest[channel], channel,
                                  len(atlas.channels())):
            _note(knowledge, change)
    for record in knowledge.log.own(Differs):
        if record.open and _is_undone(knowledge, record):
            knowledge.note(replace(record, open=False))


def _note(knowledge: Knowledge, change: Change) -> None:
    log = knowledge.log
    record = Differs(0, log.round_began - 1, change.x, change.y, change.radius, change.value,
                     change.low, change.high, change.before, change.probability,
                     channel=change.channel)
    near = [each for each in log.own(Differs) if each.channel == change.channel
            and math.dist(each.point, change.point) <= max(each.radius, change.radius)]
    same = [each for each in near if each.round == log.ledger.round
            and _rose(each) == _rose(record)]
    if not same:
        # The end of what has raised an alarm is no new one.
        ends = any(each.open and _rose(each) != _rose(record) for each in near)
        knowledge.note(replace(record, open=knowledge.settings.patrol and not ends))
        return
    # A change shows a part at a time, as the robot reads on. It stays one record.
    known = max(same, key=_size)
    best = record if _size(record) > _size(known) else known
    radius = max(math.dist(best.point, each.point) + each.radius for each in (record, *same))
    if best.point != known.point or radius > known.radius + knowledge.settings.patch_size:
        knowledge.note(replace(best, radius=radius, id=known.id, round=known.round,
                               open=known.open))
    knowledge.note(*(Withdrawn(id=each.id) for each in same if each is not known))


def _rose(record: Differs) -> bool:
    return record.value > record.before


def _size(record: Differs) -> float:
    return abs(record.value - record.before)


def _is_undone(knowledge: Knowledge, record: Differs) -> bool:
    """Whether a later round has read the place as it was before."""
    latest = knowledge.atlas.latest.get(record.channel)
    if latest is None or record.round == knowledge.log.ledger.round:
        return False
    patch = latest.patches.closest(record.point)
    value = latest.values[patch]
    return bool(latest.near_readings(1)[patch]
                and abs(value - record.before) < abs(value - record.value) / 3)


def with_changes(claim: Claim, now: Situation) -> Claim:
    """A patrol is always in the middle of a round, so it lists those of the last one too."""
    oldest = now.log.ledger.round - int(now.settings.patrol)
    records = [each for each in of_kind(Differs, now.log.records())
               if each.round >= oldest or each.open]
    changes = [Change(each.x, each.y, each.value, each.low, each.high, each.probability,
                      each.before, each.radius, each.channel) for each in records]
    # A new hot spot is a change too, and is one alarm.
    alarms = [Spot(each.x, each.y, each.value, each.low, each.high, each.probability)
              for each in records if each.open
              and (each.channel or not any(each.covers(*spot.point) for spot in claim.alarms))]
    return listing(replace(claim, alarms=[*claim.alarms, *alarms][:MOST_LISTED]), changes)


def new_leaks(claim: Claim, settings: MissionSettings) -> list[Change]:
    """The changes that a longer look may prove to be hot spots."""
    sign = settings.sign
    return [each for each in claim.changes
            if not each.channel and sign * each.value > sign * each.before
            and (settings.threshold is None or sign * each.value > settings.limit)]


def listing(claim: Claim, changes: list[Change]) -> Claim:
    """The claim with these changes, of which the summary names the widest."""
    changes = sorted(changes, key=lambda each: -each.radius)
    named = [(each.x, each.y, each.before, each.value, each.channel) for each in changes[:4]]
    remarks = [Remark(Conclusion.CHANGES, count=len(changes), changes=named)] if changes else []
    return replace(claim, changes=changes[:MOST_LISTED], remarks=[*claim.remarks, *remarks])
