//! Messages, which have one shape in the history, in the extension's events and in JSON output.

use crate::hosts::Report;
use crate::hosts::headless::Fault;
use crate::hosts::history::attachment;
use crate::hosts::json::fields;
use crate::hosts::report::stopped_by_user;
use crate::model::event::Event;
use crate::model::status::Cause;
use crate::model::text::Text;

/// What the host says in place of the response when a ChatGPT subscription is used up.
const SUBSCRIPTION_LIMIT: &str = "You have hit your ChatGPT usage limit";

fields! {
    #[serde(rename_all = "camelCase")]
    pub struct Message {
        role, content, timestamp, usage, stop_reason, error_message,
        tool_call_id, tool_name, is_error, exit_code, nested_calls, tools_added, tools_removed,
    }
}

fields! {
    #[serde(rename_all = "camelCase")]
    pub struct Block { #[serde(rename = "type")] kind, text, id, name, arguments, data, mime_type }
}

impl Message<'_> {
    pub fn blocks(&self) -> impl Iterator<Item = Block<'_>> {
        self.content.items()
    }

    /// Its text, without the model's thinking.
    pub fn words(&self) -> String {
        let texts = || self.blocks().filter_map(|block| block.text.string());
        self.content.string().unwrap_or_else(|| Vec::from_iter(texts()).join("\n"))
    }

    pub fn attachments(&self) -> impl Iterator<Item = Report> {
        self.blocks().filter_map(|it| attachment::of(&it.mime_type.text(), &it.data.text()))
    }

    /// The size of the context.
    pub fn input_tokens(&self) -> u64 {
        self.usage.sum(&["input", "cacheRead", "cacheWrite"])
    }

    /// Whether the model has ended its turn with this message.
    pub fn is_reply(&self) -> bool {
        matches!(&*self.stop_reason.text(), "stop" | "length")
            && self.blocks().all(|block| block.kind.text() != "toolCall")
    }

    /// How this message breaks the turn off, if it does. `status` is that of the provider's last
    /// response, where it is known.
    pub fn broken(&self, status: Option<u16>) -> Option<Event> {
        let cause = match (&*self.stop_reason.text(), self.fault(status)) {
            ("aborted", _) => return Some(stopped_by_user()),
            ("error", Fault::Limit) => Cause::Limit,
            ("error", _) => Cause::Error,
            _ => return None,
        };
        let message = Text::short(&self.error_message.text());
        Some(Event::TurnBroke { cause, message, resets_at: None })
    }

    /// The host keeps an error only as text, whose first number is the HTTP status if it has one.
    pub fn fault(&self, status: Option<u16>) -> Fault {
        let text = self.error_message.text();
        if text.starts_with(SUBSCRIPTION_LIMIT) {
            return Fault::Limit;
        }
        let first = text.split(|it: char| !it.is_alphanumeric()).find_map(|it| it.parse().ok());
        let stated = first.filter(|number| (400..600).contains(number));
        stated.or(status).map_or(Fault::Other, Fault::of_status)
    }
}
