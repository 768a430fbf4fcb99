import pytest

from pelvica.app.cli import main


@pytest.fixture
def pelvica(capsys):
    """Runs a command, checks its exit status, and gives what it printed as `.out` and `.err`."""

    def run(*words, status=0):
        found = main([str(word) for word in words])
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run


@pytest.fixture
def refusal(pelvica):
    """Runs a command that must exit with 2, and gives its one line."""

    def run(*words):
        (line,) = pelvica(*words, status=2).err.splitlines()
        return line

    return run
