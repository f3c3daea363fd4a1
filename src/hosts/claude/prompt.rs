//! What arrives as a prompt, and whose words it is. Hooks and transcripts are read alike.

use super::job;
use crate::hosts::Report;
use crate::hosts::prompts::markup::{tagged, without_outer};
use crate::model::event::{Author, Event, Prompt};
use crate::model::text::Text;

/// The tags of what the host and its IDE extensions put before or after the user's words.
const CONTEXT: [&str; 3] = ["ide_opened_file", "ide_selection", "system-reminder"];
/// How the messages of other agents and programs begin.
const RELAYED: [&str; 4] =
    ["<teammate-message", "<cross-session-message", "<channel source=", "<agent-message"];
/// What the terminal UI submits by itself once a usage limit is over.
const LIMIT_OVER: [&str; 3] = [
    "Your claude.ai usage limit has reset. Continue the task",
    "Your claude.ai usage is available again before the usage-limit reset. Continue the task",
    "You can continue now. Continue the task",
];
const LIMIT_OVER_END: &str = "do not repeat work that is already complete.";

pub struct Submitted<'a> {
    /// What [`typed`] has left of the prompt.
    pub text: &'a str,
    pub turn: Option<String>,
    pub planning: bool,
    pub author: Author,
}

impl Submitted<'_> {
    pub fn report(self) -> Report {
        let Self { text, turn, planning, author } = self;
        // When we are installed as a plugin, the command is `/rethread:resume`.
        if let Some(("rethread" | "rethread:resume", arguments)) = slash_command(text) {
            return Report::Invoked { turn, arguments: arguments.to_owned(), planning };
        }
        let text = if author == Author::Host { Text::long(text) } else { Text::user(text) };
        Report::Event(Event::Prompt(Prompt { turn, author, text, planning }))
    }
}

/// Whose `text` is, where nothing but the text tells.
pub fn author(text: &str) -> Author {
    let opens = |openings: &[&str]| openings.iter().any(|it| text.starts_with(it));
    let is_hosts = job::is_notice(text)
        || opens(&RELAYED)
        || opens(&LIMIT_OVER) && text.ends_with(LIMIT_OVER_END);
    if is_hosts { Author::Host } else { Author::User }
}

/// A prompt as it was typed: without the host's context, and without its tags around a command or
/// a paste.
pub fn typed(prompt: &str) -> String {
    let text = without_outer(prompt, &CONTEXT);
    let recorded = || {
        let name = tagged(text, "command-name").filter(|_| text.starts_with("<command-"))?;
        Some((name.trim_start_matches('/'), tagged(text, "command-args").unwrap_or_default()))
    };
    // A transcript does not keep the spacing after a command's name.
    let text = match recorded().or_else(|| slash_command(text)) {
        Some((name, arguments)) => &format!("/{name} {}", arguments.trim()),
        None => text,
    };
    without_paste_tags(text).trim().to_owned()
}

fn without_paste_tags(mut text: &str) -> String {
    fn first_paste(text: &str) -> Option<[&str; 3]> {
        let (before, rest) = text.split_once("<pasted_content id=\"")?;
        let (id, rest) = rest.split_once("\">")?;
        let (pasted, after) = rest.split_once(&format!("</pasted_content id=\"{id}\">"))?;
        Some([before, pasted.trim_matches('\n'), after])
    }

    let mut kept = String::new();
    while let Some([before, pasted, after]) = first_paste(text) {
        kept.extend([before, pasted]);
        text = after;
    }
    kept + text
}

/// The name and the arguments of `/name arguments`.
pub fn slash_command(text: &str) -> Option<(&str, &str)> {
    let line = text.trim().strip_prefix('/')?;
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (!name.is_empty() && !name.contains('/')).then_some((name, arguments.trim_start()))
}

/// The plan and the user's comment on it, if `text` is how the host opens a cleared context after
/// the user has accepted a plan. Only older releases need this: newer ones record both apart.
pub fn accepted_plan(text: &str) -> Option<(&str, Option<&str>)> {
    const HINTS: [&str; 2] = [
        "\n\nIf this plan can be broken down into multiple independent tasks, consider",
        "\n\nIf you need specific details from before exiting plan mode",
    ];

    let text = text.strip_prefix("Implement the following plan:\n")?;
    let (mut plan, comment) = match text.rsplit_once("\n\nUser feedback on this plan: ") {
        Some((plan, comment)) => (plan, Some(comment)),
        None => (text, None),
    };
    for hint in HINTS {
        plan = plan.rsplit_once(hint).map_or(plan, |(before, _)| before);
    }
    Some((plan, comment))
}

/// The summary in what the host tells the model after a compaction, without the host's directions.
pub fn summary(text: &str) -> Text {
    const DIRECTIONS: [&str; 4] = [
        "\nThe messages after this summary are the most recent",
        "\nPlease continue the conversation from where we left",
        "\nContinue the conversation from where it left off",
        "\nIf you need specific details from before compaction",
    ];

    let preamble = text.strip_prefix("This session is being continued from a previous");
    let text = preamble.and_then(|it| it.split_once('\n')).map_or(text, |(_, rest)| rest);
    let end = DIRECTIONS.iter().filter_map(|it| text.rfind(it)).min().unwrap_or(text.len());
    Text::user(without_outer(&text[..end], &CONTEXT))
}
