"""Chooses the kind of search that the settings call for, once for each mission."""

from ..settings import MissionSettings
from .mapping.search import MappingSearch
from .patrol import PeakPatrol
from .peak.search import PeakSearch
from .search import Search
from .sources.ruling_out.search import RulingOutSearch
from .sources.search import SourcePatrol, SourceSearch, ThresholdAndSourceSearch
from .threshold.search import ThresholdSearch


def choose_search(settings: MissionSettings) -> Search:
    if settings.maps:
        return MappingSearch()
    if settings.least_strength is not None:
        return RulingOutSearch()
    if settings.threshold is not None:
        return ThresholdAndSourceSearch() if settings.source_kind else ThresholdSearch()
    if settings.patrol:
        return SourcePatrol() if settings.source_kind else PeakPatrol()
    return SourceSearch() if settings.source_kind else PeakSearch()
