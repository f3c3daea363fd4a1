//! Qwen Code's tools, in our terms.

use crate::hosts::tools::{Background, Does, Tools};

pub const TOOLS: Tools = Tools {
    table: &[
        ("read_file", Does::Read { path: "file_path" }),
        ("write_file", Does::Write { path: "file_path", content: "content" }),
        ("edit", Does::Edit { path: "file_path" }),
        ("notebook_edit", Does::Edit { path: "notebook_path" }),
        ("run_shell_command", Does::native(Some("directory"), Background::If("is_background"))),
        ("monitor", Does::native(Some("directory"), Background::Always)),
        ("ask_user_question", Does::Ask),
        ("exit_plan_mode", Does::Plan),
        ("agent task", Does::Delegate { description: "description" }),
        ("todo_write", Does::SetTodos { list: "todos" }),
        ("skill", Does::LoadSkill { name: "skill" }),
        (
            "glob grep_search list_directory lsp web_fetch web_search zoom_image display_image \
             save_memory enter_plan_mode tool_search read_mcp_resource list_agents cron_list \
             loop_wakeup task_create task_update task_list get_goal update_goal propose_goal",
            Does::Look,
        ),
    ],
    mcp_affixes: ("mcp__", "__"),
};
