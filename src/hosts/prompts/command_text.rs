//! What `/rethread` expands to, in hosts that show us only the expansion.

use crate::hosts::wiring::config_folder::MARK;

const OPENING: &str = "[rethread] The user typed: /rethread";

/// `placeholder` is how the host's templates name a command's arguments.
pub fn template(placeholder: &str) -> String {
    format!(
        "{OPENING} {placeholder}
A further message that begins with `[rethread]` should have arrived with this one. Follow it.
If none arrived, run `rethread resume --print {placeholder}` and follow what it prints.
"
    )
}

/// The [`template`] as a Markdown file of ours.
pub fn markdown(placeholder: &str) -> String {
    format!("---\n# {MARK}\ndescription: Resume unfinished work\n---\n{}", template(placeholder))
}

/// The same as a skill, which only the user can call.
pub fn skill(placeholder: &str) -> String {
    let keys = "name: rethread\ndisable-model-invocation: true\ndescription:";
    markdown(placeholder).replacen("description:", keys, 1)
}

/// The command's arguments, if `prompt` is its whole expansion and nothing else.
pub fn arguments(prompt: &str) -> Option<&str> {
    let (arguments, _) = prompt.strip_prefix(OPENING)?.split_once("\nA further message")?;
    let is_whole = template(arguments).split_whitespace().eq(prompt.split_whitespace());
    is_whole.then(|| arguments.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_that_the_user_typed_is_an_argument_or_else_a_prompt() {
        let typed = "a1\nNever use tabs.";
        assert_eq!(arguments(&template(typed)), Some(typed));
        assert_eq!(arguments(template("").trim()), Some(""));
        assert_eq!(arguments(&(template("a1") + "Never use tabs.")), None);
        assert_eq!(arguments(&format!("{OPENING} a1\nWhat does this line mean?")), None);
    }
}
