//! The specification of a host. Its methods are beside the parts that they use.

use serde_json::Value;

use super::Capacity;
use super::headless::Headless;
use super::history::History;
use super::hooks::Hooks;
use super::skills::Skills;
use super::tools::Tools;
use super::wiring::config_folder::ConfigFolder;
use super::wiring::{CommandLine, Setup};
use crate::system::env::Env;

/// All that we know of one agent CLI.
pub struct Host {
    pub(super) name: &'static str,
    pub(super) title: &'static str,
    pub(super) folder: ConfigFolder,
    pub(super) variables: Variables,
    pub(super) hooks: Hooks,
    pub(super) tools: Tools,
    pub(super) skills: Skills,
    pub(super) setup: &'static dyn Setup,
    pub(super) command_line: CommandLine,
    /// None for a host that passes on any MCP result whole.
    pub(super) mcp_limit: Option<McpLimit>,
    /// None for a host that we know only through its hooks.
    pub(super) history: Option<&'static dyn History>,
    pub(super) headless: Option<&'static dyn Headless>,
}

/// The environment variables that a host sets for its agent's commands.
pub(super) struct Variables {
    /// The first of these that is set holds the session's id.
    pub session: &'static [&'static str],
    /// One that only shows that the host is there.
    pub marker: Option<&'static str>,
}

/// How a host treats a long result of an MCP tool.
pub(super) enum McpLimit {
    /// It cuts the result. `client` is the name that it gives to a server.
    Fixed { client: &'static str, capacity: Capacity },
    /// It takes as many `characters` as the tool asks for under `key` in its `_meta`.
    Negotiable { key: &'static str, characters: u32 },
}

/// The agent that started this process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caller {
    /// None where the host does not tell its commands which session they belong to.
    pub session: Option<String>,
}

impl Host {
    /// Its command, which is also its name in our commands and journals.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its name for people.
    pub fn title(&self) -> &'static str {
        self.title
    }

    /// None unless this process was started by the host's agent.
    pub fn caller(&self, env: &Env) -> Option<Caller> {
        let session = self.variables.session.iter().find_map(|name| env.var(name));
        let is_marked = || self.variables.marker.is_some_and(|name| env.var(name).is_some());
        (session.is_some() || is_marked()).then_some(Caller { session })
    }

    /// How much of an MCP tool's result it passes on whole, if it cuts any and `name` is its
    /// client's.
    pub fn mcp_capacity(&self, name: &str) -> Option<Capacity> {
        match self.mcp_limit {
            Some(McpLimit::Fixed { client, capacity }) if client == name => Some(capacity),
            _ => None,
        }
    }

    /// What an MCP tool's `_meta` must hold for the host not to cut a long result.
    pub fn long_result_key(&self) -> Option<(&'static str, Value)> {
        match self.mcp_limit {
            Some(McpLimit::Negotiable { key, characters }) => Some((key, characters.into())),
            _ => None,
        }
    }

    /// None if we cannot run it with nobody at the keyboard.
    pub fn headless(&self) -> Option<&'static dyn Headless> {
        self.headless
    }
}
