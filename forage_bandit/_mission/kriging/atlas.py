"""The maps of all channels. A mission has them made a little at a time, between its steps."""

from collections.abc import Callable, Iterator

import numpy as np

from ..evidence.log import EvidenceLog
from ..floor.patch_map import PatchMap
from ..settings import MissionSettings
from .field_map import FieldMap, Kriging, finished, kriging
from .samples import samples_of

# The maps are made again after so many pulls, or two for each channel if that is more. They are
# also made once the evidence has stayed the same for so many sample periods.
_NEW_PULLS = 8
_QUIET = 2.0


class Atlas:
    """`latest` has the last map of each channel that is followed, and `earlier` that of the round
    before. `version` counts their changes. Questions change neither.

    `shared` gives the mates' rows of rewards.
    """

    def __init__(self, log: EvidenceLog, shared: Callable[[], np.ndarray]) -> None:
        self._log = log
        self._shared = shared
        self.latest: dict[str, FieldMap] = {}
        self.earlier: dict[str, FieldMap] = {}
        self.version = 0
        self._patches: PatchMap | None = None
        self._round: int | None = None
        self._work: Iterator[None] = iter(())
        self._begun_from: object = None  # The evidence when the work in hand began.
        self._begun_at = 0
        self._seen: object = None
        self._seen_at = 0.0
        self._fresh: dict[str, tuple[object, FieldMap]] = {}

    def channels(self) -> list[str]:
        return ['', *self._log.channels]

    @property
    def is_incomplete(self) -> bool:
        return len(self.latest) <= len(self._log.channels) or self._round != self._log.ledger.round

    def lacks_pulls_before(self, pull: int) -> bool:
        return self.is_incomplete or any(each.pull < pull for each in self.latest.values())

    def drawing(self, patches: PatchMap, channel: str = '', earlier: bool = False) -> Kriging:
        """The work of mapping the readings as they are now. Any thread may do it."""
        return kriging(samples_of(self._log, self._shared(), channel, earlier), patches)

    def fresh(self, patches: PatchMap, channel: str = '') -> FieldMap:
        store = self._log.channels.get(channel)
        version = patches, self._evidence(), store and store.sequence
        if self._fresh.get(channel, (None,))[0] != version:
            self._fresh[channel] = version, finished(self.drawing(patches, channel))
        return self._fresh[channel][1]

    def _evidence(self) -> object:
        # The mates' rows are never changed in place, and are revised without a new version.
        return self._log.version, float(self._shared()['value'].sum())

    def move_to(self, patches: PatchMap) -> None:
        self._patches = patches
        self._fresh = {}
        for maps in (self.latest, self.earlier):
            maps.update({channel: each.moved_to(patches) for channel, each in maps.items()})
        self._begun_from = None
        self.version += 1

    def forget(self) -> None:
        self.latest = {}
        self.earlier = {}
        self._work = iter(())
        self._begun_from = None
        self.version += 1

    def go_on(self, settings: MissionSettings, time: float = 0.0) -> None:
        """Do one step's share. The first call does all, so that a reload gives the same answer."""
        log = self._log
        first = self._round is None
        if self._round != log.ledger.round:
            self._round = log.ledger.round
            self.forget()
        if not (settings.maps or log.round_began):
            return
        evidence = self._evidence()
        if evidence != self._seen:
            self._seen = evidence
            self._seen_at = time
        due = (abs(log.pulls - self._begun_at) >= max(_NEW_PULLS, 2 * len(log.channels))
               or abs(time - self._seen_at) >= _QUIET * settings.sample_period
               or self._begun_from is None)
        if next(self._work, True) and due and evidence != self._begun_from:
            self._begun_from = evidence
            self._begun_at = log.pulls
            self._work = self._map_all()
        if first:
            list(self._work)

    def _map_all(self) -> Iterator[None]:
        for channel in self.channels():
            if self._log.round_began and channel not in self.earlier:
                yield from self._map(self.earlier, channel)
            yield from self._map(self.latest, channel)

    def _map(self, maps: dict[str, FieldMap], channel: str) -> Iterator[None]:
        assert self._patches is not None
        work = self.drawing(self._patches, channel, maps is self.earlier)
        yield
        maps[channel] = (yield from work).moved_to(self._patches)
        self.version += 1
