"""`forage watch` in a browser, beside a real node."""

import re
import signal
import urllib.request

import pytest

pytest.importorskip('rclpy')

from support.floors import save_map, two_rooms
from support.ros import Process


@pytest.fixture
def served(probe, processes, tmp_path):
    def served(*arguments):
        processes.append(process := Process(probe, tmp_path, ['-m', 'forage_bandit', *arguments]))
        return process, probe.until(lambda: re.search(r'watch: (http://127.0.0.1:\d+/)\n',
                                                      process.output))[1]
    return served


@pytest.mark.thorough
def test_a_node_that_is_paused_loses_its_sensor_and_is_killed(probe, robot, start, served, chromium,
                                                              tmp_path):
    def until_shown(selector, words):
        probe.until(lambda: words in page.text(selector))

    watch, address = served('watch', tmp_path / 'run.jsonl', '--port', 0)
    page = chromium.open(address)
    until_shown('#freshness', 'STALE. run.jsonl does not exist')
    forager = start(log_file=str(tmp_path / 'run.jsonl'), sensor_timeout=2)
    until_shown('#states', 'searching')
    until_shown('aside', 'The run is going on')
    assert 'let the search go on' in page.text('.next').lower()
    probe.until(lambda: page.places('.goal') and page.places('.robot'))

    probe.call('forage/pause')
    until_shown('#states', 'paused')
    probe.until(lambda: page.places('.robot') == [
        pytest.approx(robot.body.pose.point, abs=0.35)] and not page.count('.goal'))
    page.choose('trail')
    pinned = page.click(2, 2).partition(':')[0]
    size, touched = (tmp_path / 'run.jsonl').stat().st_size, set()
    probe.until(lambda: touched.add((tmp_path / 'run.jsonl').stat().st_mtime) or len(touched) > 5)
    assert (page.text('#freshness'), (tmp_path / 'run.jsonl').stat().st_size < size + 5000) == (
        'LIVE', True)

    calm = page('getComputedStyle(one("#freshness")).backgroundColor')
    probe.call('forage/resume')
    robot.send_reading = lambda value: None
    until_shown('#states', 'halted. The sensor is silent')
    assert re.match('HALTED. .*: the sensor is silent', page.text('#freshness'))
    until_shown('.troubles', 'halted')
    assert page('document.title').startswith('⚠ HALTED · ')
    assert page('getComputedStyle(one("#freshness")).backgroundColor') != calm
    assert 'paused' in page.text('.troubles') and page.text('.readout').startswith(pinned)
    assert page('shown().dataset.layer') == 'trail'

    forager.kill()
    until_shown('#freshness', 'STALE. Nothing has come from')
    until_shown('aside', 'The log breaks off while the robot was halted')
    assert page('document.title').startswith('⚠ STALE · ')
    assert page('document.documentElement.scrollWidth <= innerWidth')
    assert all(each.startswith((address, 'data:')) for each in page.requests)
    assert watch.exit_code(signal.SIGINT) == 0
    until_shown('#freshness', 'No answer from forage watch')
    page.open('about:blank')


@pytest.mark.thorough
def test_the_simulation_prints_the_address_of_its_page(probe, served, tmp_path):
    sim, address = served('sim', '--watch', '--map', save_map(two_rooms(), tmp_path), '--steps', 0)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert probe.until(lambda: re.search(rb'<h1>[^<]*\.yaml.*going on',
                                         direct.open(address).read(), re.DOTALL))
    assert sim.exit_code(signal.SIGINT) == 0
