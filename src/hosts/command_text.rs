//! What `/rethread` expands to, in hosts that show us only the expansion.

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

/// The command's arguments, if `prompt` is its expansion.
pub fn arguments(prompt: &str) -> Option<&str> {
    Some(prompt.strip_prefix(OPENING)?.lines().next().unwrap_or_default().trim())
}
