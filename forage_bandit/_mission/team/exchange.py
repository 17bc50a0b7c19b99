"""Who is in the team, and which squares to send so that all come to hold the same."""

import secrets
from dataclasses import dataclass, field

import numpy as np

from ..._tuning import TUNING
from .ledger import Account, Square
from .wire import SQUARE, Block, Message, Refusal

MOST_ORIGINS = 64
_BYTES_A_MESSAGE = 1500  # of its squares and its list of what is held


@dataclass
class TeamMemory:
    """An origin is one robot with one store of readings: it is new without a state file."""

    origin: int = field(default_factory=lambda: secrets.randbits(32))
    accounts: dict[int, Account] = field(default_factory=dict)
    epoch: int = 0


@dataclass
class Mate:
    message: Message  # its newest
    heard_at: float
    waiting_since: dict[int, float] = field(default_factory=dict)  # for more of each origin


class Exchange:
    def __init__(self, name: str, memory: TeamMemory, seed: int) -> None:
        if memory.origin in memory.accounts and memory.accounts[memory.origin].name != name:
            del memory.accounts[memory.origin]  # its readings are ours now, under another name
            memory.origin = TeamMemory().origin
        self.memory, self.accounts = memory, memory.accounts
        self.own = self.accounts.setdefault(memory.origin, Account(name))
        self.own.held += TUNING.unsaved_versions * bool(self.own.squares)
        self.mates: dict[str, Mate] = {}
        self._sent, self._rng = self.own.held, np.random.default_rng(seed)

    def live(self, time: float) -> list[Message]:
        return [mate.message for _, mate in sorted(self.mates.items())
                if time - mate.heard_at <= TUNING.silent_after]

    def take(self, message: Message, time: float) -> tuple[dict[int, list[Square]], bool]:
        """Return each origin's new readings, and whether old ones were revised."""
        origins = {message.origin, *(block.origin for block in message.blocks), *self.accounts}
        if max(len(origins), len({message.name, *self.mates})) > MOST_ORIGINS:
            raise Refusal('too_many', f'a team has at most {MOST_ORIGINS} robots, where one that '
                                      'starts again with no state file counts anew')
        self._note_mate(message, time)
        if (theirs := message.held.get(self.memory.origin, 0)) > self.own.held:
            self.own.outbid(theirs)
        news: dict[int, list[Square]] = {}
        revised = False
        for block in message.blocks if message.epoch == self.memory.epoch else ():
            if block.origin != self.memory.origin:
                added, changed = self.accounts.setdefault(block.origin,
                                                          Account(block.name)).merge(block)
                news.setdefault(block.origin, []).extend(added)
                revised |= changed
        return news, revised

    def _note_mate(self, message: Message, time: float) -> None:
        mate = self.mates.get(message.name)
        if mate and mate.message.run == message.run and mate.message.serial >= message.serial:
            return
        self.mates[message.name] = Mate(message, time, {
            origin: since for origin, since in (mate.waiting_since if mate else {}).items()
            if mate and mate.message.held.get(origin) == message.held.get(origin)})

    def void_others(self) -> None:
        """An origin that still runs sends newer versions of what it has read since."""
        for account in self.accounts.values():
            if account is not self.own:
                account.squares = {key: Square(*square[:6])
                                   for key, square in account.squares.items()}

    def held(self) -> dict[int, int]:
        return {origin: account.held for origin, account in self.accounts.items()}

    def blocks(self, time: float) -> list[Block]:
        """Our newest squares, and then those that some mate lacks."""
        room, origin = (_BYTES_A_MESSAGE - 12 * len(self.accounts)) // SQUARE.itemsize, (
            self.memory.origin)
        lacking = self._lacking(time)
        blocks = [self.own.block(origin, self._sent, room // 2 if lacking else room)]
        self._sent = blocks[0].through
        if lacking:
            ours = [each for each in lacking if each[0] == origin]
            choices = ours if ours and self._rng.random() < 0.7 else lacking
            origin, after = choices[self._rng.integers(len(choices))]
            blocks.insert(0, self.accounts[origin].block(origin, after,
                                                         room - len(blocks[0].squares)))
        return blocks

    def _lacking(self, time: float) -> list[tuple[int, int]]:
        """Origins and versions. Another's squares are passed on only if it does not send them."""
        lacking, live = [], {message.origin for message in self.live(time)}
        for mate in self.mates.values():
            for origin, account in self.accounts.items() if mate.message.origin in live else ():
                held, own = mate.message.held.get(origin, 0), origin == self.memory.origin
                if held < (self._sent if own else account.held) and origin != mate.message.origin:
                    waited = time - mate.waiting_since.setdefault(origin, time)
                    if own or origin not in live or waited >= TUNING.silent_after:
                        lacking.append((origin, held))
        return lacking
