"""Starts Gemini CLI."""

from pathlib import Path

from driver import DUMMY_KEY, Driver, Run, seed


def set_up(spec: Run, url: str) -> tuple[list[str], dict[str, str]]:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {
            "enableAutoUpdate": False,
            "enableAutoUpdateNotification": False,
            "maxAttempts": 2,
        },
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "model": {"name": "gemini-2.5-pro"},
    }
    seed(Path(spec.home, ".gemini/settings.json"), settings)
    if spec.trust:
        seed(Path(spec.home, ".gemini/trustedFolders.json"), {spec.project: "TRUST_FOLDER"})
    args = ["--approval-mode", "yolo", *spec.args]
    args += ["--resume", spec.resume] if spec.resume else []
    args += [] if spec.tui else ["--output-format", "stream-json"]
    args += ["-i" if spec.tui else "-p", spec.prompt] if spec.prompt else []
    return args, {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": DUMMY_KEY}


DRIVER = Driver("@google/gemini-cli", "0.72.0", set_up)
