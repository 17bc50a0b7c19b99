"""The reasons behind the words in a run log."""

import json
import re
from typing import Any

import numpy as np

from .._mission.reasons import Conclusion, Ending, Remark
from .._mission.wording.sentences import SENTENCES
from .._mission.wording.wording import Wording

_REASONS = {reason.value: reason for reason in SENTENCES}
_BY_SENTENCE = {sentence: reason for reason, sentence in SENTENCES.items() if '{' not in sentence}


def stored(remark: object) -> Any:
    """The `default` for json.dumps."""
    if isinstance(remark, np.generic):  # A remark's facts may come straight from an array.
        return remark.item()
    if not isinstance(remark, Remark):
        raise TypeError(f'{remark!r} is not JSON serializable')
    return {'reason': remark.reason.value, **remark.facts}


def remarks_in(given: Any, text: str) -> list[Remark]:
    """The remarks that are `given` beside a text, or else what can be told from the text itself.

    Logs before version 5 have only the text, and a later release may have reasons that we lack.
    """
    try:
        remarks = json.loads(json.dumps(given, allow_nan=False), object_hook=_parsed)
        Wording().as_remarks(remarks)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
        return [_recognised(clause) for clause in text.split('; ') if clause]
    return list(remarks)


def _parsed(fields: dict[str, Any]) -> Any:
    return Remark(_REASONS[fields.pop('reason')], **fields) if 'reason' in fields else fields


def _recognised(clause: str) -> Remark:
    if limit := re.fullmatch(r'(max_\w+) reached', clause):
        return Remark(Ending.LIMIT_REACHED, name=limit[1])
    if clause in _BY_SENTENCE:
        return Remark(_BY_SENTENCE[clause])
    return Remark(Conclusion.QUOTED, text=clause)
