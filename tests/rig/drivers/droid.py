"""Starts Factory Droid."""

from pathlib import Path

from driver import DUMMY_KEY, Driver, Run, seed
from mock_model import Anthropic, Call, Json

MODEL = "custom:mock"


class Droid(Anthropic):
    """The Anthropic protocol with Droid's tools, served under /droid/."""

    def call(self, step: Json, path: str) -> Call:
        match step["tool"]:
            case "write":
                return Call("Create", {"file_path": path, "content": step["content"]})
            case "edit":
                change = {"old_str": step["old"], "new_str": step["new"]}
                return Call("Edit", {"file_path": path, **change})
            case "shell":
                risk = {"riskLevel": "low", "riskLevelReason": "It is scripted."}
                return Call("Execute", {"command": step["command"], "summary": "Run", **risk})
            case "todo":
                lines = [
                    f"{n}. [{i['status']}] {i['text']}" for n, i in enumerate(step["items"], 1)
                ]
                return Call("TodoWrite", {"todos": "\n".join(lines)})
        return super().call(step, path)


def set_up(spec: Run, url: str) -> tuple[list[str], dict[str, str]]:
    model = {"model": "mock", "id": MODEL, "displayName": "mock", "provider": "anthropic"}
    settings = {
        "customModels": [{**model, "baseUrl": f"{url}/droid", "apiKey": DUMMY_KEY}],
        "sessionDefaultSettings": {"model": MODEL},
    }
    seed(Path(spec.home, ".factory/settings.json"), settings)
    args = [] if spec.tui else ["exec", "--auto", "high", "--model", MODEL]
    args += spec.args
    args += ["--resume" if spec.tui else "--session-id", spec.resume] if spec.resume else []
    args += ["--", spec.prompt] if spec.prompt else []
    return args, {"FACTORY_DROID_AUTO_UPDATE_ENABLED": "false"}


DRIVER = Driver("droid", "0.215.0", set_up, Droid())
