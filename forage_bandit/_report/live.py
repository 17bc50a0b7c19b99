"""Serves the report of some logs while they grow. It only ever reads them."""

import contextlib
import json
import threading
import time
from collections.abc import Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from .._checks import InputError
from .access import Access
from .following import Pulse, TrackFollower
from .page import page
from .replay import Replay, line_up
from .wording import sentence

_POLL = 0.2  # Seconds.
_REST = 2.0  # After drawing the page, it rests for so many times as long, to spare the robot.


class _Robots:
    """Their states and places. These must not wait while the report is being drawn."""

    def __init__(self, paths: list[Path]) -> None:
        self._pulses = list(map(Pulse, paths))
        self._lock = threading.Lock()
        self._seen: object = None
        # A page that an earlier server gave must not pass for one of this server's.
        self._edition = time.time_ns() // 1000

    def now(self) -> tuple[int, list[bool], list[dict[str, Any]]]:
        """A number that grows whenever the report would change, which robots run, and each."""
        with self._lock:
            for pulse in self._pulses:
                pulse.follow()
            running = [pulse.running for pulse in self._pulses]
            seen = running, [pulse.changes for pulse in self._pulses]
            if seen != self._seen:
                self._edition += 1
            self._seen = seen
            return self._edition, running, [pulse.now() for pulse in self._pulses]


class _Report:
    """It is drawn only when it is asked for, and has changed."""

    def __init__(self, paths: list[Path]) -> None:
        self._followers = list(map(TrackFollower, paths))
        self._lock = threading.Lock()
        self._files = ', '.join(path.name for path in paths)
        self._page = b''
        self._edition = -1
        self._rested_at = 0.0
        self._cut_from: list[Any] = []
        self._last: Replay | None = None

    def keep_up(self) -> None:
        if self._lock.acquire(blocking=False):
            try:
                for follower in self._followers:
                    follower.follow()
            finally:
                self._lock.release()

    def page(self, robots: _Robots) -> bytes:
        with self._lock:
            time.sleep(max(0.0, self._rested_at - time.monotonic()))
            edition, running, _ = robots.now()
            if edition != self._edition:
                began = time.thread_time()
                replays, problems = self._replay(running)
                self._page = page(replays, self._files, edition=edition, problems=problems)
                self._edition = edition
                self._rested_at = time.monotonic() + _REST * (time.thread_time() - began)
            return self._page

    def _replay(self, running: list[bool]) -> tuple[list[Replay], list[str]]:
        """One if there is something to show, and why any log is not part of it."""
        tracks = []
        unread = []
        for follower, runs in zip(self._followers, running, strict=True):
            follower.follow()
            if follower.track:
                follower.track.running = runs
                tracks.append(follower.track)
            else:
                why = follower.problem or f'{follower.path.name} is empty'
                unread.append(f'{why}, so it is not part of this report.')
        cut_from = [(track.latest.get('map'), track.latest.get('keepout'), track.settings)
                    for track in tracks]
        last = self._last if cut_from == self._cut_from else None
        try:
            line_up(tracks)
            replay = Replay(tracks, *((last.patches, last.search) if last else ()))
            if not replay.pooled and any(map(replay.patches.on_another_floor,
                                             replay.main.way.places()[:1])):
                replay = Replay(tracks)
            self._last = replay
            self._cut_from = cut_from
            return [replay], unread
        except InputError as error:
            return [], [*unread, f'{sentence(str(error))}.']


class _Server(ThreadingHTTPServer):
    def __init__(self, paths: list[Path], host: str, port: int) -> None:
        super().__init__((host, port), _Handler)
        self.access = Access(host, *self.socket.getsockname())
        self.robots = _Robots(paths)
        self.report = _Report(paths)
        self.service_actions()

    def service_actions(self) -> None:
        """The logs are followed while nobody looks too, so that a first look is quick."""
        self.robots.now()
        self.report.keep_up()


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 30  # Seconds. A phone that has gone out of range must not hold a thread for ever.

    def do_GET(self) -> None:
        access = self.server.access
        if not access.is_own(self.headers.get('Host', '')):
            self.send_error(HTTPStatus.FORBIDDEN, explain='Use an address that was printed')
            return
        match access.page_of(self.path.partition('?')[0]):
            case '':
                self._send('text/html', self.server.report.page(self.server.robots))
            case 'now':
                edition, _, robots = self.server.robots.now()
                self._send('application/json',
                           json.dumps({'edition': edition, 'robots': robots}).encode())
            case _:
                self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, kind: str, content: bytes) -> None:
        with contextlib.suppress(ConnectionError):  # The page was closed meanwhile.
            self.send_response(HTTPStatus.OK)
            self.send_header('Content-Type', f'{kind}; charset=utf-8')
            self.send_header('Content-Length', str(len(content)))
            self.send_header('Cache-Control', 'no-store')
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_: Any) -> None:
        """A page asks four times a second."""


@contextlib.contextmanager
def serving(paths: list[Path], host: str, port: int) -> Iterator[list[str]]:
    """Gives the page's addresses. With the port 0, any free one is taken."""
    try:
        server = _Server(paths, host, port)
    except OSError as error:
        raise InputError(f'cannot listen on {host}, port {port}: {error.strerror}; give another '
                         '--host or --port') from error
    with server:
        threading.Thread(target=server.serve_forever, args=[_POLL], daemon=True).start()
        try:
            yield server.access.addresses()
        finally:
            server.shutdown()
