//! Shortcuts past the bulk of a transcript, for lines laid out just as the host writes them. Any
//! other line is parsed in full. A pattern with a bare quote cannot match inside a JSON string.

use memchr::memmem::Finder;

use crate::hosts::Output;
use crate::hosts::skim::{patterns, word};

/// The keys that say what a record is stand within this many bytes of its start.
const HEAD: usize = 320;

/// What must stand before two of the patterns. It is no part of them, as a long one is slow to find.
const OWN: &[u8] = br#""isSidechain":false,"#;
const USERS: &[u8] = br#""type":"user","message":{"role":"user","#;

patterns! {
    ATTACHMENT = r#""attachment":{"type":""#;
    STARTED_ID = r#""toolUseId":""#;
    SUCCESS_ID = r#""content":[{"tool_use_id":""#;
    MESSAGE_END = r#"}]},"uuid":""#;
    NEXT_BLOCK = r#"},{""#;
    RESPONSE = r#","toolUseResult":"#;
    STDOUT_END = r#"","stderr":""#;
    FORKED = r#""forkedFrom":{"#;
}

/// What the start of a line gives away.
pub enum Glance<'a> {
    Useless,
    CallStarted { id: &'a str },
    Success { id: &'a str },
    Other,
}

pub fn glance(line: &[u8]) -> Glance<'_> {
    let head = &line[..line.len().min(HEAD)];
    let after = |before: &[u8], key: &Finder| {
        let at = key.find(head).filter(|at| head[..*at].ends_with(before))?;
        word(&head[at + key.needle().len()..])
    };
    match head.strip_prefix(br#"{"type":""#).and_then(word) {
        Some("call-started") => {
            after(b"", &STARTED_ID).map_or(Glance::Useless, |id| Glance::CallStarted { id })
        }
        Some("progress") => Glance::Other,
        Some(kind) if is_bookkeeping(kind) => Glance::Useless,
        Some(_) => Glance::Other,
        None if after(OWN, &ATTACHMENT).is_some_and(|kind| kind != "queued_command") => {
            Glance::Useless
        }
        None => after(USERS, &SUCCESS_ID).map_or(Glance::Other, |id| Glance::Success { id }),
    }
}

/// The types that are known to hold nothing of the conversation.
pub fn is_bookkeeping(kind: &str) -> bool {
    const KINDS: [&str; 9] = [
        "summary",
        "progress",
        "last-prompt",
        "tools-used",
        "mode",
        "permission-mode",
        "cost-state",
        "atis-latch",
        "call-started",
    ];
    KINDS.contains(&kind)
        || kind.starts_with("api-request")
        || kind.starts_with("file-history-")
        || kind.ends_with("-snapshot")
        || kind.ends_with("-title")
}

/// A line that [`Glance::Success`] was said of, without the two copies of the tool's output, and
/// the last lines of a command's.
pub fn without_output(line: &[u8], is_command: bool) -> Option<(Vec<u8>, Option<Output>)> {
    let id = SUCCESS_ID.find(line)? + SUCCESS_ID.needle().len();
    let (head, rest) = line.split_at(id + word(&line[id..])?.len() + 1);
    let (content, rest) = rest.split_at(MESSAGE_END.find(rest)?);
    let (middle, response) = rest.split_at(RESPONSE.find(rest)?);
    let is_copy = FORKED.find(&line[line.len().saturating_sub(HEAD)..]).is_some();
    if is_copy || content.ends_with(br#""is_error":true"#) || NEXT_BLOCK.find(content).is_some() {
        return None;
    }
    if !is_command {
        return Some(([head, middle, b"}"].concat(), None));
    }
    let opening = br#","toolUseResult":{"stdout":""#;
    let response = response.strip_prefix(opening)?;
    let (stdout, rest) = response.split_at(STDOUT_END.find(response)?);
    Some(([head, middle, opening, rest].concat(), Some(Output::end_of(stdout)?)))
}
