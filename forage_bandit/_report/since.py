"""What has changed between two logs or surveys of one floor."""

from dataclasses import replace

import numpy as np

from .._checks import InputError
from .._maps.fingerprint import same_building
from .._mission.events import Claim
from .._mission.kriging.differences import comparable, differences
from .._mission.kriging.field_map import FieldMap, finished, kriging
from .._mission.kriging.samples import samples_of
from .._mission.reasons import Conclusion, Remark
from .._mission.searches.changes import listing
from .._mission.wording.wording import Wording
from .replay import Replay


def compare(new: list[Replay], old: list[Replay]) -> None:
    """Give each new area's claim the changes since the old area there, in place of its own."""
    compared = [any(_compare(area, earlier) for earlier in old) for area in new]
    if not any(compared):
        raise InputError('the two have read no floor in common; are they of one floor and frame?')
    for area, done in zip(new, compared, strict=True):
        if not done:
            area.main.log.problems.append(f'Area {area.main.log.area} was not read before.')


def _compare(new: Replay, old: Replay) -> bool:
    _check_alike(new, old)
    channels = [name for name in new.channels if name in old.channels]
    changes = []
    both = np.zeros(new.patches.count, bool)
    for channel in channels:
        maps = _on_the_new_floor(new, old, channel), new.field(channel)
        both |= comparable(*maps)
        changes += differences(*maps, channel, len(channels))
    if not both.any():
        return False
    remarks = [each for each in new.claim.remarks if each.reason is not Conclusion.CHANGES]
    claim: Claim = listing(replace(new.claim, remarks=remarks), changes)
    remarks = [Remark(Conclusion.COMPARED, area=float(new.patches.areas[both].sum()),
                      changed=bool(changes))]
    if only := sorted(set(new.channels) ^ set(old.channels)):
        remarks.append(Remark(Conclusion.UNCOMPARED_CHANNELS, channels=only))
    new.claim = Wording(new.settings.minimize).worded(
        replace(claim, remarks=[*claim.remarks, *remarks]))
    return True


def _check_alike(new: Replay, old: Replay) -> None:
    logs = new.main.log, old.main.log
    if bool(logs[0].earth) != bool(logs[1].earth):
        raise InputError('one of the two is in degrees, and the other in the frame of a map')
    if all(log.mapped for log in logs) and not same_building(old.patches.fingerprint,
                                                             new.patches.fingerprint):
        raise InputError('the two are not of one map')
    for channel in set(new.channels) & set(old.channels):
        units = {each.settings_of(channel).sensor_unit for each in (new, old)} - {''}
        if len(units) > 1:
            raise InputError(f'the two differ in their unit ({" and ".join(sorted(units))})')


def _on_the_new_floor(new: Replay, old: Replay, channel: str) -> FieldMap:
    samples = samples_of(old.now.log, old.now.field.shared.rows(), channel)
    rows = samples.rows
    if (theirs := old.main.log.earth) and (ours := new.main.log.earth):
        rows['x'], rows['y'] = ours.to_metres(*theirs.to_degrees(rows['x'], rows['y']))
    return finished(kriging(samples, new.patches))
