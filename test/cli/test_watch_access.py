"""Who may read the page of `forage watch`."""

import re
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from support import ROOT


@pytest.fixture
def watch(tmp_path):
    """Starts the command, and gives the first address that it prints."""
    started = []

    def watch(*arguments):
        started.append(subprocess.Popen(
            [sys.executable, '-m', 'forage_bandit', 'watch', tmp_path / 'run.jsonl', '--port=0',
             *arguments], cwd=ROOT, stdout=subprocess.PIPE, text=True))
        return urlsplit(started[-1].stdout.readline().removeprefix('watch: ').strip())
    yield watch
    for process in started:
        process.kill()
        process.communicate()


def code(address, path, host='localhost'):
    connection = HTTPConnection('127.0.0.1', address.port, timeout=60)
    connection.request('GET', path, headers={'Host': host})
    with connection.getresponse() as response:
        return response.status


def test_a_foreign_host_is_refused(watch):
    address = watch()
    assert (address.hostname, address.path) == ('127.0.0.1', '/')
    for path in ('/', '/now'):
        for own in (address.netloc, 'localhost:9000', 'LOCALHOST', '[::1]:80'):
            assert code(address, path, own) == 200
        for foreign in ('page.example', f'page.example:{address.port}', 'localhost.page.example',
                        '127.0.0.1.page.example', '192.0.2.1', '', '['):
            assert code(address, path, foreign) == 403


@pytest.mark.thorough
def test_off_loopback_the_address_has_a_token(watch):
    address, other = watch('--host', '0.0.0.0'), watch('--host', '0.0.0.0')
    assert re.fullmatch(r'/[\w-]{16}/', address.path)
    assert address.hostname != '0.0.0.0'
    assert [code(address, address.path + page, address.netloc) for page in ('', 'now')] == [200] * 2
    assert [code(address, path) for path in ('/', '/now', other.path)] == [404] * 3
    assert code(address, address.path, 'page.example') == 403
