"""`service install` and `remove`. Only stand-ins are on the PATH, so the machine's own manager is never asked."""

import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from samestream.cli import app
from samestream.cli.resident import launchd, service, service_manager, successor, systemd
from samestream.home.folder import Home
from support.life import KEY, Life, is_gone, wait_for
from support.standin import manager

ODD = 'a b 100%n $HOME ${x} it\'s "q" \\n 家'
ANALYZE = shutil.which("systemd-analyze")


class Machine:
    def __init__(self, path, life, capsys):
        self.user = path / "user"
        self.state = path / f"bin {ODD}"
        self.life = life
        self._capsys = capsys
        self.user.mkdir()
        self.state.mkdir()
        for name in ("systemctl", "loginctl", "launchctl"):
            (self.state / name).write_text(f"#!{sys.executable} -IS\n{Path(manager.__file__).read_text()}")
            (self.state / name).chmod(0o700)

    def run(self, verb, status=0):
        found = app.run(["service", verb])
        said = self._capsys.readouterr().err
        assert found == status, said
        return said

    def read(self, name):
        return (self.state / name).read_text() if (self.state / name).exists() else ""

    def files(self):
        return [path for path in self.user.rglob("*") if path.is_file()]


@pytest.fixture
def machine(tmp_path, model, monkeypatch, capsys):
    machine = Machine(tmp_path, Life(tmp_path / ODD).configure(model), capsys)
    (tmp_path / f"venv {ODD}").symlink_to(sys.prefix)
    python = tmp_path / f"venv {ODD}" / Path(sys.executable).relative_to(sys.prefix)
    monkeypatch.setattr(service_manager, "SERVE_COMMAND", (str(python), *service_manager.SERVE_COMMAND[1:]))
    monkeypatch.setattr(service, "PlatformManager", systemd.Systemd)
    paths = {"HOME": machine.user, "XDG_CONFIG_HOME": machine.user / "settings", "PATH": machine.state}
    for name, path in (paths | {"SAMESTREAM_HOME": machine.life.path}).items():
        monkeypatch.setenv(name, str(path))
    yield machine
    machine.life.end()


@pytest.fixture(params=[systemd.Systemd, launchd.Launchd])
def either(request, machine, monkeypatch):
    monkeypatch.setattr(service, "PlatformManager", request.param)
    return machine


def test_the_service_takes_over_from_a_running_resident_and_stop_is_no_crash(either):
    life = either.life
    life.run("start")
    before = life.address["pid"]
    assert "now runs as a service" in either.run("install")
    wait_for(lambda: is_gone(before))
    assert life.address["pid"] == int(either.read("pid"))
    assert life.say("Hello.").text == "Noted."
    life.run("stop")
    assert wait_for(lambda: either.read("status")) == "0"


def test_an_upgrade_restarts_the_service_and_changes_its_file_only_for_another_installation(either, monkeypatch):
    life = either.life
    either.run("install")
    [file] = either.files()
    file.write_text(file.read_text() + "\n\n")
    edited = file.read_text()
    for python, is_rewritten in ((service_manager.SERVE_COMMAND[0], False), (sys.executable, True)):
        monkeypatch.setattr(service_manager, "SERVE_COMMAND", (python, *service_manager.SERVE_COMMAND[1:]))
        before = life.pass_for_release(0, 1, 0)
        successor.take_over(Home())
        assert life.address["pid"] == int(either.read("pid")) != before
        assert psutil.Process(life.address["pid"]).cmdline()[0] == python
        assert (file.read_text() != edited) is is_rewritten


def test_installing_twice_and_removing_twice(either):
    either.run("install")
    either.run("install")
    assert len(either.files()) == 1
    assert either.life.address["pid"] == int(either.read("pid"))
    assert "is removed" in either.run("remove")
    assert not either.files()
    assert not Home().is_running()
    assert not (either.state / "loaded").exists()
    assert "No service" in either.run("remove")


def test_it_restarts_only_after_a_failure_and_each_home_has_its_own(machine):
    assert "\nRestart=on-failure\n" in systemd.Systemd(Home()).definition()
    assert plistlib.loads(launchd.Launchd(Home()).definition().encode())["KeepAlive"] == {"SuccessfulExit": False}
    homes = Home("~/.samestream"), Home(), Home("~/other")
    for kind, usual in ((systemd.Systemd, "samestream.service"), (launchd.Launchd, "local.samestream.plist")):
        names = [kind(home).path.name for home in homes]
        assert names[0] == usual
        assert len(set(names)) == 3


def test_it_warns_of_secrets_that_are_only_in_the_environment_and_of_linger(machine, model, monkeypatch):
    voice = f'[voice]\nbase_url = "{model.url}"\napi_key_env = "FILED_KEY"'
    machine.life.configure(model, top=voice, api_key_env="SHELL_KEY").write("secrets.toml", f'FILED_KEY = "{KEY}"')
    monkeypatch.setenv("SHELL_KEY", KEY)
    monkeypatch.setenv("FILED_KEY", KEY)
    said = machine.run("install")
    assert "SHELL_KEY" in said
    assert "FILED_KEY" not in said
    assert "loginctl enable-linger" in said
    assert KEY not in said + machine.files()[0].read_text() + launchd.Launchd(Home()).definition()
    (machine.state / "linger").touch()
    assert "enable-linger" not in machine.run("install")


@pytest.mark.parametrize("verb", ["show-environment", "daemon-reload", "enable", "restart", "bootstrap"])
def test_a_failing_manager_leaves_nothing_behind_and_a_resident_running(machine, monkeypatch, verb):
    if verb == "bootstrap":
        monkeypatch.setattr(service, "PlatformManager", launchd.Launchd)
    machine.life.run("start")
    (machine.state / "fail").write_text(verb)
    assert "failed: Failed to connect to bus" in machine.run("install", 1)
    assert not list(machine.user.iterdir())
    assert not (machine.state / "loaded").exists()
    assert Home().is_running()


def test_a_failure_keeps_the_unit_that_was_there(machine):
    unit = systemd.Systemd(Home()).path
    unit.parent.mkdir(parents=True)
    unit.write_text("older")
    for verb, command in (("daemon-reload", "install"), ("disable", "remove")):
        (machine.state / "fail").write_text(verb)
        assert "failed" in machine.run(command, 1)
        assert unit.read_text() == "older"


def test_a_resident_that_does_not_come_up_is_not_left_installed(machine, monkeypatch):
    monkeypatch.setattr(service_manager, "SERVE_COMMAND", (sys.executable, "-c", "exit(1)"))
    monkeypatch.setattr(service, "START_WAIT_SECONDS", 0.3)
    assert "journalctl --user -u samestream-" in machine.run("install", 1)
    assert not machine.files()


def test_what_cannot_be_installed_is_explained(machine, monkeypatch):
    life = machine.life
    (machine.state / "systemctl").unlink()
    assert "There is no systemctl" in machine.run("install", 1)
    monkeypatch.setenv("PATH", f"{machine.state}/\udcff")
    assert "cannot hold" in machine.run("install", 1)
    life.write("config.toml", "[")
    assert "config.toml" in life.fails("service", "install")
    assert not list(machine.user.iterdir())


@pytest.mark.skipif(not ANALYZE, reason="needs systemd-analyze")
def test_systemd_itself_reads_the_unit_as_it_is_meant(machine, tmp_path):
    unit = tmp_path / "samestream.service"
    unit.write_text(systemd.Systemd(Home()).definition())
    env = os.environ | {"XDG_RUNTIME_DIR": str(machine.user)}
    command = [ANALYZE, "verify", "--user", "--man=no", "--generators=no", unit]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert unit.name not in done.stderr, done.stderr
    told = subprocess.run(command, env=env | {"SYSTEMD_LOG_LEVEL": "debug"}, capture_output=True, text=True).stdout
    assert f"Environment: SAMESTREAM_HOME={machine.life.path}\n" in told
