"""Starts OpenCode."""

import json
from pathlib import Path

from driver import DUMMY_KEY, Driver, Run, seed
from mock_model import Anthropic, Call, Json


class OpenCode(Anthropic):
    """The Anthropic protocol with OpenCode's tools, served under the host's name."""

    def kind(self, path: str, body: Json) -> str:
        if body.get("tools"):
            return "main"
        return "side" if "title generator" in json.dumps(body.get("system")) else "compact"

    def call(self, step: Json, path: str) -> Call:
        match step["tool"]:
            case "read":
                return Call("read", {"filePath": path})
            case "write":
                return Call("write", {"filePath": path, "content": step["content"]})
            case "edit":
                change = {"oldString": step["old"], "newString": step["new"]}
                return Call("edit", {"filePath": path, **change})
            case "shell":
                return Call("bash", {"command": step["command"], "description": "Run."})
            case "todo":
                todos = [
                    {"content": i["text"], "status": i["status"], "priority": "medium"}
                    for i in step["items"]
                ]
                return Call("todowrite", {"todos": todos})
        raise ValueError(f"unknown tool {step['tool']!r}")


def set_up(
    spec: Run, url: str, host: str = "opencode", **settings: Json
) -> tuple[list[str], dict[str, str]]:
    config = {
        "model": "anthropic/claude-sonnet-4-5",
        "provider": {"anthropic": {"options": {"baseURL": f"{url}/{host}/v1"}}},
        "autoupdate": False,
        "share": "disabled",
        **settings,
    }
    seed(Path(spec.home, f".config/{host}/{host}.json"), config)
    args = ([] if spec.tui else ["run", "--format", "json"]) + spec.args
    args += ["--session", spec.resume] if spec.resume else []
    args += ["--prompt" if spec.tui else "--", spec.prompt] if spec.prompt else []
    return args, {
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        f"{host.upper()}_DISABLE_MODELS_FETCH": "1",
        f"{host.upper()}_DISABLE_LSP_DOWNLOAD": "1",
        "npm_config_offline": "true",  # it runs an npm install at start-up
    }


DRIVER = Driver("opencode-ai", "1.19.5", set_up, OpenCode())
