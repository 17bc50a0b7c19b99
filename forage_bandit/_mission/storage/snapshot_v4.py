"""Turns a state of version 4 into version 5."""

from typing import Any

from ..._checks import MAX_REWARD
from ..records import Hazard, OverRange
from ..settings import MissionSettings


def migrate(header: dict[str, Any], settings: MissionSettings) -> dict[str, Any]:
    """In version 4 the record of a reading beyond the sensor's range closed its floor by itself."""
    ledger = header['ledger']
    accounts = []
    for origin, name, held, settled, records in ledger['accounts']:
        if origin == ledger['origin'] and settings.avoid_above is not None:
            hazard = {'kind': Hazard.kind, 'value': settings.sign * MAX_REWARD}
            for record in [each for _, each in records if each['kind'] == OverRange.kind]:
                held += 1
                records = [*records, [held, record | hazard | {'id': held}]]
        accounts.append([origin, name, held, settled, records])
    return header | {'pending': None, 'failures': [], 'ledger': ledger | {'accounts': accounts}}
