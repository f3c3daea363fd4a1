"""Starts Kilo CLI, which is built on OpenCode."""

from driver import Driver, Run
from drivers import opencode


def set_up(spec: Run, url: str) -> tuple[list[str], dict[str, str]]:
    args, env = opencode.set_up(spec, url, "kilo", permission={"*": "allow"})
    return args, {**env, "KILO_DISABLE_DEFAULT_PLUGINS": "1", "KILO_TELEMETRY_LEVEL": "off"}


# The package `@kilocode/cli` only starts this one's binary.
DRIVER = Driver("@kilocode/cli-linux-x64", "7.7.9", set_up, opencode.OpenCode(), "bin/kilo")
