"""Starts Qwen Code."""

import json
from pathlib import Path

from driver import DUMMY_KEY, Driver, Run, seed
from mock_model import Anthropic, Call, Gemini, Json


class Qwen(Anthropic):
    """The Anthropic protocol with tools that are mostly Gemini CLI's, served under /qwen/."""

    def kind(self, path: str, body: Json) -> str:
        if "state_snapshot" in json.dumps([body.get("system"), body["messages"][-1:]]):
            return "compact"
        return super().kind(path, body)

    def call(self, step: Json, path: str) -> Call:
        match step["tool"]:
            case "edit":
                change = {"old_string": step["old"], "new_string": step["new"]}
                return Call("edit", {"file_path": path, **change})
            case "todo":
                todos = [
                    {"id": str(number), "content": item["text"], "status": item["status"]}
                    for number, item in enumerate(step["items"])
                ]
                return Call("todo_write", {"todos": todos})
        return Gemini().call(step, path)


def set_up(spec: Run, url: str) -> tuple[list[str], dict[str, str]]:
    settings = {
        "security": {"auth": {"selectedType": "anthropic"}},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "model": {"generationConfig": {"maxRetries": 1}},
        # Each of these would have a second agent take turns from the script.
        "memory": {"enableManagedAutoMemory": False},
        "ui": {"enableFollowupSuggestions": False},
    }
    seed(Path(spec.home, ".qwen/settings.json"), settings)
    args = ["--approval-mode", "yolo", *spec.args]
    args += ["--resume", spec.resume] if spec.resume else []
    args += [] if spec.tui else ["--output-format", "stream-json"]
    args += ["-i" if spec.tui else "-p", spec.prompt] if spec.prompt else []
    # Other hosts of the same run read the ANTHROPIC_ variables too, so these are in its own file.
    model = f"ANTHROPIC_BASE_URL={url}/qwen\nANTHROPIC_API_KEY={DUMMY_KEY}\nANTHROPIC_MODEL=mock\n"
    seed(Path(spec.home, ".qwen/.env"), model)
    return args, {}


DRIVER = Driver("@qwen-code/qwen-code", "0.24.4", set_up, Qwen())
