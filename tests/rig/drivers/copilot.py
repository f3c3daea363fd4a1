"""Starts GitHub Copilot CLI."""

import shlex
from pathlib import Path

from driver import DUMMY_KEY, Driver, Run, seed
from mock_model import Anthropic, Call, Json


class Copilot(Anthropic):
    """The Anthropic protocol with Copilot CLI's tools, served under /copilot/."""

    def call(self, step: Json, path: str) -> Call:
        match step["tool"]:
            case "read":
                return Call("view", {"path": path})
            case "write" if Path(path).exists() or not Path(path).parent.exists():
                # `create` makes only new files, so a model would turn to the shell.
                words = (str(Path(path).parent), step["content"], path)
                folder, content, target = map(shlex.quote, words)
                command = f"mkdir -p {folder} && printf %s {content} > {target}"
                return Call("bash", {"command": command, "description": "Write."})
            case "write":
                return Call("create", {"path": path, "file_text": step["content"]})
            case "edit":
                return Call("edit", {"path": path, "old_str": step["old"], "new_str": step["new"]})
            case "shell":
                return Call("bash", {"command": step["command"], "description": "Run."})
            case "todo":
                rows = ", ".join(
                    "('{0}', '{0}', '{1}')".format(
                        item["text"].replace("'", "''"), item["status"].replace("completed", "done")
                    )
                    for item in step["items"]
                )
                query = f"INSERT OR REPLACE INTO todos (id, title, status) VALUES {rows}"
                return Call("sql", {"description": "Plan.", "query": query})
        raise ValueError(f"unknown tool {step['tool']!r}")


def share_unpacked_files(home: Path) -> None:
    """The host unpacks 235 MB into each new home, unless it finds them there."""
    link = home / ".cache/copilot/pkg"
    if not link.exists():
        shared = (home / ".rig/bin/copilot").resolve().parent / "unpacked"
        shared.mkdir(exist_ok=True)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(shared)


def set_up(spec: Run, url: str) -> tuple[list[str], dict[str, str]]:
    share_unpacked_files(Path(spec.home))
    if spec.trust:
        seed(Path(spec.home, ".copilot/config.json"), {"trustedFolders": [spec.project]})
    args = ["--allow-all-paths", *spec.args]
    args += [f"--resume={spec.resume}"] if spec.resume else []
    args += [] if spec.tui else ["--output-format", "json"]
    args += ["-i" if spec.tui else "-p", spec.prompt] if spec.prompt else []
    return args, {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/copilot",
        "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
        "COPILOT_MODEL": "claude-sonnet-4.5",
        "COPILOT_ALLOW_ALL": "1",  # "true" would also trust the folder
    }


DRIVER = Driver("@github/copilot", "1.0.102", set_up, Copilot())
