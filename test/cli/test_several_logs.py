"""The logs of several robots are one body of evidence, which is judged once."""

import math
import re

import pytest
from support.floors import floor
from support.logs import Logged, report
from support.sensing import Sensing, bump
from support.sources import DRUM, holds, seeking
from support.team import TOP, Member, Team

from forage_bandit._mission.events import State

WINGS = [0, 0, 5, 0, 5, 6, 0, 6], [5, 0, 10, 0, 10, 6, 5, 6]


def logged(path, read=lambda t, at: t.noisy(0), seconds=None, keepout=None, **settings):
    trial = Sensing(read, **{'threshold': 0.5, 'robot_name': path.stem} | settings)
    if keepout:
        trial.fence_off(keepout)
    log = Logged(trial, path)
    trial.run(seconds) if seconds else trial.until_in(State.FINISHED)
    return log.close()


@pytest.mark.thorough
def test_two_wings_are_clear_only_once_both_are_checked(tmp_path):
    left = logged(tmp_path / 'left.jsonl', search_polygon=WINGS[0])
    begun = logged(tmp_path / 'begun.jsonl', search_polygon=WINGS[1], seed=1, seconds=10)
    done = logged(tmp_path / 'done.jsonl', search_polygon=WINGS[1], seed=1)
    alone, partly, both = report(left), report(left, begun), report(left, done)
    assert [each['verdict'] for each in (alone, partly, both)] == ['clear', 'incomplete', 'clear']
    assert both['areas']['outside_polygon'] == 0
    assert both['areas']['clear'] > 1.8 * alone['areas']['clear']


@pytest.mark.thorough
def test_an_all_clear_answers_the_question_of_every_robot(forage, tmp_path):
    fenced = logged(tmp_path / 'a.jsonl', keepout=floor(5, 6, (0, 0, 5, 6), origin=(5, 0)))
    free, strict = (logged(tmp_path / f'{radius}.jsonl', seconds=8, seed=1, hotspot_radius=radius,
                           search_polygon=polygon) for radius, polygon
                    in ((0, []), (0.5, WINGS[0])))
    assert [report(fenced, *more)['verdict'] for more in ([], [free], [strict])] == [
        'clear', 'incomplete', 'incomplete']
    assert 'of 0.5 m radius' in report(fenced, strict)['summary']
    (tmp_path / 'copy.jsonl').write_bytes(fenced.read_bytes())
    assert 'of the same run' in forage('report', fenced, 'copy.jsonl')[2]


@pytest.mark.thorough
def test_a_source_that_came_between_two_visits_is_named_where_it_is(tmp_path):
    paths = []
    for name, strength, seconds in (('before', 1e-6, 60), ('after', DRUM[2], 70)):
        trial = seeking('drum', (*DRUM[:2], strength, *DRUM[3:]), least_strength=100,
                        robot_name=name)
        log = Logged(trial, tmp_path / f'{name}.jsonl')
        trial.run(seconds)
        paths.append(log.close())
    status = report(*paths)
    assert status['verdict'] == 'found'
    assert any(holds(source, DRUM) and source['radius'] < 1 for source in status['sources'])
    assert len(status['sources']) == 1 or status['summary'].startswith('the logs disagree: after')


def test_one_high_reading_of_another_robot_withdraws_an_all_clear(tmp_path):
    clear = logged(tmp_path / 'a.jsonl')
    other = logged(tmp_path / 'b.jsonl', lambda t, at: 1.0 if t.time == 8 else t.noisy(0), 9,
                   seed=1)
    status = report(clear, other)
    assert (status['verdict'], [each['value'] for each in status['exceedances']]) == (
        'incomplete', [1.0])


@pytest.mark.parametrize(('settings', 'words'), [
    ({'sensor_unit': 'ppb'}, "differ in sensor_unit ('ppb' and 'ppm')"),
    ({'threshold': 35}, 'differ in threshold'), ({'grid': floor(20, 15)}, 'not of one map')])
def test_logs_that_do_not_belong_together_are_refused(forage, tmp_path, settings, words):
    logs = (logged(tmp_path / 'a.jsonl', seconds=5, sensor_unit='ppm'),
            logged(tmp_path / 'b.jsonl', seconds=5, **{'sensor_unit': 'ppm'} | settings))
    code, _, errors = forage('report', *logs, '--set', 'sensor_unit=ppm')
    assert (code, words in errors) == (1, True)


@pytest.mark.thorough
def test_a_teams_page_is_its_verdict_and_names_a_log_that_is_missing(browse, forage, tmp_path):
    crew = Team([Member(lambda t, at: t.noisy(bump(at, TOP)), index, threshold=0.5)
                 for index in range(3)])
    logs = [Logged(member, tmp_path / f'{index}.jsonl') for index, member
            in enumerate(crew.members)]
    crew.until(lambda: all(member.state is State.FINISHED for member in crew.members))
    paths, status = [each.close() for each in logs], crew.members[0].status
    spots = status['hotspots']  # So broad a hot region may be listed with a second top.
    assert math.dist((spots[0]['x'], spots[0]['y']), TOP) < 1
    assert report(*paths)['hotspots'] == [pytest.approx(spot, abs=0.02) for spot in spots]
    page = browse(*paths)
    assert re.match(f'FOUND {len(spots)} hot spots? (is|are) above 0.5,', page.text('.finding'))
    assert all(f'r{index}: The run ended' in page.text('aside') for index in range(3))
    assert len(page.places('.spot')) == len(spots)
    assert f'Pulls\t{sum(each.status["steps"] for each in crew.members)},' in page.text('.appendix')
    assert 'is missing' not in page.text('aside')
    page.send('Emulation.setEmulatedMedia', media='print')
    pens = page('every(".trail").map((each) => getComputedStyle(each))'
                '.map((pen) => [pen.stroke, pen.strokeDasharray])')
    page.send('Emulation.setEmulatedMedia', media='')
    assert [len(set(each)) for each in zip(*pens, strict=True)] == [3, 3]
    for missing in range(3):
        given = paths[:missing] + paths[missing + 1:]
        assert report(*given)['verdict'] == 'found'
    assert 'The log of r2 is missing' in browse(*given).text('aside')
    assert forage('report', *paths, '--out', 'team.png')[0] == 0
