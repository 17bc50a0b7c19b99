"""A run as one HTML page that needs no network. The templates escape all text."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from . import particulars
from .areas import gravity, leading
from .charts import GRAIN, Charts
from .circumstances import circumstances, warnings
from .layers import ROBOTS, Layers
from .marks import SIGNS
from .page_map import Sheet, path, png, script_data
from .pictures import TONES
from .plan import swatch
from .replay import Replay
from .simulation import against_the_truth
from .stories import story_of

_TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).with_name('templates')),
                         autoescape=True, undefined=StrictUndefined, trim_blocks=True,
                         lstrip_blocks=True, auto_reload=False)
_TEMPLATES.policies['json.dumps_kwargs'] = {'separators': (',', ':')}
_TEMPLATES.filters |= {'png': png, 'swatch': swatch, 'share': '{:.2%}'.format,
                       'outline': lambda sign: path(sign.outline * (1, -1)) + 'Z',
                       'strip': lambda colours: Image.fromarray(colours[None])}
_TEMPLATES.globals |= {'SIGNS': SIGNS, 'ROBOTS': ROBOTS, 'GRAIN': GRAIN, 'TONES': TONES}


def page(replays: Sequence[Replay], files: str, first: Replay | None = None,
         edition: int | None = None, problems: Sequence[str] = ()) -> bytes:
    """It opens with the `first` report, and offers the others. A live one has an `edition`.

    `problems` say why some log is not part of it.
    """
    reports = [_report(replay, files, number, len(replays) == 1 and edition is None)
               for number, replay in enumerate(replays)]
    return _TEMPLATES.get_template('page.html').render(
        reports=reports, first=replays.index(first) if first else 0, files=files, edition=edition,
        problems=problems).encode(errors='replace')


def write_html(columns: list[list[Replay]], path: Path, files: str) -> None:
    """A survey has a replay for each of its columns and areas. The page opens at the gravest."""
    path.write_bytes(page([replay for areas in columns for replay in areas], files,
                          min(map(leading, columns), key=gravity)))


def _report(replay: Replay, files: str, number: int, replayed: bool) -> dict[str, Any]:
    story = story_of(replay)
    layers = Layers(story)
    sheet = Sheet(layers.plan)
    charts = Charts(replay)
    macros: Any = _TEMPLATES.get_template('map.html').module
    series = [np.column_stack([rows[name] for name in ('time', 'value', 'stretch', 'doubted')])
              for rows in (track.series() for track in replay.tracks)]
    regret = replay.regret
    site, date = particulars.site_and_date(replay, files)
    return {
        'number': number, 'replay': replay, 'story': story, 'site': site, 'date': date,
        'files': files, 'replayed': replayed, 'truth': against_the_truth(story),
        'warnings': warnings(story), 'circumstances': circumstances(story),
        'sheet': sheet, 'drawings': list(map(layers.drawing, layers.at_the_end())),
        'bar': layers.scale_bar,
        'data': script_data(story, layers, sheet, replayed, partial(macros.marks, sheet)),
        'floor': layers.floor, 'record': particulars.record(story, files),
        'instruments': particulars.instruments(story), 'extreme': particulars.extreme(story),
        'accuracies': particulars.accuracies(story),
        'appendix': particulars.for_engineers(replay) | particulars.settings_in_words(replay),
        'troubles': sorted(((each, track) for track in replay.tracks
                            for each in track.interruptions()), key=lambda pair: pair[0][:4]),
        'charts': charts,
        'readings': charts.chart(series, story.words.number, replay.settings.threshold),
        'regret': regret is not None and charts.chart([np.pad(regret, ((0, 0), (0, 2)))],
                                                      '{:,.10g}'.format)}
