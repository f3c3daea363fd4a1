//! Messages and their parts, which the plugin forwards in the shape that the history keeps.

use super::tool::State;
use crate::hosts::history::attachment;
use crate::hosts::json::{Field, fields};
use crate::hosts::report::stopped_by_user;
use crate::hosts::{Report, prompts};
use crate::model::event::Event;
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;

fields! { pub struct Message { role, agent, model, summary, finish, error, tokens, time } }

fields! {
    pub struct Part {
        #[serde(rename = "type")] kind, text, synthetic, ignored, time, url,
        tool, #[serde(rename = "callID")] call_id;
        state: State<'a>,
    }
}

fields! { pub struct Times { completed, start, end } }

/// The host counts milliseconds.
pub fn instant(milliseconds: i64) -> Time {
    Time(milliseconds.saturating_mul(1000))
}

impl Part<'_> {
    /// Its text, unless the host or a plugin put it there.
    pub fn words(&self) -> Option<String> {
        let is_real = !self.synthetic.is_true() && !self.ignored.is_true();
        self.text.string().filter(|_| self.kind.text() == "text" && is_real)
    }

    /// A file that the user sent. One of the project's is only named, in the message's text.
    pub fn attachment(&self) -> Option<Report> {
        attachment::of_url(&self.url.text()).filter(|_| self.kind.text() == "file")
    }
}

impl Message<'_> {
    pub fn completed(&self) -> Option<Time> {
        self.time.or_default::<Times>().completed.get().map(instant)
    }

    /// The prompt that this message of the user's amounts to, given its `words`.
    pub fn prompt(
        &self,
        words: &[String],
        has_files: bool,
        turn: Option<String>,
    ) -> Option<Report> {
        let (text, planning) = (unquoted(words.join("\n").trim()), self.agent.text() == "plan");
        (!text.is_empty() || has_files).then(|| prompts::report(&text, turn, planning))
    }

    pub fn usage(&self) -> Option<Event> {
        let used = input_tokens(self.tokens);
        (used > 0).then_some(Event::Usage { used: Some(used), window: None })
    }
}

/// The size of the context, from the token counts of a message or a step.
pub fn input_tokens(tokens: Field) -> u64 {
    tokens.sum(&["input"]).saturating_add(tokens.field("cache").sum(&["read", "write"]))
}

/// `opencode run` puts quotes around a prompt that has a space in it.
fn unquoted(text: &str) -> String {
    let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let inner = inner.filter(|it| it.contains(' ') && !it.replace("\\\"", "").contains('"'));
    inner.map_or_else(|| text.to_owned(), |inner| inner.replace("\\\"", "\""))
}

/// The name, the HTTP status and the message of an error.
pub fn error_parts(error: Field) -> (String, Option<u16>, Text) {
    let (name, data) = (error.field("name").text().into_owned(), error.field("data"));
    let message = Text::short(data.field("message").string().as_ref().unwrap_or(&name));
    (name, data.field("statusCode").get(), message)
}

/// How `error` ends the turn. None for a full context, which the host compacts to go on.
pub fn broken_by(error: Field) -> Option<Event> {
    let (name, status, message) = error.is_present().then(|| error_parts(error))?;
    let cause = match (&*name, status) {
        ("ContextOverflowError", _) => return None,
        ("MessageAbortedError", _) => return Some(stopped_by_user()),
        (_, Some(402 | 429)) => Cause::Limit,
        _ => Cause::Error,
    };
    Some(Event::TurnBroke { cause, message, resets_at: None })
}
