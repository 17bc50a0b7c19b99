import pytest
from support.browser import PHONE

from forage_bandit._cli.main import main


@pytest.fixture
def forage(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder; returns its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)

    def forage(*arguments):
        try:
            code = main(list(map(str, arguments)))
        except SystemExit as ending:
            code = ending.code
        return code, *capsys.readouterr()
    return forage


@pytest.fixture
def browse(forage, tmp_path, chromium):
    """Opens the report of some files, by default on a phone."""
    def browse(*arguments, screen=PHONE):
        assert forage('report', *arguments, '--out', 'page.html')[0] == 0
        return chromium.open((tmp_path / 'page.html').as_uri(), screen)
    return browse
