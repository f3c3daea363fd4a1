//! How a call ended, which hooks and transcripts tell in the same words.

use crate::hosts::json::{Field, fields};
use crate::hosts::tools::{CallEnd, Kind, question};
use crate::hosts::{Output, Report};
use crate::model::event::{Event, Outcome};
use crate::model::text::Text;

/// The host's words for a command that did not run its course.
const OPENINGS: [(&str, Outcome); 3] = [
    ("Command was cancelled by user", Outcome::Stopped),
    ("Background shell started", Outcome::Backgrounded),
    ("Foreground command \"", Outcome::Backgrounded),
];

/// `text` is what the model is given. A command that exits 1 is not always an error to the host.
pub fn call_end(kind: Kind, text: &str, is_error: bool) -> CallEnd {
    match kind {
        Kind::Command => command_end(text, is_error),
        _ if is_error => CallEnd::with(Outcome::Failed, text),
        Kind::BackgroundCommand => CallEnd::of(Outcome::Backgrounded),
        Kind::Unlisted => CallEnd::with(Outcome::Succeeded, Output::returned(text)),
        Kind::Listed => CallEnd::of(Outcome::Succeeded),
    }
}

fn command_end(text: &str, is_error: bool) -> CallEnd {
    if let Some((_, outcome)) = OPENINGS.iter().find(|(opening, _)| text.starts_with(opening)) {
        return CallEnd::of(*outcome);
    }
    // The output stands between the host's own lines, and may hold any of them too.
    let framed = text.rsplit_once("\nExit Code: ").filter(|_| !text.starts_with("Command timed"));
    let (before, after) = framed.unwrap_or((text, ""));
    let output = before.split_once("\nOutput: ").map_or(before, |(_, output)| output);
    let output = output.strip_suffix("\nError: (none)").unwrap_or(output);
    let exit = after.split_once("\nSignal: ").and_then(|(code, _)| code.parse().ok());
    match exit.filter(|code| *code != 0 || !is_error) {
        None if is_error => CallEnd::with(Outcome::Failed, output),
        exit => CallEnd::by_exit(exit, output.trim_start_matches("(empty)").into()),
    }
}

/// The answers or the accepted plan in what the user was shown, `display`, of a call that `asked`.
pub fn decisions(asked: &[Text], display: Field) -> Vec<Report> {
    fields! { struct Shown { #[serde(rename = "type")] kind, answers, plan, message } }
    fields! { struct Answer { question, answer } }

    let shown: Shown = display.or_default();
    let answered = |it: Answer| question::answered(asked, &it.question.text(), &it.answer.text());
    match &*shown.kind.text() {
        "ask_user_question_answers" => shown.answers.items().filter_map(answered).collect(),
        "plan_summary" if shown.message.text().starts_with("User approved") => {
            vec![Report::Event(Event::PlanAccepted { plan: Text::user(&shown.plan.text()) })]
        }
        _ => Vec::new(),
    }
}
