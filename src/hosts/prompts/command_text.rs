//! What `/rethread` expands to, in hosts that show us only the expansion.

use std::path::Path;

use crate::hosts::wiring::config_folder::MARK;
use crate::system::executable::as_shell_word;

const OPENING: &str = "[rethread] The user typed: /rethread";
const FALLBACK: &str = "`rethread resume --print";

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

/// `text`, with its fallback command run by `binary` and not from `PATH`. A path with a character
/// that a host's template, JSON or TOML would take for its own is left out.
pub fn naming(binary: &Path, text: &str) -> String {
    let is_special = |c: char| c.is_control() || "\"\\$`{}".contains(c);
    match as_shell_word(binary).filter(|word| !word.contains(is_special)) {
        Some(word) => text.replace(FALLBACK, &FALLBACK.replace("rethread", &word)),
        None => text.to_owned(),
    }
}

/// The command's arguments, if `prompt` is its whole expansion and nothing else.
pub fn arguments(prompt: &str) -> Option<&str> {
    let (arguments, rest) = prompt.strip_prefix(OPENING)?.split_once("\nA further message")?;
    let (command, _) =
        rest.split_once("If none arrived, run `")?.1.split_once(" resume --print")?;
    let expanded = template(arguments).replace("run `rethread ", &format!("run `{command} "));
    let is_whole = expanded.split_whitespace().eq(prompt.split_whitespace());
    is_whole.then(|| arguments.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_that_the_user_typed_is_an_argument_or_else_a_prompt() {
        let typed = "a1\nNever use tabs.";
        assert_eq!(arguments(&template(typed)), Some(typed));
        let named = naming(Path::new("/my apps/rethread"), &template("a1"));
        let word = if cfg!(windows) { "/'my apps'/rethread" } else { "'/my apps/rethread'" };
        assert!(named.contains(&format!("run `{word} resume --print a1`")), "{named}");
        assert_eq!(arguments(&named), Some("a1"));
        assert_eq!(arguments(template("").trim()), Some(""));
        assert_eq!(arguments(&(template("a1") + "Never use tabs.")), None);
        assert_eq!(arguments(&format!("{OPENING} a1\nWhat does this line mean?")), None);
    }
}
