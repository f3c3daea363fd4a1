"""Packages BINARY as a release does, then installs, upgrades and removes it as users do.

Each user has a scratch home and an emptied environment, and reaches only a server on loopback.
"""

import json
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from build import PLATFORMS, PYPI_NAME, Release, build
from registry import Registry

NATIVE = f"{platform.machine()}-unknown-linux-gnu"
INIT = "init --host claude --host codex --host gemini --host opencode"


@dataclass(frozen=True)
class Releases:
    old: Release
    new: Release
    registry: Registry


class User:
    def __init__(self, home: Path, registry: Registry) -> None:
        self.home, self.project, self.sessions = home, home / "project", 0
        self.copy = home / ".local/share/rethread-for-hooks/rethread"
        self.project.mkdir(parents=True)
        (home / "tools").mkdir()
        for tool in ["node", "npm", "npx", "uv", "uvx"]:
            if found := shutil.which(tool):
                (home / "tools" / tool).symlink_to(Path(found).resolve())
        self.env = {
            "HOME": str(home),
            "PATH": f"{home}/.local/bin:{home}/node/bin:{home}/tools:/usr/bin:/bin",
            "npm_config_registry": f"{registry.url}/npm/",
            "npm_config_prefix": f"{home}/node",
            "npm_config_audit": "false",
            "npm_config_update_notifier": "false",
            "UV_OFFLINE": "1",
            "UV_NO_INDEX": "1",
            "UV_PYTHON": sys.executable,
        }
        self.run("git init -q")

    def run(self, script: str, stdin: str = "", fails: bool = False) -> str:
        done = subprocess.run(
            ["/bin/sh", "-ec", script],
            cwd=self.project,
            env=self.env,
            input=stdin,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=300,
        )
        assert (done.returncode != 0) == fails, f"{script}: {done.returncode}\n{done.stdout}"
        return done.stdout

    def start_session(self) -> None:
        """Runs the hook line that `init` wrote, as the host would, and sees that it records."""
        self.sessions += 1
        session = f"session-{self.sessions}"
        settings = json.loads((self.project / ".claude/settings.local.json").read_text())
        event = {"session_id": session, "hook_event_name": "SessionStart", "cwd": str(self.project)}
        line = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        said = self.run(line, json.dumps(event))
        assert list(self.project.glob(f".git/rethread/journals/**/*{session}*")), said

    def version_of(self, command: object) -> str:
        return self.run(f"'{command}' --version").split()[-1]

    def assert_nothing_names(self, folder: Path) -> None:
        found = self.run(f"grep -rIl '{folder}' ~ || true")
        assert not found, f"These name {folder}:\n{found}"


def survives_its_cache(user: User, command: str, cache: Path) -> None:
    user.run(f"{command} demo")
    user.run(f"{command} {INIT}")
    shutil.rmtree(cache)
    user.assert_nothing_names(cache)
    user.run("command -v rethread", fails=True)
    user.start_session()
    checks = json.loads(user.run(f"{command} doctor --json || true"))["checks"]
    # What is left is to trust the hooks, which only the user can do.
    assert {it["topic"] for it in checks if it["health"] == "problem"} <= {"step"}, checks
    user.run(f"{command} uninstall && {command} uninstall --user")
    assert not user.copy.parent.exists()


def npx(user: User, releases: Releases) -> None:
    survives_its_cache(user, "npx --yes --silent rethread", user.home / ".npm")


def uvx(user: User, releases: Releases) -> None:
    command = f"uvx -q --find-links {releases.old.out} --from {PYPI_NAME} rethread"
    survives_its_cache(user, command, user.home / ".cache/uv")


def npm_global(user: User, releases: Releases) -> None:
    user.run(f"npm install -g rethread@{releases.old.version} && rethread {INIT}")
    assert user.run("rethread no-such-command 2>/dev/null || echo $?") == "2\n"
    # This is how the launcher runs on Windows, and under an older Node.
    older_node = "node --import 'data:text/javascript,delete process.execve' ~/node/bin/rethread"
    assert user.run(f"{older_node} no-such-command 2>/dev/null || echo $?") == "2\n"
    # A version manager drops the old Node with its packages, and the user installs them again.
    shutil.rmtree(user.home / "node")
    user.start_session()
    user.env["PATH"] = f"{user.home}/newer-node/bin:{user.env['PATH']}"
    user.run("npm install -g --prefix ~/newer-node rethread")
    assert user.version_of(user.copy) == releases.old.version
    user.start_session()
    deadline = time.monotonic() + 60
    while user.copy.with_name("version").read_text().strip() != releases.new.version:
        assert time.monotonic() < deadline, "A new session did not update the hooks' copy."
        time.sleep(0.2)
    assert user.version_of(user.copy) == releases.new.version
    user.start_session()


def upgrades_in_place(user: User, releases: Releases, install: Callable[[Release], str]) -> None:
    user.run(f"{install(releases.old)} && rethread init --host claude")
    user.run(install(releases.new))
    assert user.version_of("rethread") == releases.new.version
    assert not user.copy.exists()
    user.start_session()
    user.run("rethread doctor")


def uv_tool(user: User, releases: Releases) -> None:
    upgrades_in_place(user, releases, lambda it: f"uv tool install -U -f {it.out} {PYPI_NAME}")


def shell_script(user: User, releases: Releases) -> None:
    upgrades_in_place(user, releases, lambda it: f"curl -fsS {it.download_url}/install.sh | sh")
    mirror = f"RETHREAD_DOWNLOAD_URL={releases.registry.url}/damaged"
    assert "wrong checksum" in user.run(f"{mirror} sh {releases.old.out}/install.sh", fails=True)
    assert user.version_of("rethread") == releases.new.version
    assert user.run("ls -A ~/.local/bin") == "rethread\n"


def powershell_script(user: User, releases: Releases) -> None:
    """This covers all but the change to PATH, which needs Windows."""
    user.env |= {
        "PROCESSOR_ARCHITECTURE": "AMD64",
        "RETHREAD_INSTALL_DIR": f"{user.home}/Programs",
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
    }
    script = f"{releases.old.download_url}/install.ps1"
    install = f"{shutil.which('pwsh')} -NoProfile -Command 'irm {script} | iex'"
    user.run(f"mkdir ~/Programs && echo older > ~/Programs/rethread.exe && {install}")
    user.env["RETHREAD_DOWNLOAD_URL"] = f"{releases.registry.url}/damaged"
    assert "checksum" in user.run(install, fails=True)
    assert user.run("ls -A ~/Programs; cat ~/Programs/*") == "rethread.exe\nx86_64-pc-windows-msvc"


def make_releases(binary: Path, scratch: Path) -> Releases:
    registry = Registry(scratch / "served")
    crate = Release.of_crate(registry.url, scratch, scratch)
    subprocess.run(["strip", "-o", scratch / "stripped", binary], check=True)
    stripped = (scratch / "stripped").read_bytes()

    def release(version: str) -> Release:
        out = registry.folder / f"releases/download/v{version}"
        made = replace(crate, version=version, binaries=scratch / version, out=out)
        native = stripped.replace(crate.version.encode(), version.encode())
        # Every other platform gets a marker, which shows whether the right package is chosen.
        for it in PLATFORMS:
            made.binary(it).parent.mkdir(parents=True)
            made.binary(it).write_bytes(native if it.target == NATIVE else it.target.encode())
        build(made)
        return made

    # The upgrade is the same executable, with the first digit of its version changed to a nine.
    with ThreadPoolExecutor() as pool:
        old, new = pool.map(release, [crate.version, "9" + crate.version[1:]])
    registry.publish(old.out)
    registry.publish(new.out)
    (registry.folder / "damaged").mkdir()
    for archive in old.out.glob("rethread-v*"):
        (registry.folder / "damaged" / archive.name).write_text("Not the archive.")
    return Releases(old, new, registry)


def main(binary: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        releases = make_releases(binary, Path(scratch).resolve())
        subprocess.run(["shellcheck", releases.old.out / "install.sh"], check=True)

        def attempt(way: Callable[[User, Releases], None]) -> None:
            way(User(Path(scratch, way.__name__).resolve(), releases.registry), releases)
            print(f"{way.__name__}: ok", flush=True)

        ways = [npx, uvx, npm_global, uv_tool, shell_script]
        if shutil.which("pwsh"):
            ways.append(powershell_script)
        else:
            print("powershell_script: skipped, as pwsh is not installed")
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(attempt, ways))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
