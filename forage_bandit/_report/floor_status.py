"""What has become of each part of the floor. The maps and the table of areas come from here."""

import numpy as np

from .._maps.grid import Grid, same_grid
from .._mission.searches.areas import KINDS
from .plan import CODE, LOOKS, Plan, plan_of
from .replay import Replay
from .wording import plain

_WHY = {'undecided': 'Undecided: a long look did not settle it, or the sensor is in doubt',
        'set_aside': 'Set aside: the robot failed to get there',
        'unreachable': 'Unreachable: no way on the map leads there',
        'tight': 'Too tight for the robot: pockets that it cannot get into'}
_ROUNDING = 0.01  # The share of the floor by which the map may differ from the verdict unremarked.


class FloorStatus:
    """`decided` holds the look of each patch, and `names` the words for each look."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        settings = replay.settings
        self.plan: Plan = plan_of(replay.patches, tuple(track.polygon for track in replay.tracks))
        decided = np.array([CODE[name] for name in KINDS])[replay.kinds]
        self.decided = np.where((decided == CODE['unchecked']) & replay.now.read, CODE['glanced'],
                                decided)
        self.names = {name: plain(look.name, settings.minimize) for name, look in LOOKS.items()}
        if replay.search.steers_by_best:
            better = 'lower' if settings.minimize else 'higher'
            self.names['clear'] = f'A {better} spot is unlikely here'
        if settings.maps:
            self.names |= {'clear': 'Mapped as accurately as was asked',
                           'glanced': 'Read, but not accurately enough',
                           'unchecked': 'Not read, and not estimated accurately enough'}
        if replay.is_recording:
            self.names |= {'tight': 'Too narrow to hold a patch'}

    def coverage(self, moment: Replay) -> np.ndarray:
        """The look of each patch by whether it had been read, at that moment of the run."""
        read = moment.now.read
        return np.select([~moment.now.floor.searched, moment.set_aside() & ~read, read],
                         [CODE['outside_polygon'], CODE['set_aside'], CODE['read']], CODE['unread'])

    def known_at(self, moment: Replay) -> Grid | None:
        """The map of that moment, if it is an earlier one. A run's first comes a little late."""
        if moment is self._replay:
            return None
        grid = moment.grid() or self._replay.first_grid()
        return None if same_grid(grid, self._replay.patches.grid) else grid

    def areas(self) -> dict[str, float]:
        """Square metres by their words. They add up to the plan's free floor."""
        of_patches = np.bincount(self.decided, self._replay.patches.areas, len(LOOKS))
        areas = {name: float(of_patches[CODE[name]]) + self.plan.off_the_patches.get(name, 0.0)
                 for name in reversed(LOOKS)}
        areas = {'clear': areas['clear'], 'hot': areas['hot']} | areas
        recording = self._replay.is_recording
        rim = ('Along the edges' if recording else 'Along walls, where the robot cannot stand'
               ) + ': drawn as the floor beside it'
        return {self.names[name] if recording and name == 'tight' else
                _WHY.get(name, self.names[name]): area for name, area in areas.items() if area} | {
            rim: max(0.0, self.plan.free_floor - sum(areas.values()))}

    def remarks(self) -> list[str]:
        replay = self._replay
        claimed = replay.claim.areas
        drawn = dict(zip(KINDS, np.bincount(replay.kinds, replay.patches.areas, len(KINDS)),
                         strict=True))
        differs = any(abs(drawn[name] - claimed.get(name, 0)) > _ROUNDING * replay.patches.area
                      for name in ('clear', 'hot'))
        beyond = claimed.get('unexplored', 0)
        if replay.settings.explore:
            beyond += max(0.0, claimed.get('set_aside', 0) - drawn['set_aside'])
        remarks = []
        if beyond >= 1:
            remarks.append(f'Beyond the open edges of the map, some {beyond:,.0f} m² more may lie '
                           'unexplored.')
        if differs and claimed:
            remarks.append('The log lacks the map of its last verdict, so the areas here are those '
                           'of an earlier map or moment.')
        return remarks


def area_in_words(area: float) -> str:
    return 'under 0.1 m²' if 0 < area < 0.05 else f'{area:,.1f} m²'
