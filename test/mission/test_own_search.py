"""A new kind of search needs one class and one line, and gets all the rest."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from support.floors import two_rooms
from support.logs import Logged, report
from support.sensing import Sensing, bump
from support.team import Member, Team

from forage_bandit._bandits.policies.tour import Drivers, SetCover
from forage_bandit._mission.events import Claim, State
from forage_bandit._mission.reasons import Reason, Remark
from forage_bandit._mission.searches.areas import PlaceStatus, floor_claim
from forage_bandit._mission.searches.search import Search
from forage_bandit._mission.touring.decision import Decision


class Tally(Reason):
    ALL_READ = 'every_patch_was_read'
    SOME_UNREAD = 'some_patches_are_unread'


class ReadEveryPatch(Search):
    def claim(self, now, best):
        statuses = np.where(now.read, PlaceStatus.CLEAR, PlaceStatus.UNCHECKED)
        claim = floor_claim(now.floor, statuses, now.settings)
        if claim.cleared < 1:
            return replace(claim, remarks=[Remark(Tally.SOME_UNREAD)])
        return replace(claim, verdict='clear', remarks=[Remark(Tally.ALL_READ)])

    def next_goal(self, now, mates):
        routes = now.policy.routes()
        unread = now.floor.searched & ~now.read
        problem = SetCover(sparse.identity(now.patches.count, format='csr'), unread.astype(float))
        stop = self.touring.next_stop(now, mates, problem,
                                      Drivers(now.hops_to_goals(routes), routes.path))
        return stop and Decision(stop.patch, routes, stop.chosen_by or 'sweep')


@pytest.fixture(autouse=True)
def chosen(monkeypatch):
    for module in ('_mission.mission', '_report.replay'):
        monkeypatch.setattr(f'forage_bandit.{module}.choose_search', lambda _: ReadEveryPatch())


def hill(trial, at):
    return trial.noisy(bump(at))


def test_it_runs_to_its_end_across_a_restart_and_is_reported(tmp_path):
    trial = Sensing(hill)
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.run(40)
    assert (trial.status['verdict'], trial.status['summary']) == ('incomplete',
                                                                  'some patches are unread')
    trial.restart()
    trial.until_in(State.FINISHED)
    assert trial.status['detail'] == 'the sweep is done: every patch was read'
    assert report(logged.close())['verdict'] == 'clear'


@pytest.mark.thorough
def test_a_team_shares_its_work():
    alone = Sensing(hill)
    alone.until_in(State.FINISHED)
    team = Team([Member(hill, index, two_rooms()) for index in range(2)])
    team.until(lambda: all(each.status['verdict'] == 'clear' for each in team.members))
    assert max(each.status['distance'] for each in team.members) < 0.8 * alone.status['distance']


def test_a_claim_may_say_nothing_of_the_floor_and_hold_any_facts(tmp_path, monkeypatch):
    monkeypatch.setattr(ReadEveryPatch, 'claim', lambda _, now, best: Claim(
        remarks=[Remark(Tally.SOME_UNREAD, side='north', count=np.int64(3))]))
    trial = Sensing(hill)
    logged = Logged(trial, tmp_path / 'run.jsonl')
    trial.run(20)
    assert report(logged.close())['summary'] == 'some patches are unread'


def test_a_verdict_that_no_log_could_hold_is_refused_at_once():
    with pytest.raises(AssertionError, match='no other verdict'):
        Claim('corner')
