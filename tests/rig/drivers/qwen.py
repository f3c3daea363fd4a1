"""Starts Qwen Code."""

import json
from pathlib import Path

from driver import DUMMY_KEY, Driver, Run, seed
from mock_model import SUMMARY, Anthropic, Call, Gemini, Json, Reply


class Qwen(Anthropic):
    """The Anthropic protocol with tools that are mostly Gemini CLI's, served under /qwen/."""

    def kind(self, path: str, body: Json) -> str:
        if "state_snapshot" in json.dumps([body.get("system"), body["messages"][-1:]]):
            return "compact"
        return super().kind(path, body)

    def whole(self, reply: Reply, body: Json) -> Json:
        # It works out what a summary saves from the size of the request for it.
        if reply.text == SUMMARY:
            reply.input_tokens = len(json.dumps(body)) // 4
        return super().whole(reply, body)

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
        "tools": {"todoWrite": {"enabled": True}},
    }
    seed(Path(spec.home, ".qwen/settings.json"), settings)
    args = ["--approval-mode", "yolo", *spec.args]
    args += ["--resume", spec.resume] if spec.resume else []
    args += [] if spec.tui else ["--output-format", "stream-json"]
    args += ["-i" if spec.tui else "-p", spec.prompt] if spec.prompt else []
    # Claude Code reads the same variables, so they are in a file. Those of a run with it win.
    model = f"ANTHROPIC_BASE_URL={url}/qwen\nANTHROPIC_API_KEY={DUMMY_KEY}\nANTHROPIC_MODEL=mock\n"
    seed(Path(spec.home, ".qwen/.env"), model)
    return args, {}


DRIVER = Driver("@qwen-code/qwen-code", "0.24.4", set_up, Qwen())
