import subprocess
import sys

import pytest

from pelvica.app.cli import COMMANDS, main


def test_help_lists_the_commands_without_loading_any_library():
    probe = (
        "import atexit, sys; atexit.register(lambda: print('numpy' in sys.modules));"
        "from pelvica.app.cli import main; main(['--help'])"
    )
    output = subprocess.check_output([sys.executable, "-c", probe], text=True)
    assert all(command in output for command in COMMANDS)
    assert output.endswith("False\n")


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["no-such-study"], "no-such-study: no such file"), (["demo", "--loud"], "--loud")],
)
def test_a_mistake_gets_one_line_and_exit_2(capsys, words, cause):
    assert main(words) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_the_window_without_a_display_says_so(capsys, monkeypatch):
    for variable in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(variable, raising=False)
    assert main(["demo"]) == 2
    assert "no display" in capsys.readouterr().err
