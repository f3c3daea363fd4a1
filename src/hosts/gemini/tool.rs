//! Gemini CLI's tools, in our terms.

use std::path::Path;

use crate::hosts::json::{Field, fields};
use crate::hosts::{Tool, other_tool, question};
use crate::model::event::WriteKind;
use crate::shell::{Language, Target};

/// The tools that change nothing but the agent's own notes and context.
const LOOKS: &str = "glob grep_search search_file_content list_directory read_many_files \
                     google_web_search web_fetch get_internal_docs activate_skill write_todos \
                     save_memory enter_plan_mode update_topic complete_task read_mcp_resource \
                     list_mcp_resources list_background_processes read_background_output \
                     tracker_create_task tracker_update_task tracker_get_task tracker_list_tasks \
                     tracker_add_dependency tracker_visualize";

fields! {
    pub struct Input {
        file_path, content, command, dir_path, is_background, questions, todos, agent_name, prompt,
        name,
    }
}

/// The call of the tool `name` with `input`, in a session that runs in `cwd`.
pub fn named(name: &str, input: Field, cwd: &Path) -> Tool {
    input.or_default::<Input>().known_tool(name, cwd).unwrap_or_else(|| {
        let looks = LOOKS.split(' ').any(|it| it == name);
        match name.strip_prefix("mcp_").and_then(|rest| rest.split_once('_')) {
            Some(parts) => other_tool::mcp(name, parts, input),
            None if looks => other_tool::look(name, input),
            None => other_tool::step(name, input),
        }
    })
}

impl Input<'_> {
    fn known_tool(&self, name: &str, cwd: &Path) -> Option<Tool> {
        let path = || self.file_path.string().map(|path| cwd.join(path));
        let write = |kind, content| {
            let targets = vec![Target { path: path()?, kind, inside: Vec::new() }];
            Some(Tool::Write { targets, content })
        };
        Some(match name {
            "read_file" => Tool::Read { path: path()? },
            "write_file" => write(WriteKind::Replace, self.content.get())?,
            "replace" => write(WriteKind::Edit, None)?,
            "run_shell_command" => Tool::Shell {
                command: self.command.string()?,
                language: Language::Posix,
                cwd: self.dir_path.string().map_or_else(|| cwd.to_owned(), |it| cwd.join(it)),
                background: self.is_background.is_true(),
            },
            "ask_user" => question::tool(self.questions),
            // The plan is in a file, which only the result names in full.
            "exit_plan_mode" => Tool::Plan { text: String::new() },
            "invoke_agent" => Tool::Subagent {
                description: format!("{}: {}", self.agent_name.text(), self.prompt.text()),
            },
            _ => return None,
        })
    }
}
