//! The records of a Gemini CLI transcript, and the prompts that hooks and transcripts share.

use std::borrow::Cow;

use crate::hosts::Report;
use crate::hosts::history::attachment;
use crate::hosts::json::{Field, fields};
use crate::hosts::prompts::{self, markup};
use crate::model::event::{Author, Event};
use crate::model::id::digest;
use crate::model::status::Cause;
use crate::model::text::Text;

/// The host puts this in the model's mouth after a summary. It is the only sign of a compaction.
const AFTER_SUMMARY: &str = "Got it. Thanks for the additional context!";
pub const FILES_ATTACHED: &str = "\n--- Content from referenced files ---";
const LIMIT_SIGNS: [&str; 5] = ["429", "quota", "exhausted", "rate limit", "usage limit"];
/// How the texts begin that the host records as the user's, outside any turn of theirs.
const HOST_TEXTS: [&str; 7] = [
    "<session_context>",
    "System: ",
    "[System: ",
    "I ran the following shell command:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "<state_snapshot>",
];

fields! {
    /// The header, a message, or a change to what came before.
    #[serde(rename_all = "camelCase")]
    pub struct Record {
        session_id, #[serde(rename = "kind")] session_kind,
        id, timestamp, #[serde(rename = "type")] kind, content, tokens, model,
        #[serde(rename = "$set")] set,
        #[serde(rename = "$patch")] patch,
        #[serde(rename = "$rewindTo")] rewind_to;
        tool_calls: Option<Vec<ToolCall<'a>>>,
    }
}

fields! { #[derive(Clone, Copy)] pub struct ToolCall { id, name, args, status, timestamp, result } }

impl<'a> ToolCall<'a> {
    /// What the model was given as its result.
    pub fn told(&self) -> Cow<'a, str> {
        fields! {
            #[serde(rename_all = "camelCase")]
            struct Part { ; function_response: Option<Envelope<'a>> }
        }
        fields! { struct Envelope { ; response: Response<'a> } }
        fields! { struct Response { output, error } }

        let envelope = self.result.items().find_map(|it: Part| it.function_response);
        let Response { output, error } = envelope.unwrap_or_default().response;
        if error.is_present() { error } else { output }.text()
    }
}

impl<'a> Record<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }

    pub fn text(&self) -> String {
        text_of(self.content)
    }

    /// The files that the user sent with this message. What a tool returned is none of them.
    pub fn attachments(&self) -> Vec<Report> {
        fields! { #[serde(rename_all = "camelCase")] struct Part { inline_data, function_response } }
        fields! { #[serde(rename_all = "camelCase")] struct Inline { mime_type, data } }

        let parts = self.content.items::<Part>();
        let files = parts.take_while(|part| !part.function_response.is_present());
        let files = files.filter_map(|part| part.inline_data.get::<Inline>());
        files.filter_map(|file| attachment::of(&file.mime_type.text(), &file.data.text())).collect()
    }

    /// Whether the model wrote it. A message that the host copies or makes up in the model's name
    /// has a list of parts for its content.
    pub fn is_answer(&self) -> bool {
        self.kind.text() == "gemini"
            && (self.content.json().starts_with('"') || self.tool_calls.is_some())
    }

    pub fn follows_summary(&self) -> bool {
        self.kind.text() == "gemini" && !self.is_answer() && self.text() == AFTER_SUMMARY
    }

    /// The end of the turn, if this is a notice that it broke. Only the terminal UI records those.
    pub fn broken_turn(&self) -> Option<Event> {
        let (cause, message) = match &*self.kind.text() {
            "info" if self.text() == "Request cancelled." => (Cause::User, Text::short("")),
            "error" => {
                let text = Some(self.text()).filter(|text| text.starts_with("[API Error"))?;
                let is_limit = LIMIT_SIGNS.iter().any(|it| text.to_lowercase().contains(it));
                let cause = if is_limit { Cause::Limit } else { Cause::Error };
                (cause, Text::short(text.lines().next()?))
            }
            _ => return None,
        };
        Some(Event::TurnBroke { cause, message, resets_at: None })
    }

    /// Hooks get no call id, so calls that one message repeats to the letter count as one.
    pub fn calls(&self) -> Vec<ToolCall<'a>> {
        let mut seen = std::collections::BTreeSet::new();
        let is_first = |call: &ToolCall<'a>| seen.insert((call.name.json(), call.args.json()));
        self.tool_calls.iter().flatten().copied().filter(is_first).collect()
    }
}

/// A string, a part, or a list of either, joined as the host does it.
pub fn text_of(content: Field) -> String {
    fields! { struct Part { text } }

    let one = |part: Field| part.get::<Part>().map_or(part, |it| it.text).text().into_owned();
    match content.get::<Vec<Part>>() {
        Some(parts) => parts.iter().map(|part| part.text.text()).collect(),
        None if content.json().starts_with('[') => content.items().map(one).collect(),
        None => one(content),
    }
}

/// `text` without what hooks have put around it.
pub fn without_hook_context(text: &str) -> &str {
    markup::without_outer(text, &["hook_context"])
}

/// A prompt and the name of its turn. No hook learns a prompt's id, so the name comes from its
/// text and from `last_answer`, the id of the model's last message before it.
pub fn prompt(raw: &str, has_files: bool, last_answer: &str) -> Option<(String, Report)> {
    let text = without_hook_context(raw);
    let text = text.split_once(FILES_ATTACHED).map_or(text, |(typed, _)| typed);
    if text.is_empty() && !has_files || HOST_TEXTS.iter().any(|lead| text.starts_with(lead)) {
        return None;
    }
    let name = digest(&[last_answer.as_bytes(), text.as_bytes()], 10);
    // A command that opens the session may come before the host has loaded it, and so as typed.
    let mut report = prompts::report(text, Some(name.clone()), false);
    // The host's own way of keeping the model going.
    if let (Report::Event(Event::Prompt(prompt)), "Please continue.") = (&mut report, text) {
        prompt.author = Author::Host;
    }
    Some((name, report))
}
