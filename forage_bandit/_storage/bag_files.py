"""Opens a rosbag2 recording, or as much as is left of one whose recorder lost power."""

import contextlib
import os
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._checks import InputError
from . import mcap_file

SUFFIXES = ('.mcap', '.db3')
_ZSTD = b'\x28\xb5\x2f\xfd'
_Raw = tuple[str, int, bytes]  # topic, nanoseconds, content


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in SUFFIXES


@dataclass
class Bag:
    """`types` and `counts` are of the topics that have messages. `problems` say what is missing."""

    files: list[Path]
    message_folders: Sequence[Path]
    types: dict[str, str] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    _offered: dict[str, str] = field(default_factory=dict)
    _definitions: dict[str, str] = field(default_factory=dict)
    _reader: Any = None  # of a whole bag
    _store: Any = None

    def use(self, reader: Any) -> None:
        self._reader, self._store = reader, reader.typestore
        for each in reader.connections:
            if each.msgcount:
                self.types[each.topic] = each.msgtype
                self.counts[each.topic] += each.msgcount

    def salvage(self) -> None:
        """Each file is read from its start, so no index or metadata is needed."""
        self.counts.update(topic for topic, _, _ in self._raw(None))
        self.types = {topic: kind for topic, kind in self._offered.items() if self.counts[topic]}

    def messages(self, *topics: str) -> Iterator[tuple[str, float, Any]]:
        from rosbags.serde import SerdeError
        for topic in topics:
            self._define(self.types[topic], topic)
        for topic, time, raw in self._raw(topics):
            try:
                yield topic, time / 1e9, self._store.deserialize_cdr(raw, self.types[topic])
            except (SerdeError, AssertionError, ValueError, IndexError) as error:
                raise InputError(f'a message on {topic} does not fit the definition of '
                                 f'{self.types[topic]}') from error

    def _raw(self, topics: Collection[str] | None) -> Iterator[_Raw]:
        if self._reader:
            wanted = [each for each in self._reader.connections if each.topic in (topics or ())]
            with self._until_damage('The bag'):
                for each, time, raw in self._reader.messages(wanted):
                    yield each.topic, time, raw
        for file in () if self._reader else self.files:
            read = self._mcap if file.suffix.lower() == '.mcap' else self._sqlite
            yield from (each for each in read(file) if topics is None or each[0] in topics)

    def _mcap(self, file: Path) -> Iterator[_Raw]:
        with file.open('rb') as stream, self._until_damage(file.name):
            for channel, time, raw in mcap_file.messages(stream):
                self._offered[channel.topic] = channel.kind
                self._definitions[channel.kind] = channel.definition
                yield channel.topic, time, raw

    def _sqlite(self, file: Path) -> Iterator[_Raw]:
        import zstandard
        with self._until_damage(file.name), contextlib.closing(
                sqlite3.connect(f'{file.resolve().as_uri()}?mode=ro', uri=True)) as database:
            database.execute('PRAGMA writable_schema = ON')  # lets a file that is cut short open
            topics = {key: (name, kind) for key, name, kind
                      in database.execute('SELECT id, name, type FROM topics')}
            self._offered.update(topics.values())
            with contextlib.suppress(sqlite3.OperationalError):  # Humble's has no such table
                self._definitions.update(database.execute(
                    'SELECT topic_type, encoded_message_definition FROM message_definitions'))
            for key, time, raw in database.execute(
                    'SELECT topic_id, timestamp, data FROM messages'):
                if raw.startswith(_ZSTD):  # only the metadata would have said so
                    raw = zstandard.ZstdDecompressor().decompressobj().decompress(raw)
                yield topics[key][0], time, raw

    @contextlib.contextmanager
    def _until_damage(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception:  # each decompressor has errors of its own
            problem = f'{name} is cut short or damaged; all after that place is missing.'
            self.problems += [problem] * (problem not in self.problems)

    def _register(self, text: str, kind: str) -> None:
        from rosbags.typesys import get_types_from_msg
        self._store.register({name: definition for name, definition
                              in get_types_from_msg(text, kind).items()
                              if name not in self._store.fielddefs})

    def _define(self, kind: str, topic: str) -> None:
        """Humble's sqlite3 bags hold no definitions, so those of custom types are looked up."""
        from rosbags.interfaces import Nodetype
        from rosbags.typesys import TypesysError
        if kind not in self._store.fielddefs and self._definitions.get(kind):
            with contextlib.suppress(TypesysError):  # such as one in IDL
                self._register(self._definitions[kind], kind)
        if kind not in self._store.fielddefs:
            package, name = kind.partition('/')[0], kind.rpartition('/')[2] + '.msg'
            shares = [Path(prefix, 'share') for prefix
                      in os.environ.get('AMENT_PREFIX_PATH', '').split(os.pathsep) if prefix]
            file = next((path for folder in (*self.message_folders, *shares) for path in (
                folder / package / 'msg' / name, folder / 'msg' / name, folder / name)
                if path.is_file()), None)
            if file is None:
                raise InputError(f'{topic} needs the type {kind}, whose definition is not in the '
                                 f'bag; source its package, or name the folder of {name} with '
                                 '--msgs')
            try:
                self._register(file.read_text(encoding='utf-8-sig'), kind)
            except (TypesysError, UnicodeDecodeError) as error:
                raise InputError(f'{file} is no message definition') from error
        for _, (node, detail) in self._store.fielddefs[kind][1]:
            if node in (Nodetype.ARRAY, Nodetype.SEQUENCE):
                node, detail = detail[0]
            if node == Nodetype.NAME:
                self._define(detail, topic)


@contextlib.contextmanager
def open_bag(path: Path, message_folders: Sequence[Path]) -> Iterator[Bag]:
    files = sorted((each for each in (path.iterdir() if path.is_dir() else [path])
                    if each.suffix.lower() in SUFFIXES),
                   key=lambda each: (len(each.name), each.name))
    described = (path / 'metadata.yaml').is_file()
    if not (described or (files and files[0].stat())):
        raise InputError(f'{path} cannot be read as a rosbag2 recording: it holds no '
                         'metadata.yaml, .mcap or .db3')
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise InputError("a bag needs the rosbags library: pip install '.[bag]'") from None
    bag = Bag(files, message_folders, _store=get_typestore(Stores.ROS2_HUMBLE))
    with contextlib.ExitStack() as stack:
        try:
            bag.use(stack.enter_context(AnyReader([path], default_typestore=bag._store)))
        except Exception as error:  # of YAML, SQLite, MCAP or a decompressor
            if not files:
                raise InputError(f'{path} cannot be read as a rosbag2 recording: '
                                 f'{error}') from error
            bag.salvage()
        if path.is_dir() and not described:
            bag.problems.append('It has no metadata.yaml, so its recorder did not end in order, '
                                'and its last seconds may be missing.')
        if not bag.counts:
            raise InputError(' '.join([f'{path} holds no whole message.', *bag.problems]))
        yield bag
