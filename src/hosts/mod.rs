//! The agent CLIs, which we call hosts. Nothing outside this folder knows a particular one.
//!
//! Each host is a [`Host`] value in a folder of its own. The other folders hold what hosts share:
//!
//! | Folder | Job |
//! |---|---|
//! | `hooks/` | Reads a hook's payload as [`Report`]s, and writes our [`Reply`] |
//! | `tools/` | Puts a tool's call and its result in our terms |
//! | `prompts/` | Tells the user's words from our command and from the host's markup |
//! | `history/` | Reads the host's own transcripts from a cursor |
//! | `wiring/` | Edits the host's settings so that it calls us, and starts it |

mod capacity;
mod claude;
mod codex;
mod copilot;
mod cursor;
mod droid;
mod gemini;
mod gsd;
pub mod headless;
mod history;
mod hooks;
mod json;
mod kept_settings;
mod kilo;
mod kimi;
mod opencode;
mod pi;
mod prompts;
mod qwen;
mod report;
mod skills;
mod spec;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod tools;
mod wiring;

pub use capacity::Capacity;
pub use history::Transcript;
pub use history::attachment::Attachment;
pub use history::cache::HistoryCache;
pub use hooks::Window;
pub use report::{HookCall, Moment, Reply, Report, Tool, UNNAMED_CALL, schedule_key};
pub use spec::{Caller, Host};
pub use tools::output::Output;
pub use wiring::{Installed, Installer, Launch, Launched, Wired, Wiring};

use crate::model::error::{Error, ErrorKind, Result};

/// The first is the default.
pub static HOSTS: &[&Host] = &[
    &claude::CLAUDE,
    &codex::CODEX,
    &gemini::GEMINI,
    &opencode::OPENCODE,
    &copilot::COPILOT,
    &cursor::CURSOR,
    &pi::PI,
    &qwen::QWEN,
    &kilo::KILO,
    &kimi::KIMI,
    &droid::DROID,
    &gsd::GSD,
];

pub fn named(name: &str) -> Option<&'static Host> {
    HOSTS.iter().copied().find(|host| host.name.eq_ignore_ascii_case(name))
}

/// As [`named`], with an error that lists the hosts.
pub fn find(name: &str) -> Result<&'static Host> {
    named(name).ok_or_else(|| {
        let known = HOSTS.iter().map(|host| host.name).collect::<Vec<_>>().join(", ");
        let message = crate::phrase!(
            "there is no host `{name}`; choose from {known}",
            "não existe o agente `{name}`; escolha entre {known}"
        );
        Error::new(ErrorKind::Usage, message)
    })
}
