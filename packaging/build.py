"""Turns built executables into all that a release ships. It compiles nothing.

Each TARGET folder in BINARIES holds that target's executable, and may hold `man1/`. OUT gets
archives, npm packages, wheels, a Homebrew formula, install scripts and their checksums.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
DOCUMENTS = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"]
# On PyPI the name `rethread` belongs to an unrelated library.
PYPI_NAME = "rethread-cli"


@dataclass(frozen=True)
class Platform:
    target: str
    system: str
    cpu: str
    wheel_tags: str

    @property
    def executable(self) -> str:
        return "rethread.exe" if self.system == "windows" else "rethread"

    @property
    def npm_name(self) -> str:
        return f"rethread-{self.system}-{self.cpu}"


# The Linux executables are static, so they serve glibc and musl alike.
PLATFORMS = [
    Platform(
        "x86_64-unknown-linux-gnu", "linux", "x64", "manylinux_2_17_x86_64.musllinux_1_1_x86_64"
    ),
    Platform(
        "aarch64-unknown-linux-gnu",
        "linux",
        "arm64",
        "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    ),
    Platform("x86_64-apple-darwin", "darwin", "x64", "macosx_10_12_x86_64"),
    Platform("aarch64-apple-darwin", "darwin", "arm64", "macosx_11_0_arm64"),
    Platform("x86_64-pc-windows-msvc", "windows", "x64", "win_amd64"),
    Platform("aarch64-pc-windows-msvc", "windows", "arm64", "win_arm64"),
]


@dataclass(frozen=True)
class Release:
    version: str
    description: str
    license: str
    keywords: list[str]
    homepage: str
    binaries: Path
    out: Path

    @staticmethod
    def of_crate(homepage: str, binaries: Path, out: Path) -> "Release":
        command = ["cargo", "metadata", "--no-deps", "--offline", "--format-version=1"]
        crates = json.loads(subprocess.check_output(command, cwd=ROOT))["packages"]
        crate = next(crate for crate in crates if crate["name"] == "rethread")
        facts = {key: crate[key] for key in ["version", "description", "license", "keywords"]}
        return Release(**facts, homepage=homepage, binaries=binaries, out=out.resolve())

    @property
    def download_url(self) -> str:
        return f"{self.homepage}/releases/download/v{self.version}"

    def binary(self, platform: Platform) -> Path:
        return self.binaries / platform.target / platform.executable


@contextmanager
def staged(name: str, executables: Mapping[str, Path], documents: str = ".") -> Iterator[Path]:
    """A temporary folder called `name`, with the executables, the README and the licences."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)
        (folder / documents).mkdir(parents=True)
        for document in DOCUMENTS:
            shutil.copyfile(ROOT / document, folder / documents / document)
        for place, source in executables.items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            # Workflow artifacts lose their modes on the way here.
            shutil.copyfile(source, folder / place)
            (folder / place).chmod(0o755)
        yield folder


def write_tarball(folder: Path, tarball: Path) -> None:
    def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
        return entry

    with tarfile.open(tarball, "w:gz", compresslevel=6) as archive:
        archive.add(folder, folder.name, filter=without_owner)


def write_archive(release: Release, platform: Platform) -> Path:
    name = f"rethread-v{release.version}-{platform.target}"
    with staged(name, {platform.executable: release.binary(platform)}) as folder:
        if platform.system == "windows":
            return Path(shutil.make_archive(str(release.out / name), "zip", folder.parent, name))
        if (manual := release.binary(platform).with_name("man1")).is_dir():
            shutil.copytree(manual, folder / "man1")
        write_tarball(folder, tarball := release.out / f"{name}.tar.gz")
        return tarball


def write_npm_package(
    release: Release, name: str, executables: Mapping[str, Path], fields: Mapping[str, object]
) -> None:
    manifest = {
        "name": name,
        "version": release.version,
        "description": release.description,
        "license": release.license,
        "repository": {"type": "git", "url": f"git+{release.homepage}.git"},
        **fields,
    }
    with staged("package", executables) as folder:
        (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
        write_tarball(folder, release.out / f"{name}-{release.version}.tgz")


def write_npm_packages(release: Release, platforms: list[Platform]) -> None:
    """No install script is needed: npm takes the one optional package that fits the machine."""
    for platform in platforms:
        system = "win32" if platform.system == "windows" else platform.system
        # Yarn would otherwise leave the executable inside a zip file.
        fits = {"os": [system], "cpu": [platform.cpu], "preferUnplugged": True}
        executable = {f"bin/{platform.executable}": release.binary(platform)}
        write_npm_package(release, platform.npm_name, executable, fits)
    fields = {
        "keywords": release.keywords,
        "bin": {"rethread": "bin/rethread.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {it.npm_name: release.version for it in platforms},
    }
    write_npm_package(release, "rethread", {"bin/rethread.js": HERE / "npm/rethread.js"}, fields)


def write_wheel(release: Release, platform: Platform) -> None:
    """The executable is the wheel's script, so no Python runs when it does."""
    name = f"{PYPI_NAME.replace('-', '_')}-{release.version}"
    script = {f"{name}.data/scripts/{platform.executable}": release.binary(platform)}
    with staged(name, script, documents=f"{name}.dist-info/licenses") as folder:
        info = folder / f"{name}.dist-info"
        readme = info / "licenses/README.md"
        metadata = [
            "Metadata-Version: 2.4",
            f"Name: {PYPI_NAME}",
            f"Version: {release.version}",
            f"Summary: {release.description}",
            f"Keywords: {','.join(release.keywords)}",
            f"License-Expression: {release.license}",
            *(f"License-File: {it}" for it in DOCUMENTS if it != readme.name),
            f"Project-URL: Repository, {release.homepage}",
            "Description-Content-Type: text/markdown",
            "",
            readme.read_text("utf-8"),
        ]
        readme.unlink()
        (info / "METADATA").write_text("\n".join(metadata), "utf-8")
        tags = [f"Tag: py3-none-{tag}" for tag in platform.wheel_tags.split(".")]
        wheel = ["Wheel-Version: 1.0", "Generator: rethread", "Root-Is-Purelib: false", *tags]
        (info / "WHEEL").write_text("\n".join(wheel) + "\n", "utf-8")
        pack = [sys.executable, "-m", "wheel", "pack", str(folder), "-d", str(release.out)]
        subprocess.run(pack, check=True, stdout=subprocess.DEVNULL)


def sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def checksums(files: list[Path]) -> str:
    return "\n".join(f"{sha256(file)}  {file.name}" for file in sorted(files))


def formula_downloads(release: Release, archives: Mapping[Platform, Path]) -> str:
    lines = []
    for system, block in [("darwin", "on_macos"), ("linux", "on_linux")]:
        lines.append(f"  {block} do")
        for platform, archive in archives.items():
            if platform.system == system:
                lines += [
                    f"    {'on_arm' if platform.cpu == 'arm64' else 'on_intel'} do",
                    f'      url "{release.download_url}/{archive.name}"',
                    f'      sha256 "{sha256(archive)}"',
                    "    end",
                ]
        lines += ["  end", ""]
    return "\n".join(lines).rstrip()


def write_installers(release: Release, archives: Mapping[Platform, Path]) -> None:
    """Each carries the archives' checksums, so a mirror cannot change what it installs."""
    values = {
        "@VERSION@": release.version,
        "@HOMEPAGE@": release.homepage,
        "@DOWNLOAD_URL@": release.download_url,
        "@CHECKSUMS@": checksums(list(archives.values())),
        "@DOWNLOADS@": formula_downloads(release, archives),
    }
    for name in ["install.sh", "install.ps1", "rethread.rb"]:
        text = (HERE / name).read_text("utf-8")
        for placeholder, value in values.items():
            text = text.replace(placeholder, value)
        (release.out / name).write_text(text, "utf-8", newline="\n")


def build(release: Release) -> None:
    # npm, PyPI and the update of the hooks' copy all order such versions alike.
    if not all(part.isdecimal() for part in release.version.split(".")):
        sys.exit(f"A release is numbered X.Y.Z, not {release.version}.")
    platforms = [it for it in PLATFORMS if release.binary(it).is_file()]
    if not platforms:
        sys.exit(f"{release.binaries} has no TARGET folder with an executable in it.")
    release.out.mkdir(parents=True, exist_ok=True)
    if any(release.out.iterdir()):
        sys.exit(f"{release.out} is not empty.")
    write_installers(release, {it: write_archive(release, it) for it in platforms})
    write_npm_packages(release, platforms)
    for platform in platforms:
        write_wheel(release, platform)
    sums = checksums(list(release.out.iterdir()))
    (release.out / "SHA256SUMS").write_text(sums + "\n", "utf-8", newline="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, metavar="BINARIES")
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--homepage", required=True, help="the repository's address on GitHub")
    given = parser.parse_args()
    build(Release.of_crate(given.homepage, given.binaries, given.out))
