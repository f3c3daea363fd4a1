//! Gemini CLI's tools, in our terms.

use std::path::Path;

use crate::hosts::Tool;
use crate::hosts::json::Field;
use crate::hosts::tools::{Background, Does, Tools};
use crate::shell::Language;

pub const TOOLS: Tools = Tools {
    table: &[
        ("read_file", Does::Read { path: "file_path" }),
        ("write_file", Does::Write { path: "file_path", content: "content" }),
        ("replace", Does::Edit { path: "file_path" }),
        (
            "run_shell_command",
            Does::Run {
                language: Language::Native,
                folder: Some("dir_path"),
                background: Background::If("is_background"),
            },
        ),
        ("ask_user", Does::Ask),
        // The call has no plan in it. The plan is in a file, which only the result names in full.
        ("exit_plan_mode", Does::Plan),
        ("invoke_agent", Does::Custom(delegation)),
        ("write_todos", Does::SetTodos { list: "todos" }),
        ("activate_skill", Does::LoadSkill { name: "name" }),
        (
            "glob grep_search search_file_content list_directory read_many_files google_web_search \
             web_fetch get_internal_docs save_memory enter_plan_mode update_topic complete_task \
             read_mcp_resource list_mcp_resources list_background_processes read_background_output \
             tracker_create_task tracker_update_task tracker_get_task tracker_list_tasks \
             tracker_add_dependency tracker_visualize",
            Does::Look,
        ),
    ],
    mcp_affixes: ("mcp_", "_"),
};

fn delegation(input: Field, _: &Path) -> Option<Tool> {
    let [agent, prompt] = ["agent_name", "prompt"].map(|key| input.field(key).text());
    Some(Tool::Subagent { description: format!("{agent}: {prompt}") })
}
