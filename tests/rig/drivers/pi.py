"""Starts pi."""

from pathlib import Path

from driver import DUMMY_KEY, Driver, Run, seed
from mock_model import Anthropic, Call, Json


class Pi(Anthropic):
    """The Anthropic protocol with pi's tools, served under /pi/."""

    def kind(self, path: str, body: Json) -> str:
        return "main" if body.get("tools") else "compact"

    def call(self, step: Json, path: str) -> Call:
        match step["tool"]:
            case "read":
                return Call("read", {"path": path})
            case "write":
                return Call("write", {"path": path, "content": step["content"]})
            case "edit":
                change = {"oldText": step["old"], "newText": step["new"]}
                return Call("edit", {"path": path, "edits": [change]})
            case "shell":
                return Call("bash", {"command": step["command"]})
        raise ValueError(f"unknown tool {step['tool']!r}")


def set_up(spec: Run, url: str) -> tuple[list[str], dict[str, str]]:
    folder = Path(spec.home, ".pi/agent")
    provider = {"baseUrl": f"{url}/pi", "api": "anthropic-messages", "apiKey": DUMMY_KEY}
    models = [{"id": name, "contextWindow": 1_000_000} for name in ("m", "small")]
    seed(folder / "models.json", {"providers": {"mock": {**provider, "models": models}}})
    settings = {
        "defaultProvider": "mock",
        "defaultModel": "m",
        "retry": {"maxRetries": 1, "baseDelayMs": 100},
        "compaction": {"keepRecentTokens": 1},
    }
    seed(folder / "settings.json", settings)
    if spec.trust:
        seed(folder / "trust.json", {spec.project: True})
    args = ([] if spec.tui else ["--mode", "json"]) + spec.args
    args += ["--session", spec.resume] if spec.resume else []
    args += ["--", spec.prompt] if spec.prompt else []
    return args, {"PI_OFFLINE": "1"}


DRIVER = Driver("@earendil-works/pi-coding-agent", "1.11.0", set_up, Pi())
