//! Prompts and the host's notices, read alike from hooks and transcripts.

use crate::hosts::Report;
use crate::model::event::{Author, Event, Outcome, Prompt};
use crate::model::text::Text;

const TASK_NOTICE: &str = "<task-notification>";
/// How the texts begin that the host sends down the same path as the user's.
const HOST_NOTICES: [&str; 5] = [
    TASK_NOTICE,
    "<teammate-message",
    "<cross-session-message",
    "<channel source=",
    "<agent-message",
];

pub struct Submitted<'a> {
    pub text: &'a str,
    pub turn: Option<String>,
    pub planning: bool,
    /// Something besides the text says that no person typed it.
    pub by_host: bool,
}

impl Submitted<'_> {
    pub fn reports(self) -> Vec<Report> {
        let Self { text, turn, planning, by_host } = self;
        let text = match slash_command(text) {
            // The second is its name in our plugin.
            Some(("rethread" | "rethread:resume", arguments)) => {
                return vec![Report::Invoked { turn, arguments: arguments.to_owned(), planning }];
            }
            // A transcript does not keep the spacing after the name.
            Some((name, arguments)) => &format!("/{name} {arguments}"),
            None => text.trim_start(),
        };
        let (author, kept) = if by_host || HOST_NOTICES.iter().any(|it| text.starts_with(it)) {
            (Author::Host, Text::long(text))
        } else {
            (Author::User, Text::user(text))
        };
        let prompt = Report::Event(Event::Prompt(Prompt { turn, author, text: kept, planning }));
        let notices = text.starts_with(TASK_NOTICE).then(|| text.split(TASK_NOTICE));
        [prompt].into_iter().chain(notices.into_iter().flatten().filter_map(late_result)).collect()
    }
}

/// The name and the arguments of `/name arguments`.
pub fn slash_command(text: &str) -> Option<(&str, &str)> {
    let line = text.trim().strip_prefix('/')?;
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (!name.is_empty() && !name.contains('/')).then_some((name, arguments.trim_start()))
}

/// What stands between `<tag>` and `</tag>`.
pub fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0)
}

/// How a call that went to the background ended.
fn late_result(notice: &str) -> Option<Report> {
    let outcome = match tagged(notice, "status")? {
        "completed" => Outcome::Succeeded,
        "failed" => Outcome::Failed,
        "killed" | "stopped" => Outcome::Stopped,
        _ => return None,
    };
    let summary = tagged(notice, "summary").unwrap_or_default();
    let exit = summary.rsplit_once("exit code ").map(|(_, code)| code.trim_end_matches(')'));
    Some(Report::Result {
        id: tagged(notice, "tool-use-id")?.to_owned(),
        tool: None,
        outcome,
        exit: exit.and_then(|code| code.parse().ok()),
        output: summary.into(),
    })
}
