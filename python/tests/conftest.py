import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def checkout():
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def command(tmp_path):
    """Run the installed console script in a scratch folder, and return what it prints."""

    def run(*args):
        script = Path(sys.executable).with_name("decifuse")
        return subprocess.run(
            [script, *map(str, args)], cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    return run
