//! What a hook's payload lacks and the end of the transcript has.

use std::path::Path;
use std::time::Duration;

use super::record::Record;
use crate::hosts::copilot::tool::{self, Trailer};
use crate::hosts::history::jsonl;

const SIZES: [u64; 3] = [32 * 1024, 256 * 1024, 4 * 1024 * 1024];
/// The host writes its records a moment after they happen. This bounds the wait for them.
const POLLS: u32 = 40;
const POLL: Duration = Duration::from_millis(25);

/// Whether the transcript has come as far as the hooks that are told of a turn's end.
fn has_caught_up(transcript: &Path) -> bool {
    let is_stopping = jsonl::find_last(transcript, &SIZES[..1], |line| {
        let record = Record::parse(line).filter(|it| it.data.hook_type.text() == "agentStop")?;
        Some(record.kind.text() == "hook.start")
    });
    is_stopping == Some(true)
}

/// The agent's last words, if they end the turn that is ending now.
pub fn reply(transcript: &Path) -> Option<String> {
    for _ in (0..POLLS).take_while(|_| transcript.exists() && !has_caught_up(transcript)) {
        std::thread::sleep(POLL);
    }
    jsonl::find_last(transcript, &SIZES, |line| {
        let record = Record::parse(line).filter(|it| !it.agent_id.is_present())?;
        match &*record.kind.text() {
            "assistant.message" if record.is_reply() => Some(record.data.content.string()),
            "assistant.message" | "user.message" => Some(None),
            _ => None,
        }
    })?
}

/// The hooks' id for the call whose command went on in `shell`.
pub fn call_left_running(transcript: &Path, shell: &str) -> Option<String> {
    // A later call that only read the output has the same trailer, but no command.
    let mut calls = Vec::new();
    jsonl::find_last(transcript, &SIZES, |line| {
        let record = Record::parse(line)?;
        let (id, input) = (record.data.tool_call_id.string()?, record.data.arguments);
        if Trailer::of(&record.returned()).is_some_and(|it| it.goes_on && it.shell == Some(shell)) {
            calls.push(id.clone());
        }
        let is_start = calls.contains(&id) && input.field("command").is_present();
        is_start.then(|| tool::call_id(input, record.agent_id.string().as_deref()))
    })
}
