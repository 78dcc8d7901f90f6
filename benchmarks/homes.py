"""This module makes throwaway homes for the benchmarks, and runs the installed command in them."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import install

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))  # The tests' harness has the stand-in.


def command(home: Path, *arguments: str, check: bool = True) -> str:
    """Run `samestream` in this home, and return what it printed."""
    program = Path(sys.executable).with_name("samestream")
    env = os.environ | {"SAMESTREAM_HOME": str(home)}
    done = subprocess.run([program, *arguments], env=env, capture_output=True, text=True)
    if check:
        assert done.returncode == 0, done.stderr
    return done.stdout


def standing_in(url: str, window: int) -> str:
    """Return the config table that makes the stand-in the main model."""
    return f'[models.main]\nbase_url = "{url}"\nmodel = "stand-in"\nwindow = {window}\n'


@contextmanager
def fresh(config: str = 'timezone = "UTC"\n') -> Iterator[Path]:
    """Yield a new home, and stop its resident afterwards. It is on the project's disk, since /tmp may be memory."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    install.CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=install.CACHE) as folder:
        home = Path(folder, "home")
        home.mkdir()
        (home / "config.toml").write_text(config)
        try:
            yield home
        finally:
            command(home, "stop")
