"""This module makes the Python that commands get: a virtual environment that also sees Samestream's own libraries.

A command may have changed anything in it. So once it is made, nothing outside the sandbox runs it or writes to it.
"""

import configparser
import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from samestream.core.work import command_hosts
from samestream.home.hosts_and_ports import is_service_url
from samestream.work.sandbox.programs import own_libraries, own_python

# A later file overrides an earlier one, as in pip.
PIP_CONFIG_FILES = (
    "/etc/pip.conf", "~/.pip/pip.conf", "~/Library/Application Support/pip/pip.conf", "~/.config/pip/pip.conf",
)  # fmt: skip
PIP_SCRIPT = '#!/bin/sh\nexec "$(dirname "$0")/python" -P -m pip "$@"\n'
NAME_DIGEST_CHARS = 12
MAC_CHINESE_FONT = "Hiragino Sans GB"
FONT_SEARCH_SECONDS = 10


class Mirror(NamedTuple):
    """This is the package index that the owner's pip uses in place of the usual one."""

    url: str = ""
    host: str = ""


def prepare(parent: Path, *, is_sandboxed: bool) -> Path:
    """Return the environment below this folder, and make it if it is not there.

    Its name depends on all that it is built from, so it never needs mending. A command outside the sandbox gets
    another one, because it must not run what a command inside has installed.
    """
    recipe = repr((own_python(), own_libraries(), parent, is_sandboxed))
    folder = parent / hashlib.sha256(recipe.encode()).hexdigest()[:NAME_DIGEST_CHARS]
    if not folder.exists():
        unfinished = parent / "new"
        shutil.rmtree(unfinished, ignore_errors=True)
        _build(unfinished)
        unfinished.rename(folder)
    return folder


def owners_mirror() -> Mirror:
    """Return the owner's mirror. One whose address has a password is left out, as a command could read that."""
    settings = configparser.RawConfigParser()
    # pip itself tells the owner of a file that it cannot read.
    with suppress(configparser.Error, UnicodeDecodeError):
        settings.read(map(os.path.expanduser, PIP_CONFIG_FILES), encoding="utf-8-sig")
    url = os.environ.get("PIP_INDEX_URL") or settings.get("global", "index-url", fallback="")
    endpoint = command_hosts.parse_endpoint(urlsplit(url).netloc) if is_service_url(url) else None
    if not endpoint or endpoint.host == command_hosts.PACKAGE_INDEX:
        return Mirror()
    return Mirror(url, endpoint.host)


def variables_for(environment: Path, mirror: Mirror) -> dict[str, str]:
    """Return the variables with which pip and uv install into the environment, from the owner's index."""
    variables = {
        "VIRTUAL_ENV": str(environment),
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_ROOT_USER_ACTION": "ignore",
    }
    if mirror.url:
        variables |= {"PIP_INDEX_URL": mirror.url, "UV_DEFAULT_INDEX": mirror.url}
    if mirror.url.startswith("http://"):
        variables["PIP_TRUSTED_HOST"] = mirror.host
    return variables


@cache
def matplotlib_settings() -> str:
    """Return a `matplotlibrc` that falls back on a font for Chinese, if there is one. matplotlib's own has none."""
    family = MAC_CHINESE_FONT if sys.platform == "darwin" else ""
    # Without fontconfig, a chart keeps matplotlib's own font.
    with suppress(OSError, subprocess.SubprocessError):
        search = ["/usr/bin/fc-list", "--format", "%{family[0]}\n", ":lang=zh-cn:index=0:scalable=true"]
        families = subprocess.run(search, capture_output=True, timeout=FONT_SEARCH_SECONDS).stdout
        family = min(families.decode(errors="replace").splitlines(), default=family)
    return f"font.family: DejaVu Sans, {family}\n" if family else ""


def _build(folder: Path) -> None:
    """Write the few files of a virtual environment. None names its own place, so it can be built aside."""
    programs = folder / "bin"
    libraries = Path(sysconfig.get_path("purelib", "venv", vars={"base": folder}))
    programs.mkdir(parents=True)
    libraries.mkdir(parents=True)
    version = ".".join(map(str, sys.version_info[:3]))
    settings = f"home = {own_python().parent}\ninclude-system-site-packages = false\nversion = {version}\n"
    (folder / "pyvenv.cfg").write_text(settings)
    # These folders come after the environment's own, so an installed package takes the place of Samestream's.
    (libraries / "samestream.pth").write_text("".join(f"{path}\n" for path in own_libraries()))
    for name in ("python", "python3"):
        (programs / name).symlink_to(own_python())
    for name in ("pip", "pip3"):
        (programs / name).write_text(PIP_SCRIPT)
        (programs / name).chmod(0o755)
