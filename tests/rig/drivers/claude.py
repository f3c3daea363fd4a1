"""Starts Claude Code."""

import json
from pathlib import Path

from driver import DUMMY_KEY, Driver, Run, merged


def set_up(spec: Run, url: str) -> tuple[list[str], dict[str, str]]:
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
        "projects": {spec.project: {"hasTrustDialogAccepted": spec.trust}},
    }
    path = Path(spec.home, ".claude.json")
    # A test may have added an MCP server before the host's first run.
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        json.dumps(merged(state, json.loads(path.read_text()) if path.exists() else {}))
    )
    args = ["--allowedTools", "Bash", "--permission-mode", "acceptEdits", *spec.args]
    args += ["--resume", spec.resume] if spec.resume else []
    args += [] if spec.tui else ["-p", "--output-format", "stream-json", "--verbose"]
    args += ["--", spec.prompt] if spec.prompt else []
    return args, {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
        "CLAUDE_CODE_ENABLE_TASKS": "0",  # TodoWrite; "1" gives TaskCreate and TaskUpdate
        "CLAUDE_CODE_MAX_RETRIES": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }


DRIVER = Driver("@anthropic-ai/claude-code", "2.1.358", set_up)
