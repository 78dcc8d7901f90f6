"""This module finds what a command may read besides the system's folders: the owner's programs, fonts and certificates.

Programs often lie beside secrets, as `~/.cargo/bin` lies beside `~/.cargo/credentials.toml`. So a command never gets
the folder above one on the PATH, but only those of its parts that hold code.
"""

import os
import site
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from samestream.work.real_paths import is_within_any, links_on_the_way, real_path

# Every command may read these, so that the system's programs work.
LINUX_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/var/cache/fontconfig")
MAC_SYSTEM_FOLDERS = (
    "/usr", "/bin", "/sbin", "/System", "/Library/Developer", "/Library/Fonts", "/opt/homebrew", "/private/etc",
    "/private/var/select", "/dev",
)  # fmt: skip
SYSTEM_FOLDERS = tuple(map(Path, MAC_SYSTEM_FOLDERS if sys.platform == "darwin" else LINUX_SYSTEM_FOLDERS))
SYSTEM_SEARCH_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin", "/opt/homebrew/bin")

# The programs in a folder of each name need these of its neighbours. `shims` is that of pyenv, asdf and their like.
NEIGHBOURS = {
    "bin": ("lib", "lib64", "libexec", "include", "pyvenv.cfg", "Python", "ssl/cacert.pem"),
    "shims": ("bin", "libexec", "versions", "installs", "plugins", "version", "pyenv.d", "rbenv.d"),
}
# Programs look for these below the user's folder, so a command's own has links to the owner's.
USERS_PLACES = (
    ".local/share/fonts", ".fonts", "Library/Fonts", ".local/share/uv/python", ".rustup/toolchains",
    ".rustup/settings.toml",
)  # fmt: skip
# The owner's network may have an authority of its own, which these variables name.
CERTIFICATE_VARIABLES = (
    "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
)  # fmt: skip


class Programs(NamedTuple):
    """This holds what makes the owner's programs work in the sandbox."""

    # These are real paths outside the system's folders, none within another.
    readable: tuple[Path, ...] = ()
    # These links lead to them, and are made anew in the sandbox.
    links: tuple[tuple[Path, str], ...] = ()
    # These lie in a folder on the PATH, and their names begin with a dot, as `.env` and `.git` do.
    hidden: tuple[Path, ...] = ()
    # These are the `USERS_PLACES` that the owner has, each with its real path.
    users_places: tuple[tuple[str, Path], ...] = ()
    variables: tuple[tuple[str, str], ...] = ()


def own_python() -> Path:
    """Return the interpreter behind the one that runs Samestream."""
    return real_path(Path(getattr(sys, "_base_executable", sys.executable)))


def own_libraries() -> list[Path]:
    """Return the folders of the libraries that Samestream is installed with."""
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    return [real_path(Path(folder)) for folder in folders if folder in sys.path and os.path.isdir(folder)]


def find_programs(changeable: Sequence[Path]) -> Programs:
    """Look through the owner's PATH and settings.

    Nothing is taken from the `changeable` folders, or by way of them: a command may have left a link there.
    """
    user = Path.home()
    owners_path = [Path(folder) for folder in os.environ.get("PATH", "").split(os.pathsep) if os.path.isabs(folder)]
    search_path = [folder for folder in owners_path if _may_show(folder, changeable)]
    own_folders = [folder for folder in search_path if not is_within_any(real_path(folder), SYSTEM_FOLDERS)]
    users_places = {name: user / name for name in USERS_PLACES if _may_show(user / name, changeable)}
    certificates = {name: Path(os.environ[name]) for name in CERTIFICATE_VARIABLES if os.environ.get(name)}
    certificates = {name: path for name, path in certificates.items() if path.is_absolute() and os.path.exists(path)}

    wanted = [*search_path, *users_places.values(), *certificates.values()]
    for folder in own_folders:
        wanted += _needs_of_folder(folder, changeable)
    shown = [path for path in wanted if _may_show(path, changeable)]
    # Samestream runs on these anyway, wherever they are.
    shown += [*own_libraries(), *_with_neighbours(own_python().parent), own_python()]

    variables = {name: str(real_path(path)) for name, path in certificates.items()}
    variables["PATH"] = os.pathsep.join(dict.fromkeys([*map(str, owners_path), *SYSTEM_SEARCH_PATH]))
    readable = _outermost({real_path(path) for path in shown})
    links = {link: target for path in set(shown) for link, target in links_on_the_way(path).items()}
    hidden = {Path(entry) for folder in own_folders for entry in _entries_of(real_path(folder)) if _is_dot_file(entry)}
    return Programs(
        readable=tuple(readable),
        links=tuple(link for link in links.items() if not is_within_any(link[0], [*SYSTEM_FOLDERS, *readable])),
        hidden=tuple(sorted(hidden)),
        users_places=tuple((name, real_path(path)) for name, path in users_places.items()),
        variables=tuple(variables.items()),
    )


def _may_show(path: Path, changeable: Sequence[Path]) -> bool:
    """Say whether a path is there, does not hold all of the owner's folder, and is not a command's own doing."""
    if not os.path.exists(path) or real_path(Path.home()).is_relative_to(real_path(path)):
        return False
    return not any(is_within_any(step, changeable) for step in (*links_on_the_way(path), real_path(path)))


def _needs_of_folder(folder: Path, changeable: Sequence[Path]) -> Iterator[Path]:
    """Yield what the programs in a folder need, with the installations that its links lead to, as pipx makes them."""
    yield from _with_neighbours(real_path(folder))
    for program in [Path(entry) for entry in _entries_of(folder) if entry.is_symlink()]:
        target = real_path(program)
        is_program = os.path.isfile(target) and os.access(target, os.X_OK)
        if is_program and target.parent != real_path(folder) and _may_show(program, changeable):
            yield program
            yield from _with_neighbours(target.parent)
            # The interpreter of a Python environment is a link to an installation elsewhere.
            interpreter = target.parent / "python"
            if os.path.islink(interpreter) and _may_show(interpreter, changeable):
                yield interpreter
                yield from _with_neighbours(real_path(interpreter).parent)


def _with_neighbours(folder: Path) -> list[Path]:
    """Return a folder of an installation with the parts that belong to it. Any other folder gives nothing."""
    if folder.name not in NEIGHBOURS:
        return []
    # What stands beside ~/bin is the owner's own, whatever it is called.
    if folder.parent == real_path(Path.home()):
        return [folder]
    names = NEIGHBOURS[folder.name]
    return [folder, *(folder.parent / name for name in names if os.path.exists(folder.parent / name))]


def _entries_of(folder: Path) -> list[os.DirEntry[str]]:
    # A command cannot list it either.
    with suppress(OSError):
        return list(os.scandir(folder))
    return []


def _is_dot_file(entry: os.DirEntry[str]) -> bool:
    return entry.name.startswith(".") and not entry.is_symlink()


def _outermost(paths: set[Path]) -> list[Path]:
    outermost: list[Path] = []
    for path in sorted(paths):
        if not is_within_any(path, [*SYSTEM_FOLDERS, *outermost]):
            outermost.append(path)
    return outermost
