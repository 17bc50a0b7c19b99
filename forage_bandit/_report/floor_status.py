"""What has become of each part of the floor. The maps and the table of areas come from here."""

import numpy as np

from .._maps.grid import resample, same_grid
from .._mission.arrays import distances
from .._mission.cache import cached_by
from .._mission.searches.areas import KINDS, PlaceStatus
from .places import is_likely
from .plan import CODE, LOOKS, Plan, plan_of
from .replay import Replay
from .simulation import true_marks
from .story import Story
from .wording import percent, square_metres

_WHY = {'undecided': 'Undecided: a long look did not settle it, or the sensor is in doubt',
        'set_aside': 'Set aside: the robot failed to get there',
        'unreachable': 'Unreachable: no way on the map leads there',
        'tight': 'Too tight for the robot: pockets that it cannot get into'}
_OF_KINDS = np.array([CODE[name] for name in KINDS])
_ROUNDING = 0.01  # The share of the floor by which the map may differ from the verdict unremarked.
_BESIDE = 1.2  # The patches from a source's circle within which no floor is drawn as clear.


class FloorStatus:
    """`looks` has each look with the words that it has in this report."""

    def __init__(self, story: Story) -> None:
        self._story = story
        self._replay = replay = story.replay
        marks = [*(place.mark for place in story.places), *true_marks(replay)]
        ends = [np.add(mark.point, side * mark.radius) for mark in marks for side in (-1, 1)]
        ends += [replay.patches.waypoints.min(axis=0), replay.patches.waypoints.max(axis=0)]
        box = np.r_[np.min(ends, axis=0), np.max(ends, axis=0)]
        self.plan: Plan = plan_of(replay.patches, tuple(track.polygon for track in replay.tracks),
                                  tuple(box.tolist()))
        names = dict(story.decides)
        if replay.is_recording:
            names['tight'] = 'Too narrow to hold a patch'
        if not replay.main.log.mapped:
            names['unknown'] = 'Not surveyed'
        self.looks = {name: look._replace(name=story.words.plain(names.get(name, look.name)))
                      for name, look in LOOKS.items()}

    @cached_by(lambda self, moment: moment)
    def coverage(self, moment: Replay) -> np.ndarray:
        """The look of each patch by whether it had been read, at that moment of the run."""
        read = moment.now.read
        shut = (moment.kinds > PlaceStatus.UNCHECKED) & ~read
        return np.select([~moment.now.floor.searched, shut, moment.set_aside() & ~read, read],
                         [CODE['outside_polygon'], _OF_KINDS[moment.kinds], CODE['set_aside'],
                          CODE['read']], CODE['unread'])

    @cached_by(lambda self, moment: moment)
    def decided(self, moment: Replay) -> np.ndarray:
        """The look of each patch by what was decided of it. A search that decides nothing of the
        floor has only that which was shut off."""
        looks = _OF_KINDS[moment.kinds]
        if not self._story.decides:
            return np.where(moment.kinds > PlaceStatus.UNCHECKED, looks, self.coverage(moment))
        looks[(looks == CODE['unchecked']) & moment.now.read] = CODE['glanced']
        if 'known' in self._story.decides:
            looks[looks == CODE['clear']] = CODE['known']
        for source in filter(is_likely, moment.claim.sources):
            beside = distances(moment.patches.waypoints, source.point) <= (
                source.radius + _BESIDE * moment.settings.patch_size)
            looks[beside & (looks == CODE['clear'])] = CODE['source']
        for channel in moment.channels[1:]:
            settings = moment.settings_of(channel)
            if settings.threshold is not None:
                beyond = settings.sign * moment.field(channel).values > settings.limit
                looks[beyond & (looks == CODE['clear'])] = CODE['beyond']
        return looks

    @cached_by(lambda self, moment: moment)
    def unmapped_at(self, moment: Replay | None) -> np.ndarray | None:
        """The plan's pixels that the map of that moment lacked, if that is an earlier one. A run's
        first comes a little late."""
        if moment is None or moment is self._replay:
            return None
        grid = moment.grid() or self._replay.first_grid()
        if same_grid(grid, self._replay.patches.grid):
            return None
        return resample(grid, self.plan.frame) < 0

    def areas(self) -> dict[str, str]:
        """Square metres by their words. The last is the sum of the others."""
        replay = self._replay
        of_patches = np.bincount(self.decided(replay), replay.patches.areas, len(LOOKS))
        areas = {name: float(of_patches[CODE[name]]) + self.plan.off_the_patches.get(name, 0.0)
                 for name in ('clear', 'known', 'hot', 'read', *reversed(LOOKS))}
        why = {name: words for name, words in _WHY.items()
               if not (replay.is_recording and name == 'tight')}
        rim = 'Along the edges' if replay.is_recording else 'Along walls, where no robot can stand'
        rows = {why.get(name, self.looks[name].name): area for name, area in areas.items() if area}
        rows[f'{rim}: drawn as the floor beside it'] = max(
            0.0, self.plan.free_floor - sum(areas.values()))
        rows['All the free floor of the map' if replay.main.log.mapped
             else 'All the ground near the readings'] = self.plan.free_floor
        return {self._story.words.plain(words): square_metres(area) for words, area in rows.items()}

    def remarks(self) -> list[str]:
        replay = self._replay
        searched = replay.patches.areas * replay.now.floor.searched
        read = float(searched @ replay.now.read)
        remarks = [f'The sensor read {square_metres(read)}, which is '
                   f'{percent(read / (searched.sum() or 1))} of the floor that was to be searched '
                   f'and could be reached. The other {square_metres(searched.sum() - read)} are '
                   'only estimated. A patch counts as read if it holds a reading.']
        claimed = replay.claim.areas
        drawn = dict(zip(KINDS, np.bincount(replay.kinds, replay.patches.areas, len(KINDS)),
                         strict=True))
        beyond = claimed.get('unexplored', 0)
        if replay.settings.explore:
            beyond += max(0.0, claimed.get('set_aside', 0) - drawn['set_aside'])
        if beyond >= 1:
            remarks.append(f'Beyond the open edges of the map, some {beyond:,.0f} m² more may lie '
                           'unexplored.')
        if claimed and any(abs(drawn[name] - claimed.get(name, 0)) > _ROUNDING * replay.patches.area
                           for name in ('clear', 'hot')):
            remarks.append('The log lacks the map of its last verdict, so the areas here are those '
                           'of an earlier map or moment.')
        return list(map(self._story.words.plain, remarks))
