"""Opens a bag of ROS 2 or ROS 1, or as much as is left of one whose recorder lost power."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from .._checks import InputError
from . import mcap_file

_SUFFIXES = ('.mcap', '.db3', '.mcap.zstd', '.db3.zstd')
_OF_ROS_1 = ('.bag', '.bag.active')
_ZSTD = b'\x28\xb5\x2f\xfd'
_Raw = tuple[str, int, bytes]  # topic, nanoseconds, content


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.name.lower().endswith((*_SUFFIXES, *_OF_ROS_1))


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
    _standard: Any = None  # Humble's types, for those that the bag does not define.

    def use(self, reader: Any) -> None:
        self._reader = reader
        self._store = reader.typestore
        for each in reader.connections:
            if each.msgcount:
                self.types[each.topic] = each.msgtype
                self.counts[each.topic] += each.msgcount

    def salvage(self, scratch: Path) -> None:
        """Each file is read from its start, so no index or metadata is needed.

        A split that the recorder was still compressing is there in both forms, and is read once.
        """
        self.files = [self._unpacked(file, scratch) if file.suffix == '.zstd' else file
                      for file in self.files if file.with_suffix('') not in self.files]
        self.files = [_copied_with_its_log(file, scratch) if _write_ahead_log(file).exists()
                      else file for file in self.files]
        self.counts.update(topic for topic, _, _ in self._raw(None))
        self.types = {topic: kind for topic, kind in self._offered.items() if self.counts[topic]}

    def _unpacked(self, file: Path, scratch: Path) -> Path:
        import zstandard
        with (file.open('rb') as packed, (scratch / file.stem).open('wb') as plain,
              self._until_damage(file.name)):
            zstandard.ZstdDecompressor().copy_stream(packed, plain)
        return scratch / file.stem

    def messages(self, *topics: str) -> Iterator[tuple[str, float, Any]]:
        from rosbags.serde import SerdeError
        decode = self._reader.deserialize if self._reader else self._store.deserialize_cdr
        for topic in topics:
            self._define(self.types[topic], topic)
        for topic, time, raw in self._raw(topics):
            try:
                yield topic, time / 1e9, decode(_plain(raw), self.types[topic])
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
                yield topics[key][0], time, raw

    @contextlib.contextmanager
    def _until_damage(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception:  # each decompressor has errors of its own
            problem = f'{name} is cut short or damaged; all after that place is missing.'
            if problem not in self.problems:
                self.problems.append(problem)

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
        if kind not in self._store.fielddefs and kind in self._standard.fielddefs:
            self._store.register({kind: self._standard.fielddefs[kind]})
        if kind not in self._store.fielddefs:
            package = kind.partition('/')[0]
            name = kind.rpartition('/')[2] + '.msg'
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


def _write_ahead_log(file: Path) -> Path:
    """SQLite keeps the newest messages there, until the recorder ends in order."""
    return file.with_name(f'{file.name}-wal')


def _copied_with_its_log(file: Path, scratch: Path) -> Path:
    """SQLite writes an index beside the log to read it, and the bag's folder may be read-only."""
    for each in (file, _write_ahead_log(file)):
        shutil.copyfile(each, scratch / each.name)
    return scratch / file.name


def _plain(raw: bytes) -> bytes:
    """Only a bag's metadata says that its messages are compressed, and that may be missing."""
    if raw[:len(_ZSTD)] != _ZSTD:
        return raw
    import zstandard
    try:
        return zstandard.ZstdDecompressor().decompressobj().decompress(raw)
    except zstandard.ZstdError as error:
        raise ValueError from error


def _in_recorded_order(file: Path) -> tuple[int, str]:
    """The files are numbered without padding, so a shorter name comes first."""
    name = file.name.removesuffix('.zstd')
    return len(name), name


def _is_all_there(folder: Path, messages: int) -> bool:
    """Whether a bag has the files and as many messages as its metadata lists."""
    try:
        listed = yaml.safe_load((folder / 'metadata.yaml').read_bytes()
                                )['rosbag2_bagfile_information']
        return messages >= listed['message_count'] and all(
            (folder / Path(name).name).exists() for name in listed['relative_file_paths'])
    except (yaml.YAMLError, KeyError, TypeError):
        return False


@contextlib.contextmanager
def open_bag(path: Path, message_folders: Sequence[Path]) -> Iterator[Bag]:
    files = sorted((each for each in (path.iterdir() if path.is_dir() else [path])
                    if each.name.lower().endswith(_SUFFIXES)),
                   key=_in_recorded_order)
    of_ros_1 = not path.is_dir() and path.name.lower().endswith(_OF_ROS_1)
    described = (path / 'metadata.yaml').is_file()
    if not (described or (path.stat() and (files or of_ros_1))):
        raise InputError(f'{path} cannot be read as a rosbag2 recording: it holds no '
                         'metadata.yaml, .mcap or .db3')
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise InputError("a bag needs the rosbags library: pip install '.[bag]'") from None
    bag = Bag(files, message_folders, _store=get_typestore(Stores.EMPTY),
              _standard=get_typestore(Stores.ROS2_HUMBLE))
    with contextlib.ExitStack() as stack:
        # The library would pass over a write-ahead log in silence.
        whole = not any(_write_ahead_log(file).exists() for file in files)
        try:
            reader = stack.enter_context(AnyReader([path], default_typestore=bag._standard))
        except Exception as error:  # of damage, or only of a definition such as a service event's
            if of_ros_1:
                raise InputError(f'{path} cannot be read as a ROS 1 bag; if its recorder did not '
                                 f'end in order, run `rosbag reindex` on it ({error})') from error
            if not files:
                raise InputError(f'{path} cannot be read as a rosbag2 recording: '
                                 f'{error}') from error
            whole = False
        if whole:
            bag.use(reader)
        else:
            bag.salvage(Path(stack.enter_context(tempfile.TemporaryDirectory())))
            if described and not _is_all_there(path, sum(bag.counts.values())):
                bag.problems.append('Some of the files that its metadata.yaml lists are missing or '
                                    'damaged, and their readings with them.')
        if path.is_dir() and not described:
            bag.problems.append('It has no metadata.yaml, so its recorder did not end in order, '
                                'and its last seconds may be missing.')
        if not bag.counts:
            raise InputError(' '.join([f'{path} holds no whole message.', *bag.problems]))
        yield bag
