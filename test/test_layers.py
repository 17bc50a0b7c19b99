"""Imports point one way: down the layers and the rooms of docs/architecture.md."""

import ast
import re
from importlib.util import resolve_name

import networkx as nx
import pytest
from support import ROOT

LAYERS = [{'__main__', '__init__'}, {'_cli'}, {'_report'}, {'_ros'},
          {'_sim', '_source_shapes'}, {'_storage'}, {'_mission'}, {'bounds'},
          {'_maps', '_bandits'}, {'_checks', '_threads', '__version__'}]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
ROOMS = ['cache', 'stored', 'channels', 'settings', 'reasons', 'records', 'arrays', 'events',
         'inputs', 'floor', 'evidence', 'sensor', 'kriging', 'belief', 'mapping', 'team', 'touring',
         'searches', 'intake', 'planning', 'driving', 'wording', 'storage', 'host', 'mission',
         'jobs', '__init__']
MISSION = ROOT / 'forage_bandit/_mission'
SOURCES = sorted((ROOT / 'forage_bandit').rglob('*.py'))


def imports(path):
    package = '.'.join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name('.' * node.level + (node.module or ''), package)
            yield from (f'{module}.{alias.name}' for alias in node.names)


def forbidden(layer, name):
    top, _, rest = name.partition('.')
    if top == 'forage_bandit':
        other = rest.partition('.')[0]
        return other != layer and DEPTH[other] <= DEPTH[layer]
    if re.match('rclpy|launch|tf2|.*_(msgs|srvs|interfaces)$', top):
        return layer != '_ros'
    if top in ('time', 'threading', 'concurrent', 'os', 'pathlib'):
        return layer in ('_mission', '_bandits')
    return top == 'matplotlib' and layer != '_report'


@pytest.mark.parametrize('layer', sorted(DEPTH.keys() - {'__version__'}))
def test_a_layer_imports_only_what_it_may(layer):
    files = [path for path in SOURCES
             if path.relative_to(ROOT).parts[1].removesuffix('.py') == layer]
    assert files
    assert not [(path.name, name) for path in files for name in imports(path)
                if forbidden(layer, name)]


@pytest.mark.parametrize(('folder', 'other'), [
    ('_ros/forager', r'_sim\b|_ros\.sim\b'), ('_ros/common', r'_sim\b|_ros\.(sim|forager)\b'),
    ('_bandits/beliefs', r'_bandits\.(policies|papers)')])
def test_the_forager_owes_nothing_to_the_simulator_nor_a_belief_to_a_policy(folder, other):
    names = [name for path in (ROOT / 'forage_bandit' / folder).glob('*.py')
             for name in imports(path)]
    assert names
    assert not [name for name in names if re.search(other, name)]


def test_every_module_is_in_a_layer():
    assert {path.relative_to(ROOT).parts[1].removesuffix('.py') for path in SOURCES} <= DEPTH.keys()


def room_of(path):
    return path.relative_to(MISSION).parts[0].removesuffix('.py')


def test_a_room_of_the_mission_imports_only_those_before_it():
    backward = [(path.name, name) for path in MISSION.rglob('*.py') for name in imports(path)
                if name.startswith('forage_bandit._mission.')
                and ROOMS.index(name.split('.')[2]) > ROOMS.index(room_of(path))]
    assert backward == []


def test_the_architecture_lists_the_rooms_in_that_order():
    table = (ROOT / 'docs/architecture.md').read_text().partition('| room |')[2].partition('#')[0]
    assert re.findall(r'^\| `(\w+)`', table, re.MULTILINE) == [
        room for room in ROOMS if (MISSION / room).is_dir()]


def test_no_modules_import_each_other_not_even_for_their_types():
    modules = {'.'.join(path.relative_to(ROOT).with_suffix('').parts): path for path in SOURCES}
    graph = nx.DiGraph((module, other) for module, path in modules.items() for name in imports(path)
                       for other in {name, name.rpartition('.')[0]} & modules.keys())
    assert len(graph) > 200
    assert [part for part in nx.strongly_connected_components(graph) if len(part) > 1] == []


def test_only_the_searches_ask_which_kind_is_running():
    asking = {room_of(path) for path in MISSION.rglob('*.py')
              if re.search(r'settings\.(threshold|source_kind|least_strength)\b', path.read_text())}
    assert asking == {'searches'}
