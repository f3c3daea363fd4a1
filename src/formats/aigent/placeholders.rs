//! Recognises text that fills a capsule's field without being a real objective, step or wait.
//!
//! aigent-os refuses a capsule with such text, so we neither show it nor write it.

/// What a harness injects, and an autosave may take for the user's request.
const INJECTED: [&str; 11] = [
    "[supervisor-resume]",
    "[refresh-cycle]",
    "[auto-pull]",
    "[context-refresh",
    "[capsule-request]",
    "[room from ",
    "[inbox",
    "# autonomous loop check",
    "autonomous loop tick",
    "<task-notification>",
    "[system notification",
];

/// Talk about resuming, with `the`, `is` and the like left out.
const CEREMONY: [&str; 7] = [
    "re-read turn state",
    "reread turn state",
    "resume from latest session log",
    "resume complete",
    "receipt written",
    "resume-ack",
    "comply with supervisor-resume instruction",
];
const OPTIONAL_WORDS: [&str; 6] = ["the", "any", "is", "was", "now", "active"];

/// What the Stop hook writes when it has captured nothing.
const PLACEHOLDERS: [&str; 5] = [
    "no concrete next action was captured",
    "in-flight work (auto-captured",
    "unknown: no human objective was captured",
    "unknown: no operator objective was captured",
    "re-derive the next action from the live memory",
];

/// Our `waiting_on` when there is no wait, since aigent-os refuses an empty one.
pub const NO_WAIT: &str = "Nothing; take the next action";

pub fn is_objective(text: &str) -> bool {
    let text = opening(text);
    !text.is_empty() && !INJECTED.iter().chain(&PLACEHOLDERS).any(|start| text.starts_with(start))
}

pub fn is_step(text: &str) -> bool {
    let text = opening(text);
    let words: Vec<_> = text.split(' ').filter(|word| !OPTIONAL_WORDS.contains(word)).collect();
    let essence = words.join(" ");
    let begins = |start: &&str| {
        essence.strip_prefix(start).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    is_objective(&text) && !CEREMONY.iter().any(begins)
}

pub fn is_wait(text: &str) -> bool {
    let text = opening(text);
    let empty = ["", "null", "none", "nothing", "n/a", "-", "nada"];
    !empty.contains(&text.trim_end_matches('.'))
        && !text.starts_with("unknown:")
        && !text.eq_ignore_ascii_case(NO_WAIT)
}

fn opening(text: &str) -> String {
    crate::model::text::one_line(text, 100).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ceremony_is_no_step_but_work_that_sounds_like_it_is() {
        for text in ["Resume is now complete.", " The receipt was written", "RESUME-ACK 7", ""] {
            assert!(!is_step(text), "{text}");
        }
        for text in ["Resume completed uploads", "Write the receipt", "Re-read the spec"] {
            assert!(is_step(text), "{text}");
        }
    }
}
