"""Starts Kimi Code."""

import json

from driver import DUMMY_KEY, Driver, Run
from mock_model import Anthropic, Call, Json


class Kimi(Anthropic):
    """The Anthropic protocol with Kimi Code's tools, served under /kimi/."""

    def kind(self, path: str, body: Json) -> str:
        is_compacting = "Do not call any tools" in json.dumps(body["messages"][-1:])
        return "compact" if is_compacting else super().kind(path, body)

    def call(self, step: Json, path: str) -> Call:
        if step["tool"] == "todo":
            todos = [
                {"title": item["text"], "status": item["status"].replace("completed", "done")}
                for item in step["items"]
            ]
            return Call("TodoList", {"todos": todos})
        call = super().call(step, path)
        assert isinstance(call.input, dict)
        return Call(call.name, {k.removeprefix("file_"): v for k, v in call.input.items()})


def set_up(spec: Run, url: str) -> tuple[list[str], dict[str, str]]:
    args = [*spec.args, *(["--session", spec.resume] if spec.resume else [])]
    args += ["--yolo"] if spec.tui else ["-p", spec.prompt]
    return args, {
        "KIMI_MODEL_NAME": "mock",
        "KIMI_MODEL_API_KEY": DUMMY_KEY,
        "KIMI_MODEL_PROVIDER_TYPE": "anthropic",
        "KIMI_MODEL_BASE_URL": f"{url}/kimi",
    }


DRIVER = Driver("@moonshot-ai/kimi-code", "2.11.1", set_up, Kimi())
