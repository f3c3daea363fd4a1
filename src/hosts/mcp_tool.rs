//! What an MCP tool does, going by its name: no host passes on a server's annotations.

use super::Tool;

const LOOKING: &str = "get list read search find fetch view show describe lookup inspect status \
                       browse grep docs snapshot screenshot";
const DOING: &str = "create add write edit update set put post send delete remove replace move \
                     rename run execute apply merge push upload mark close clear insert save \
                     resolve";

/// A tool only looks if its name has a word for looking and none for doing.
pub fn classify(server: &str, tool: &str, label: String) -> Tool {
    let mut spaced = String::new();
    for (before, letter) in " ".chars().chain(tool.chars()).zip(tool.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.push(letter.to_ascii_lowercase());
    }
    let words = || spaced.split(|letter: char| !letter.is_alphabetic());
    let has = |verbs: &str| words().any(|word| verbs.split(' ').any(|verb| verb == word));
    // Claude Code names a plugin's server after the plugin too.
    if matches!(server, "rethread" | "plugin_rethread_rethread") {
        Tool::Ours { name: tool.to_owned() }
    } else if has(LOOKING) && !has(DOING) {
        Tool::Look { label }
    } else {
        Tool::Other { label }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_is_taken_to_do_something_unless_its_name_only_looks() {
        let looks = |tool| matches!(classify("any", tool, String::new()), Tool::Look { .. });
        for tool in ["get_issue", "listPullRequests", "slack-search", "READ_FILE"] {
            assert!(looks(tool), "{tool}");
        }
        for tool in ["get_or_create", "findAndReplace", "deploy", "forget", "set_status", "query"] {
            assert!(!looks(tool), "{tool}");
        }
    }
}
