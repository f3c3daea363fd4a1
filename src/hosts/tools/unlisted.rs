//! Labels for the tools whose arguments we do not know, such as those of MCP servers.

use std::collections::BTreeMap;

use crate::hosts::Tool;
use crate::hosts::json::{Field, Lossy, Object};
use crate::model::text::Text;

/// The arguments that say what a tool looks at, the most telling first.
const SUBJECTS: &str = "skill pattern query url uri command file_path filePath path dir_path \
                        subject title name description prompt";
/// However many arguments there are, each may take this many bytes of a label.
const LEAST_SHARE: usize = 80;

/// A call of the tool `name`, which only looks, waits or keeps the agent's own notes.
pub fn look(name: &str, arguments: &Object) -> Tool {
    let subject = SUBJECTS.split(' ').find_map(|key| arguments.field(key).string());
    Tool::Look { label: subject.map_or_else(|| name.to_owned(), |it| format!("{name} {it}")) }
}

/// A call of the tool `name`, which may do something. Its label has all of its arguments, as any
/// may say what was done. The short ones come first and whole, and long ones share the rest.
pub fn step(name: &str, input: Field) -> Tool {
    let shown = |(Lossy(key), value): (Lossy, Field)| {
        // The JSON is written anew, as a hook and a transcript may space it differently.
        let json = || value.get::<serde_json::Value>().unwrap_or_else(|| value.text().into());
        value.is_present().then(|| format!("{key}={}", json()))
    };
    let arguments = input.or_default::<BTreeMap<_, _>>().into_iter().filter_map(shown);
    let mut arguments = Vec::from_iter(arguments.chain(input.string()));
    arguments.sort_by_key(String::len);
    let mut label = name.to_owned();
    for (index, argument) in arguments.iter().enumerate() {
        let share = Text::SHORT.saturating_sub(label.len()) / (arguments.len() - index);
        label.extend([" ", &Text::new(argument, share.max(LEAST_SHARE) - 1)]);
    }
    Tool::Other { label }
}

/// A call of `server`'s `tool`, which the host calls `name`. A name never shows that it only reads.
pub fn mcp(name: &str, (server, tool): (&str, &str), input: Field) -> Tool {
    // Claude Code names a plugin's server after the plugin too.
    match server {
        "rethread" | "plugin_rethread_rethread" => Tool::Ours { name: tool.to_owned() },
        _ => step(name, input),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_mcp_tool_is_taken_to_do_something_whatever_its_name() {
        for tool in ["restore_snapshot", "get_issue", "READ_FILE"] {
            assert!(matches!(mcp("", ("any", tool), Field::default()), Tool::Other { .. }));
        }
    }

    #[test]
    fn a_label_says_what_was_done_whatever_the_arguments_are_called() {
        let label = |input: serde_json::Value| match step("post", Field::parse(&input.to_string()))
        {
            Tool::Other { label } => label,
            other => panic!("{other:?}"),
        };
        let short = label(serde_json::json!({"msg": "It is live.", "to": "#ops", "thread": null}));
        assert_eq!(short, r##"post to="#ops" msg="It is live.""##);
        let long = label(serde_json::json!({"a": "word ".repeat(900), "z": "The title"}));
        assert!(long.starts_with(r#"post z="The title" a="word "#) && long.len() <= Text::SHORT);
    }
}
