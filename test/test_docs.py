"""The docs' examples run, and their tables say what the code does."""

import dataclasses
import json
import re
import shlex

import pytest
import yaml
from support import ROOT
from support.floors import save_map, two_rooms

import forage_bandit
from forage_bandit import bounds
from forage_bandit._bandits.factory import POLICIES
from forage_bandit._checks import describe_range
from forage_bandit._cli.main import make_parser
from forage_bandit._mission.events import State
from forage_bandit._ros.common.names import SIM_NODES, SIM_PARAMETERS
from forage_bandit._ros.forager.settings import ForagerSettings
from forage_bandit._ros.sim.settings import DEFAULTS, NODES
from forage_bandit._sim.kinds import KINDS, REAL_SENSORS

PAGES = {path.name: path for path in [ROOT / 'README.md', *sorted(ROOT.glob('docs/*.md'))]}
TEXTS = {name: path.read_text() for name, path in PAGES.items()}


def blocks(page, language):
    return re.findall(f'```{language}\n(.*?)```', TEXTS[page], re.DOTALL)


def commands(program):
    lines = '\n'.join(block for page in PAGES for block in blocks(page, 'sh'))
    found = [shlex.split(line, comments=True) for line in
             lines.replace('\\\n', '').replace(',\n', ',').splitlines()]
    return [words[1:] for words in found if words[:1] == [program]]


def parameter_row(field):
    default = '""' if field.default == '' else json.dumps(field.default).strip('"')
    return f'| `{field.name}` | `{default}` | {describe_range(field)} | {field.metadata["text"]} |'


@pytest.mark.parametrize('page', [page for page in PAGES if blocks(page, 'python')])
def test_python_examples_print_what_they_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_map(two_rooms(), tmp_path)
    code = '\n'.join(blocks(page, 'python'))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r'print\(.*  # (.*)', code)


@pytest.mark.parametrize('words', commands('forage'), ids=' '.join)
def test_commands_parse(words):
    assert make_parser().parse_args(words).command == words[0]


def test_launch_arguments_exist():
    launches = [words[2:] for words in commands('ros2') if words[0] == 'launch']
    assert launches
    for file, *arguments in launches:
        source = (ROOT / 'launch' / file).read_text()
        for argument in arguments:
            name = argument.partition(':=')[0]
            known = DEFAULTS if file == 'sim.launch.py' else vars(ForagerSettings())
            assert name in known or f"'{name.removesuffix('_topic')}'" in source


def test_parameter_files_are_accepted():
    for text in [(ROOT / 'config/robot.yaml').read_text(),
                 *(block for page in PAGES for block in blocks(page, 'yaml'))]:
        given = yaml.safe_load(text)['/**']['ros__parameters']
        dotted = {f'{channel}.{name}': value for channel in given.get('channels', ())
                  for name, value in given.pop(channel).items()}
        assert given.keys() <= vars(ForagerSettings()).keys()
        assert ForagerSettings(**ForagerSettings.pick(given | dotted)) != ForagerSettings()


@pytest.mark.parametrize('kind', REAL_SENSORS)
def test_each_real_sensor_has_a_parameter_file_with_its_datasheet(kind):
    given = yaml.safe_load((ROOT / f'config/{kind}.yaml').read_text())['/**']['ros__parameters']
    assert ForagerSettings(**given).navigation == 'nav2'
    assert KINDS[kind].instrument.datasheet.items() <= given.items()


def test_the_reference_lists_the_parameters_as_they_are():
    fields = [field for record in NODES.values() for field in dataclasses.fields(record)]
    listed = re.findall(r'^\| `\w+` \| `.*', TEXTS['reference.md'], re.MULTILINE)
    assert set(listed) <= set(map(parameter_row, fields))
    assert {row.split('`')[1] for row in listed} == {field.name for field in fields}
    assert set(map(parameter_row, dataclasses.fields(ForagerSettings))) <= set(listed)


def test_the_forager_knows_which_parameters_are_the_simulators():
    assert DEFAULTS.keys() - vars(ForagerSettings()).keys() == SIM_PARAMETERS


def test_the_forager_knows_which_nodes_are_the_simulators():
    assert set(SIM_NODES) == NODES.keys()


def test_every_public_name_is_documented():
    for page, names in (('library.md', [*forage_bandit.__all__, *POLICIES]),
                        ('algorithms.md', bounds.__all__),
                        ('reference.md', [state.value for state in State])):
        assert [name for name in names if not re.search(rf'`{name}\b', TEXTS[page])] == []


def test_the_tests_that_are_named_exist():
    tests = {name for path in ROOT.glob('test/**/test_*.py')
             for name in re.findall(r'^def (test_\w+)', path.read_text(), re.MULTILINE)}
    assert set(re.findall(r'`(test_\w+)`', ''.join(TEXTS.values()))) <= tests


def test_the_version_is_the_same_everywhere():
    version = forage_bandit.__version__
    for file, words in (('setup.py', f"version='{version}'"), ('CHANGELOG.rst', f'\n{version} ('),
                        ('package.xml', f'>{version}<'),
                        ('interfaces/forage_bandit_msgs/package.xml', f'>{version}<')):
        assert words in (ROOT / file).read_text()


@pytest.mark.parametrize('page', PAGES)
def test_links_and_files_that_are_named_exist(page):
    for link, anchor in re.findall(r'\]\(([^)#]*)#?([^)]*)\)', TEXTS[page]):
        target = PAGES[page].parent / (link or page)
        assert target.exists()
        assert not anchor or anchor in [
            re.sub(r'[^\w -]', '', heading).lower().replace(' ', '-')
            for heading in re.findall(r'^#+ (.*)', target.read_text(), re.MULTILINE)]
    for module in re.findall(r'`(_\w+/[\w/]+\.py)`', TEXTS[page]):
        assert (ROOT / 'forage_bandit' / module).exists()
