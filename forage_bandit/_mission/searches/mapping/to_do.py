"""What a search for a map has still to read."""

import numpy as np

from ...._bandits.beliefs.footprints import REACH
from ...._bandits.policies.tour import SetCover
from ...arrays import greatest, places
from ...belief.situation import Situation
from ...channels import sensor_of
from ...records import LOOK, is_sound
from .accuracy import Accuracy

# The share of the floor that may be left. It is less than the verdict allows, so that the last few
# readings do not take that back.
_LEFT = 0.035
# A patch's weight is this power of the field's roughness there. Its square would be right if that
# were known exactly, and on floor that is yet to be read it is a guess.
_ROUGHNESS_POWER = 1.2
_MOST_ROUGHNESS = 3.0  # It counts up to this many times the usual, and down to as few.


class Unmapped:
    """`pulls` has those of the whole team in each patch, in this round."""

    def __init__(self, now: Situation, accuracies: list[Accuracy]) -> None:
        self._now = now
        self._steering = [each for each in accuracies
                          if each.settings.has_accuracy and _is_heard(now, each.channel)]
        rows = now.log.rows()
        self._rows = np.concatenate([rows[is_sound(rows) & (rows['pull'] >= now.log.round_began)],
                                     now.field.shared.rows()])
        # The first entry of each sum takes what lies on no patch.
        self._at = now.patches.locate_all(places(self._rows)) + 1
        self.pulls = np.bincount(self._at, self._rows['pulls'], now.patches.count + 1)[1:]
        # Where a whole look has not given the accuracy, the sensor cannot give it.
        self.given_up = self.pulls * now.settings.sample_period >= LOOK

    def weights(self) -> np.ndarray:
        """They are high where the field is rough for the error that is allowed, in any channel."""
        searched = self._now.floor.searched
        roughness = np.sqrt(np.sum([
            np.nan_to_num(each.field.roughness / each.allowed).clip(0, 1e6) ** 2
            for each in self._steering], axis=0))
        if not roughness.any():
            return searched.astype(float)
        roughness /= np.median(roughness[roughness > 0])
        return searched * roughness.clip(1 / _MOST_ROUGHNESS, _MOST_ROUGHNESS) ** _ROUGHNESS_POWER

    def problem(self, open_: np.ndarray, reach: int) -> tuple[SetCover, bool]:
        """The `open_` floor that is beyond the `reach` of all readings or is not known well enough,
        and whether a map that is yet to be made may show more of that."""
        now = self._now
        areas = now.patches.areas
        footprints = now.patches.arms.footprints
        read = self.pulls > 0
        first, last = (sign * greatest(self._at, sign * self._rows['pull'], len(read) + 1)[1:]
                       for sign in (-1, 1))
        far = open_ & ~footprints.near(read, reach)
        unknown, due = np.zeros((2, len(read)), bool)
        for each in self._steering:
            # A map lags behind, so floor that was read since is left alone until it has caught up.
            made = each.field.pull
            newer = (last >= made) | footprints.near(read & (first >= made), max(reach, 1))
            lacking = open_ & ~far & ~self.given_up & ~each.known
            unknown |= lacking
            due |= lacking & ~newer
        searched = now.floor.searched
        slack = max(0.0, _LEFT * areas[searched].sum() - areas[searched & ~open_].sum())
        hops = np.where(far, reach, ~footprints.near(read, 1))
        covers = footprints.covers(np.full(len(read), REACH), np.where(far | due, hops, -1))
        pending = areas[far | unknown].sum() > slack and (unknown & ~due).any()
        return (SetCover(covers, areas * (far | due), slack),
                bool(pending or now.atlas.is_incomplete))


def _is_heard(now: Situation, channel: str) -> bool:
    """A sensor that has fallen silent steers no more. The first one halts the robot instead."""
    store = now.log.channels.get(sensor_of(channel))
    return store is None or ((now.pulls - store.pulls) * now.settings.sample_period
                             <= 2 * now.settings.sensor_timeout)
