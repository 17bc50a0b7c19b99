"""Small parts of the rooms by themselves, each against an independent answer."""

import json
import re
from dataclasses import fields

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from support import ROOT

from forage_bandit._mission import records
from forage_bandit._mission.arrays import greatest, grouped, highest_of_each, parts_of
from forage_bandit._mission.cache import cached_by
from forage_bandit._mission.evidence.log import EvidenceLog
from forage_bandit._mission.reasons import Conclusion, Reason, Remark, Reservation
from forage_bandit._mission.sensor.fit import fit_sensor
from forage_bandit._mission.settings import MissionSettings
from forage_bandit._mission.wording.sentences import SENTENCES
from forage_bandit._mission.wording.wording import Wording
from forage_bandit._storage.log_remarks import remarks_in, stored

VALUES = {int: st.integers(0, 10 ** 6), float: st.floats(0, 1), bool: st.booleans(),
          str: st.text(max_size=100), int | None: st.none() | st.integers(0, 2 ** 32 - 1)}
RECORDS = st.sampled_from(list(records.KINDS.values())).flatmap(lambda kind: st.builds(
    kind, **{field.name: VALUES[field.type] for field in fields(kind)}))


@given(RECORDS)
def test_a_record_comes_back_as_it_was_stored(record):
    assert records.Record.parse(json.loads(json.dumps(record.as_dict()))) == record


@pytest.mark.parametrize(('record', 'as_stored'), [
    (records.Lag(6.0, blamed=True, open=True), '{"count": 1, "open": true, "value": 6.0}'),
    (records.Moved(0, 9, 1.5, 2.5, gradual=True), '{"last": 9, "value": 1, "x": 1.5, "y": 2.5}'),
    (records.MisreadWind(2, 9, 0.5, 0.1), '{"first": 2, "last": 9, "x": 0.5, "y": 0.1}'),
    (records.Thinned(0, 9, side=1.0), '{"last": 9, "value": 1.0}')])
def test_named_fields_are_stored_under_the_keys_of_the_format(record, as_stored):
    keys = record.as_dict()
    del keys['kind']
    assert json.dumps(keys, sort_keys=True) == as_stored


def test_the_format_lists_every_kind_of_record():
    table = (ROOT / 'docs/formats.md').read_text().partition('| kind |')[2].partition('#')[0]
    listed = re.findall(r'`(\w+)`', ' '.join(re.findall(r'^\|(.*?)\|', table, re.MULTILINE)))
    assert sorted(listed) == sorted(records.KINDS)


def test_every_reason_has_a_sentence_and_a_value_of_its_own():
    reasons = [reason for kind in Reason.__subclasses__() if kind.__module__ == Reason.__module__
               for reason in kind.__members__.values()]
    assert set(reasons) == set(SENTENCES)
    assert len({reason.value for reason in reasons}) == len(reasons)


@pytest.mark.parametrize(('remark', 'words'), [
    (Remark(Conclusion.HOT_SPOTS, count=1, threshold=-70.0), '1 hot spot below -70'),
    (Remark(Conclusion.OPEN_EXCEEDANCES, count=5, readings=[[1, 2, 3]] * 4),
     '5 exceedances are open: ' + ', '.join(['3 at (1.0, 2.0)'] * 3) + ' and others'),
    (Remark(Reservation.NOT_COVERED, areas={'set_aside': 0.001, 'keepout': 12.1}),
     'not covered: 0.01 m2 set aside, 13 m2 kept out'),
    (Remark(Reservation.MATES_SOURCE, robot='{a; b}', claim=[Remark(Conclusion.FLAT)]),
     '{a; b} has found a source that the others did not read; it says: the floor is flat within '
     'the noise')])
def test_a_remark_is_worded_and_comes_back_from_a_log(remark, words):
    assert Wording(minimize=True).as_remarks([remark]) == words
    assert remarks_in(json.loads(json.dumps([remark], default=stored)), '') == [remark]


@pytest.mark.parametrize('given', [
    None, 7, ['flat'], [{'reason': 'of_a_later_release'}], [{'reason': 'none_as_wide'}],
    *([{'reason': 'none_as_wide', 'metres': metres}] for metres in ('seven', float('nan')))])
def test_words_whose_reasons_are_absent_or_damaged_are_quoted(given):
    text = 'the best spot is found; a {new} remark'
    remarks = remarks_in(given, text)
    assert [each.reason for each in remarks] == [Conclusion.BEST_FOUND, Conclusion.QUOTED]
    assert Wording().as_remarks(remarks) == text


@given(st.lists(st.integers(0, 2)))
def test_a_cached_method_runs_once_for_each_change_of_version(versions):
    class Owner:
        def __init__(self):
            self.runs = []

        @cached_by(lambda self, version: version)
        def doubled(self, version):
            self.runs.append(version)
            return 2 * version

    one, other = Owner(), Owner()
    assert [one.doubled(each) for each in versions] == [2 * each for each in versions]
    assert one.runs == [new for old, new in zip([None, *versions], versions, strict=False)
                        if new != old]
    assert other.runs == []


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1), st.floats(-9, 9)), min_size=1))
def test_groups_and_their_highest_values(rows):
    first, second, values = np.array(rows).T
    groups = grouped(first, second)
    keys = sorted({row[:2] for row in rows})
    tops = [max(row[2] for row in rows if row[:2] == key) for key in keys]
    assert groups.tolist() == [keys.index(row[:2]) for row in rows]
    assert greatest(groups, values, len(keys)).tolist() == tops
    assert values[highest_of_each(groups, values)].tolist() == tops


def test_the_parts_of_some_nodes_are_those_of_their_subgraph():
    graph = nx.gnp_random_graph(40, 0.08, seed=1)
    chosen = np.arange(0, 40, 2)
    parts = parts_of(sparse.csr_matrix(nx.to_numpy_array(graph)), chosen)
    assert {frozenset(chosen[parts == part].tolist()) for part in parts} == set(
        map(frozenset, nx.connected_components(graph.subgraph(chosen.tolist()))))


def fitted(read, repeats=1, **settings):
    log, rng = EvidenceLog(MissionSettings(**settings)), np.random.default_rng(0)
    for stamp, (x, y) in enumerate(np.indices((40, 40)).reshape(2, -1).T / 4 + 0.1):
        log.add(np.array([[stamp, x, y, read(rng, x, y)] for _ in range(repeats)]))
    return fit_sensor(log.evidence().squares, MissionSettings(**settings))


def test_the_noise_is_measured_on_a_slope():
    fit = fitted(lambda rng, x, y: rng.normal(20 * y - 300, 2))
    assert (fit.noise, fit.noise_at(0)) == pytest.approx((2, 2), rel=0.15)


def test_the_noise_of_counts_grows_with_their_level():
    fit = fitted(lambda rng, x, y: 0.25 * rng.poisson(40), threshold=100)
    assert (fit.background, fit.click, fit.step) == pytest.approx((10, 0.25, 0.25), rel=0.1)
    assert fit.noise_at(100) == pytest.approx(5, rel=0.1)


def test_noise_that_grows_faster_is_measured_near_the_threshold():
    fit = fitted(lambda rng, x, y: (10 if x < 8 else 100) * rng.normal(1, 0.1), 2, threshold=100)
    assert fit.noise_at(np.array([10, 100])) == pytest.approx((1, 10), rel=0.25)
