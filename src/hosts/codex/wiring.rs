//! Making Codex call us: its hooks, our MCP server, the `$rethread` skill, and its command line.
//!
//! All of it is in the user's own folder, with a list of the projects that rely on it.

use std::cell::LazyCell;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::config::{Config, server_entry};
use super::history::tail::Tail;
use super::{CODEX, home};
use crate::hosts::wiring::Setup;
use crate::hosts::wiring::config_folder::MARK;
use crate::hosts::wiring::hook_table::{self, Handler, WiredHandler};
use crate::hosts::wiring::per_user::{self, Leaving, Projects};
use crate::hosts::wiring::settings::Settings;
use crate::hosts::{Capacity, HookCall, Host, Installed, Wired, Wiring};
use crate::model::error::Result;
use crate::phrase;
use crate::system::env::Env;
use crate::system::files::FileEdit;

/// Older versions do not know these, and so never ask the user to trust them.
const LATER_EVENTS: [&str; 2] = ["Interrupt", "SessionEnd"];
const TIMEOUT_SECONDS: u32 = 30;
/// The most that Codex allows a hook which the user would wait for.
const ENDING_TIMEOUT_SECONDS: u32 = 3;
/// In tokens of four bytes. By default Codex cuts the middle out of what passes 10,000 bytes.
const CONTEXT_LIMIT: u32 = 20_000;
const DEFAULT_CONTEXT_LIMIT: usize = 2_500;
const LIMIT_KEY: &str = "additionalContextLimit";
/// Earlier versions ignore the key.
const LIMIT_SINCE: [u32; 2] = [0, 145];

const HOOKS_FILE: &str = "hooks.json";
const SKILL_FILE: &str = "skills/rethread/SKILL.md";
/// Keeps the skill out of the model's own list.
const POLICY_FILE: &str = "skills/rethread/agents/openai.yaml";

fn skill_text() -> String {
    format!(
        "---
# {MARK}
name: rethread
description: Resume unfinished work
---
A brief that begins with `[rethread]` should have arrived with this message. Follow it.
If none arrived, call the `resume` tool of the rethread MCP server, or else run
`rethread resume --print`, with the task's ID if the user gave one. Follow what you get.
"
    )
}

pub struct CodexSetup;

impl Setup for CodexSetup {
    fn wire(&self, host: &Host, wiring: &Wiring) -> Result<Wired> {
        let folder = host.files(&Wiring { user_wide: true, ..*wiring });
        let home = folder.locate("")?;
        let (config, path) = (Config::open(&home)?, home.join(HOOKS_FILE));
        let mut hooks = Settings::open(&path)?;
        let for_all = wiring.user_wide || is_for_all_projects(&hooks);
        hook_table::install(&mut hooks, CODEX.name, &handlers(wiring.binary, for_all)?)?;
        let (mut wired, shown) = (Wired::default(), path.display());
        if let Some(line) = hooks.beyond_plain_json() {
            wired.steps_left.push(phrase!(
            "Codex ignores hooks in a file that has a comment or a trailing comma. Take out the \
             one near {shown}:{line}.",
            "O Codex ignora hooks de um arquivo com comentário ou vírgula sobrando. Corrija o que \
             há perto de {shown}:{line}."
        ));
        }
        if config.are_hooks_off() {
            wired.steps_left.push(phrase!(
                "Codex runs no hooks while its config.toml turns them off under [features].",
                "O Codex não executa hooks enquanto o config.toml os desativar em [features]."
            ));
        }
        if !are_trusted(&hooks, &config, &path, wiring.env) {
            wired.steps_left.push(phrase!(
            "Open `codex` and trust rethread's hooks when it asks, or in /hooks. Until then Codex \
             skips them without a word.",
            "Abra o `codex` e confie nos hooks do rethread quando ele perguntar, ou em /hooks. Até \
             lá o Codex os ignora sem avisar."
        ));
        }
        wired.edits.extend(hooks.finish()?);
        match config.with_server(wiring.binary) {
            Ok(edit) => wired.edits.extend(edit),
            Err(_) => wired.steps_left.push(phrase!(
                "Codex's config.toml has no room for [mcp_servers.rethread], which saving from its \
             sandbox needs. Add a server that runs `rethread mcp`.",
                "O config.toml do Codex não tem lugar para [mcp_servers.rethread], necessário para \
             salvar de dentro do sandbox. Acrescente um servidor que execute `rethread mcp`."
            )),
        }
        let steps = wired.steps_left.len();
        folder.install(&mut wired, host.command_line.our_command, SKILL_FILE, &skill_text());
        // Our policy must not apply to someone else's skill.
        if wired.steps_left.len() == steps {
            let policy = format!("# {MARK}\npolicy:\n  allow_implicit_invocation: false\n");
            folder.install(&mut wired, host.command_line.our_command, POLICY_FILE, &policy);
        }
        wired.edits.extend(Projects::open(&home, wiring)?.join()?);
        Ok(wired)
    }

    /// Leaving one project takes the wiring out only if nothing else relies on it.
    fn unwire(&self, host: &Host, wiring: &Wiring) -> Result<Vec<FileEdit>> {
        let Some(home) = home(wiring.env) else { return Ok(Vec::new()) };
        let Some(Leaving { mut edits, leaves_others }) = Projects::open(&home, wiring)?.leave()?
        else {
            return Ok(Vec::new());
        };
        let mut hooks = Settings::open(&home.join(HOOKS_FILE))?;
        if wiring.user_wide || !(leaves_others || is_for_all_projects(&hooks)) {
            hook_table::uninstall(&mut hooks, CODEX.name)?;
            edits.extend(hooks.finish()?);
            edits.extend(Config::open(&home)?.without_server(wiring.binary));
            let folder = host.files(&Wiring { user_wide: true, ..*wiring });
            edits.extend([SKILL_FILE, POLICY_FILE].iter().filter_map(|it| folder.uninstall(it)));
        }
        Ok(edits)
    }

    /// Hooks that other projects wired do nothing in this one.
    fn installed(&self, _: &Host, wiring: &Wiring) -> Vec<Installed> {
        let found = home(wiring.env).and_then(|home| {
            let path = home.join(HOOKS_FILE);
            let for_all = is_for_all_projects(&Settings::open(&path).ok()?);
            let by = per_user::installer(&CODEX, wiring.root, for_all)?;
            hook_table::installed(path, CODEX.name, by)
        });
        Vec::from_iter(found)
    }

    /// Hooks cannot be passed for one run without bypassing trust. A server can.
    fn equip(&self, _: &Host, wiring: &Wiring, command: &mut Command) -> bool {
        let Wiring { root, binary, env, .. } = *wiring;
        let home = home(env);
        let config = home.as_ref().and_then(|home| Config::open(home).ok());
        if config.as_ref().is_none_or(|config| !config.has_server()) {
            for (key, value) in server_entry(binary) {
                command.arg("-c").arg(format!("mcp_servers.rethread.{key}={value}"));
            }
        }
        home.zip(config).is_some_and(|(home, config)| hooks_will_act(&home, &config, root, env))
    }

    /// A project's own hooks do not run in its linked worktrees.
    fn is_per_user(&self) -> bool {
        true
    }
}

fn hooks_will_act(home: &Path, config: &Config, root: &Path, env: &Env) -> bool {
    let path = home.join(HOOKS_FILE);
    let Ok(hooks) = Settings::open(&path) else { return false };
    hook_table::covers(&hooks, &CODEX)
        && hooks.beyond_plain_json().is_none()
        && !config.are_hooks_off()
        && are_trusted(&hooks, config, &path, env)
        && per_user::installer(&CODEX, root, is_for_all_projects(&hooks)).is_some()
}

fn handlers(binary: &Path, for_all_projects: bool) -> Result<Vec<Handler>> {
    let command = per_user::command(&CODEX, binary, for_all_projects)?;
    let handlers = CODEX.hooks.events.iter().map(|&(event, _)| {
        let mut handler =
            json!({ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS });
        match event {
            "Interrupt" | "SessionEnd" => handler["timeout"] = ENDING_TIMEOUT_SECONDS.into(),
            "SessionStart" | "UserPromptSubmit" | "PostToolUse" => {
                handler[LIMIT_KEY] = CONTEXT_LIMIT.into();
            }
            _ => {}
        }
        (event, handler)
    });
    Ok(handlers.collect())
}

/// The limit that the user's hooks file gives our handler, unless this Codex is too old to heed it.
pub fn capacity(call: &HookCall, env: &Env) -> Capacity {
    let allowed = || {
        let hooks = Settings::open(&home(env)?.join(HOOKS_FILE)).ok()?;
        let ours =
            hook_table::ours(&hooks, CODEX.name).into_iter().find(|it| it.event == call.event)?;
        usize::try_from(ours.handler[LIMIT_KEY].as_u64()?).ok()
    };
    let version = Tail(call.transcript.clone()).version().and_then(|it| major_and_minor(&it));
    let is_too_old = version.is_some_and(|it| it < LIMIT_SINCE);
    match allowed().filter(|_| !is_too_old).unwrap_or(DEFAULT_CONTEXT_LIMIT) {
        0 => Capacity::UNLIMITED,
        tokens => Capacity::of(tokens.max(DEFAULT_CONTEXT_LIMIT / 2).saturating_mul(4)),
    }
}

fn installed_version(env: &Env) -> Option<[u32; 2]> {
    let printed = Command::new(env.which(CODEX.name)?).arg("--version").output().ok()?.stdout;
    String::from_utf8_lossy(&printed).split_whitespace().find_map(major_and_minor)
}

fn major_and_minor(version: &str) -> Option<[u32; 2]> {
    let mut numbers = version.split('.').map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??])
}

fn is_for_all_projects(hooks: &Settings) -> bool {
    hook_table::ours(hooks, CODEX.name).iter().any(WiredHandler::is_for_all_projects)
}

fn are_trusted(hooks: &Settings, config: &Config, path: &Path, env: &Env) -> bool {
    let ignores_limit = LazyCell::new(|| installed_version(env).is_some_and(|it| it < LIMIT_SINCE));
    hook_table::ours(hooks, CODEX.name).iter().all(|hook| {
        let Some(is_trusted) = config.trusts(path, hook, &hook.handler) else {
            return LATER_EVENTS.contains(&hook.event.as_str());
        };
        // A version that ignores the key also leaves it out of the digest.
        let mut without_limit = hook.handler.clone();
        without_limit.as_object_mut().map(|keys| keys.remove(LIMIT_KEY));
        is_trusted || config.trusts(path, hook, &without_limit) == Some(true) && *ignores_limit
    })
}
