import re
from pathlib import Path

import pytest

from pelvica.app.cli import COMMANDS, main

PAGE = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")


def test_the_manual_and_the_commands_have_the_same_options(capsys):
    for command in COMMANDS:
        with pytest.raises(SystemExit):
            main([command, "--help"])
    offered = set(
        re.findall(r"^  (?:-\w[^,]*, )?(--[\w-]+)", capsys.readouterr().out, re.MULTILINE)
    )
    assert set(re.findall(r"--[a-z][\w-]*", PAGE)) == offered - {"--help"}
