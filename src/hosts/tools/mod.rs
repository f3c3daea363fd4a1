//! Puts a host's tool calls in our terms, by a table of its tools.

mod call_end;
mod open_call;
pub mod output;
pub mod patch;
pub mod question;
mod todo_list;
mod unlisted;

use std::path::Path;

pub use call_end::CallEnd;
pub use open_call::{Kind, OpenCall};

use super::json::{Field, Object};
use super::{Report, Tool};
use crate::model::event::{Event, WriteKind};
use crate::model::text::Text;
use crate::shell::{self, Language, Target};

pub struct Tools {
    /// Each row has the names of some tools, with spaces between them, and what those tools do.
    /// A name that begins with `*` may have a namespace before it.
    pub table: &'static [(&'static str, Does)],
    /// What stands before the server's name in that of an MCP tool, and what stands after it.
    pub mcp_affixes: (&'static str, &'static str),
}

/// What a tool does. The fields are the names of its arguments.
#[derive(Clone, Copy)]
pub enum Does {
    Read {
        path: &'static str,
    },
    Write {
        path: &'static str,
        content: &'static str,
    },
    Edit {
        path: &'static str,
    },
    /// It runs its argument `command`.
    Run {
        language: Language,
        folder: Option<&'static str>,
        background: Background,
    },
    /// It puts its `questions` to the user.
    Ask,
    /// It proposes its `plan`.
    Plan,
    Delegate {
        description: &'static str,
    },
    /// It replaces the whole todo list.
    SetTodos {
        list: &'static str,
    },
    LoadSkill {
        name: &'static str,
    },
    /// It changes nothing but the agent's own notes and context.
    Look,
    /// The function is given the tool's input and the session's folder.
    Custom(fn(Field, &Path) -> Option<Tool>),
}

/// Whether a command goes on after its call has returned.
#[derive(Clone, Copy)]
pub enum Background {
    Never,
    Always,
    /// If this argument is true.
    If(&'static str),
}

impl Tools {
    /// The call of the tool `name` with `input`, in a session whose folder is `cwd`. A tool that
    /// the table lacks, or whose input is not as the table says, is taken to do something.
    pub fn call(&self, name: &str, input: Field, cwd: &Path) -> Tool {
        let listed = self.find(name).and_then(|does| does.call(name, input, cwd));
        listed.unwrap_or_else(|| match self.server_and_tool(name) {
            Some(parts) => unlisted::mcp(name, parts, input),
            None => unlisted::step(name, input),
        })
    }

    /// What a successful call of the tool `name` means for the record, as far as its input shows.
    pub fn effect(&self, name: &str, input: Field) -> Option<Event> {
        match self.find(name)? {
            Does::SetTodos { list } => {
                Some(input.field(list)).filter(|it| it.is_present()).map(todo_list::replaced)
            }
            Does::LoadSkill { name } => {
                Some(Event::SkillLoaded { name: Text::short(&input.field(name).string()?) })
            }
            _ => None,
        }
    }

    /// The result of the call `id` of the tool `name`, and then its [effect](Self::effect).
    pub fn result(
        &self,
        name: &str,
        input: Field,
        id: String,
        tool: Option<Tool>,
        end: CallEnd,
    ) -> Vec<Report> {
        end.with_effect(id, tool, self.effect(name, input))
    }

    fn find(&self, name: &str) -> Option<Does> {
        let fits = |listed: &str| match listed.strip_prefix('*') {
            Some(end) => name.ends_with(end) && self.server_and_tool(name).is_none(),
            None => listed == name,
        };
        self.table.iter().find(|(names, _)| names.split(' ').any(fits)).map(|(_, does)| *does)
    }

    fn server_and_tool<'a>(&self, name: &'a str) -> Option<(&'a str, &'a str)> {
        name.strip_prefix(self.mcp_affixes.0)?.split_once(self.mcp_affixes.1)
    }
}

impl Does {
    pub const fn posix(folder: Option<&'static str>, background: Background) -> Self {
        Self::Run { language: Language::Posix, folder, background }
    }

    pub const fn native(folder: Option<&'static str>, background: Background) -> Self {
        Self::Run { language: Language::Native, folder, background }
    }

    /// None if `input` is not as this says.
    pub fn call(self, name: &str, input: Field, cwd: &Path) -> Option<Tool> {
        let arguments: Object = input.or_default();
        let text = |key| arguments.field(key).text().into_owned();
        let path_in = |key| arguments.field(key).string().map(|path| shell::path_in(cwd, &path));
        let write = |key, kind, content| {
            let targets = vec![Target { path: path_in(key)?, kind, inside: Vec::new() }];
            Some(Tool::Write { targets, content })
        };
        Some(match self {
            Self::Read { path } => Tool::Read { path: path_in(path)? },
            Self::Write { path, content } => {
                let content = arguments.field(content).is_present().then(|| text(content));
                write(path, WriteKind::Replace, content)?
            }
            Self::Edit { path } => write(path, WriteKind::Edit, None)?,
            Self::Run { language, folder, background } => Tool::Shell {
                command: arguments.field("command").string()?,
                language,
                cwd: folder.and_then(path_in).unwrap_or_else(|| cwd.to_owned()),
                background: match background {
                    Background::Never => false,
                    Background::Always => true,
                    Background::If(key) => arguments.field(key).is_true(),
                },
            },
            Self::Ask => question::tool(arguments.field("questions")),
            Self::Plan => Tool::Plan { text: text("plan") },
            Self::Delegate { description } => Tool::Subagent { description: text(description) },
            Self::SetTodos { .. } | Self::LoadSkill { .. } | Self::Look => {
                unlisted::look(name, &arguments)
            }
            Self::Custom(read) => read(input, cwd)?,
        })
    }
}
