"""What the heading of a column says."""

import re

_UNIT = re.compile(r'\s*[(\[\N{FULLWIDTH LEFT PARENTHESIS}](.*)'
                   r'[)\]\N{FULLWIDTH RIGHT PARENTHESIS}]$')
_AXES = {'longitude': re.compile(r'longitude|(^|[\W_])(lon|long|lng)($|[\W_])'),
         'latitude': re.compile(r'latitude|(^|[\W_])lat($|[\W_])')}


def name_and_unit(heading: str) -> tuple[str, str]:
    """They lose their padding, their quotes and a comment's mark."""
    text = heading.strip().lstrip('#% ').strip('"\' ')
    unit = _UNIT.search(text)
    return _UNIT.sub('', text), unit[1].strip() if unit else ''


def key(heading: str) -> str:
    return name_and_unit(heading)[0].casefold()


def axis_of(heading: str) -> str:
    """'longitude' or 'latitude', if it is named like one."""
    return next((axis for axis, named in _AXES.items() if named.search(key(heading))), '')
