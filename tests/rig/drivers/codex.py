"""Starts Codex."""

import json
from pathlib import Path

from driver import DUMMY_KEY, Driver, Run, seed


def set_up(spec: Run, url: str) -> tuple[list[str], dict[str, str]]:
    config = f"""model_provider = "mock"
check_for_update_on_startup = false
approval_policy = "never"
sandbox_mode = "workspace-write"
analytics.enabled = false
tools.update_plan.enabled = true

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 1
stream_max_retries = 1
"""
    if spec.trust:
        config += f'\n[projects.{json.dumps(spec.project)}]\ntrust_level = "trusted"\n'
    seed(Path(spec.home, ".codex/config.toml"), config)
    args = [] if spec.tui else ["exec", "--json", "--skip-git-repo-check"]
    args += ["--dangerously-bypass-hook-trust"] if spec.trust else []
    args += spec.args + (["resume", spec.resume] if spec.resume else [])
    args += [spec.prompt] if spec.prompt else []
    return args, {"MOCK_API_KEY": DUMMY_KEY}


DRIVER = Driver("@openai/codex", "0.177.4", set_up)
