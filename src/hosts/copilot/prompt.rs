//! What Copilot CLI submits as a prompt. A hook sees a slash command only as its skill's text.

use crate::hosts::Report;
use crate::hosts::prompts::{self, markup::without_outer};
use crate::model::event::{Author, Event, Prompt};
use crate::model::text::Text;

pub fn reports(text: &str, turn: Option<String>, planning: bool) -> Vec<Report> {
    let text = text.trim();
    if text.starts_with("<system_") && without_outer(text, &["system_notification"]).is_empty() {
        let (author, text) = (Author::Host, Text::user(text));
        return vec![Report::Event(Event::Prompt(Prompt { turn, author, text, planning }))];
    }
    let Some((name, body, after)) = skill_in(text) else {
        return vec![prompts::report(text, turn, planning)];
    };
    if let Some(arguments) = our_arguments(body).filter(|_| name.starts_with("rethread")) {
        return vec![Report::Invoked { turn, arguments: arguments.trim().into(), planning }];
    }
    // What the user typed is put at the end, unless the skill has a place for it.
    let (body, typed) = body.split_once("\n\nARGUMENTS: ").unwrap_or((body, ""));
    vec![
        prompts::report(format!("/{name} {typed}{after}").trim(), turn, planning),
        Report::Event(Event::SkillLoaded { name: Text::short(name) }),
        Report::Event(Event::Expanded { text: Text::user(body.trim()) }),
    ]
}

/// The prompt as hooks get it, if what the model was `sent` is a skill that the user called.
pub fn expanded_skill(sent: &str) -> Option<&str> {
    let text = without_outer(sent, &["current_datetime", "system_reminder"]);
    skill_in(text).map(|_| text)
}

/// The name and the text of the skill that `prompt` calls, and what follows that text.
fn skill_in(prompt: &str) -> Option<(&str, &str, &str)> {
    let (name, rest) =
        prompt.strip_prefix("The user explicitly invoked the \"/")?.split_once('"')?;
    let (_, rest) = rest.split_once("<skill-context")?.1.split_once('>')?;
    let (body, after) = rest.rsplit_once("</skill-context>")?;
    Some((name, body, after))
}

/// The host also loads the command that is written for Claude Code, and both end in these words.
fn our_arguments(body: &str) -> Option<&str> {
    Some(body.split_once("`rethread resume --print")?.1.rsplit_once("` and follow")?.0)
}
