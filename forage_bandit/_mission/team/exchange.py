"""Who is in the team, and which entries to send so that all come to hold the same."""

from dataclasses import dataclass, field

import numpy as np

from ..evidence.ledger import Block
from ..evidence.log import EvidenceLog
from .wire import MOST_ORIGINS, Message, Refusal

# Seconds after which a mate counts as gone. Six lost messages in a row are rare.
_SILENT_AFTER = 12.0
_ROOM = 36  # Squares in a message. It keeps a robot under 2,000 bytes a second.
# The chance that a repair is chosen among our own entries alone. Those of others can also come from
# their authors.
_OWN_FIRST = 0.7


@dataclass
class Mate:
    message: Message  # The newest that it has sent.
    heard_at: float
    # For each origin, the time since which the mate has lacked some of its entries.
    waiting_since: dict[int, float] = field(default_factory=dict)


class Exchange:
    def __init__(self, log: EvidenceLog, seed: int) -> None:
        self._log = log
        self._ledger = log.ledger
        self.mates: dict[str, Mate] = {}
        self._sent = self._ledger.own.held
        self._rng = np.random.default_rng(seed)

    def live(self, time: float) -> list[Message]:
        return [mate.message for _, mate in sorted(self.mates.items())
                if time - mate.heard_at <= _SILENT_AFTER]

    def hear(self, message: Message, time: float) -> None:
        """Note who has spoken, and what it holds."""
        ledger = self._ledger
        origins = {message.origin, *(block.origin for block in message.blocks), *ledger.accounts}
        if max(len(origins), len({message.name, *self.mates}),
               len({*message.restarts, *ledger.restarts}) - 1) > MOST_ORIGINS:
            raise Refusal('too_many', f'a team has at most {MOST_ORIGINS} robots, where one that '
                                      'starts again with no state file counts anew')
        if (theirs := message.held.get(ledger.origin, 0)) > ledger.own.held:
            self._log.reissue(theirs)
        mate = self.mates.get(message.name)
        if mate and mate.message.run == message.run and mate.message.serial >= message.serial:
            return
        self.mates[message.name] = Mate(message, time, {
            origin: since for origin, since in (mate.waiting_since if mate else {}).items()
            if mate and mate.message.held.get(origin) == message.held.get(origin)})

    def blocks(self, time: float) -> list[Block]:
        """Our newest entries, and then those that some mate lacks."""
        ledger = self._ledger
        room = _ROOM - len(ledger.accounts) // 4
        lacking = self._lacking(time)
        blocks = [ledger.own.block(ledger.origin, self._sent, room // 2 if lacking else room)]
        self._sent = blocks[0].through
        if lacking:
            ours = [each for each in lacking if each[0] == ledger.origin]
            choices = ours if ours and self._rng.random() < _OWN_FIRST else lacking
            origin, after, through = choices[self._rng.integers(len(choices))]
            blocks.insert(0, ledger.accounts[origin].block(origin, after, room - blocks[0].size,
                                                           through))
        return blocks

    def _lacking(self, time: float) -> list[tuple[int, int, int]]:
        """The entries that mates lack, as origins with ranges of versions.

        Another robot's entries are passed on only if it does not send them itself, or back to it if
        it has lost them.
        """
        lacking = []
        live = {message.origin for message in self.live(time)}
        for mate in (each for each in self.mates.values() if each.message.origin in live):
            for origin, account in self._ledger.accounts.items():
                held = mate.message.held.get(origin, 0)
                own = origin == self._ledger.origin
                if origin == mate.message.origin:
                    lacking += [(origin, after, min(through, account.held))
                                for after, through in mate.message.lost if after < account.held
                                and account.block(origin, after, _ROOM, through).size]
                elif held < (self._sent if own else account.held):
                    waited = time - mate.waiting_since.setdefault(origin, time)
                    if own or origin not in live or waited >= _SILENT_AFTER:
                        lacking.append((origin, held, account.held))
        return lacking
