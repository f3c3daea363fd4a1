//! How a call ended, read from the text that the model is given.

use std::path::Path;

use serde_json::Value;

use super::history::record::without_hook_context;
use crate::hosts::json::Field;
use crate::hosts::tools::{CallEnd, question};
use crate::hosts::{Output, Report};
use crate::model::event::{Event, Outcome};
use crate::model::text::Text;
use crate::system::files::read_text;

/// The host's words for a call that did not run its course.
const OPENINGS: [(&str, Outcome); 11] = [
    ("Tool execution blocked", Outcome::Denied),
    ("Tool execution denied", Outcome::Denied),
    ("Tool execution for ", Outcome::Denied),
    ("[Operation Cancelled] Reason: User denied", Outcome::Rejected),
    ("User dismissed ask_user", Outcome::Rejected),
    ("Plan rejected.", Outcome::Rejected),
    ("[Operation Cancelled]", Outcome::Stopped),
    ("Command was cancelled by user", Outcome::Stopped),
    ("Command was automatically cancelled", Outcome::Failed),
    ("Command moved to background", Outcome::Backgrounded),
    ("Command is running in background", Outcome::Backgrounded),
];

pub struct Finished<'a> {
    pub name: &'a str,
    pub input: Field<'a>,
    pub text: &'a str,
    /// The host calls it an error, which it does not for a command that fails.
    pub is_error: bool,
    /// It is a tool that we do not know, so only its result says what it did.
    pub is_unlisted: bool,
}

impl Finished<'_> {
    /// What `report` makes of the call's end, and then the answers or the plan in its text.
    pub fn reports(self, report: impl FnOnce(CallEnd) -> Vec<Report>) -> Vec<Report> {
        let text = without_hook_context(self.text);
        let text = text.strip_prefix("<untrusted_context>\n").unwrap_or(text);
        let text = text.strip_suffix("\n</untrusted_context>").unwrap_or(text);
        let (outcome, exit, output) = self.ending(text);
        let events = if outcome == Outcome::Succeeded { self.events(text) } else { Vec::new() };
        let output = if self.is_unlisted { Output::returned(output) } else { output.into() };
        let reports = report(CallEnd { outcome, exit, output });
        reports.into_iter().chain(events.into_iter().map(Report::Event)).collect()
    }

    fn ending<'t>(&self, text: &'t str) -> (Outcome, Option<i32>, &'t str) {
        let is_hosts = is_told_by_host(self.name, self.is_error);
        match OPENINGS.iter().find(|(opening, _)| is_hosts && text.starts_with(opening)) {
            Some((_, Outcome::Rejected)) => (Outcome::Rejected, None, feedback(text)),
            Some((_, outcome)) => (*outcome, None, text),
            None if self.name == "run_shell_command" => command_ending(text, self.is_error),
            None if self.is_error => (Outcome::Failed, None, text),
            None => (Outcome::Succeeded, None, if self.is_unlisted { text } else { "" }),
        }
    }

    fn events(&self, text: &str) -> Vec<Event> {
        match self.name {
            "ask_user" => {
                let given: Value = serde_json::from_str(text).unwrap_or_default();
                let answered = |(index, question): (usize, &String)| {
                    let answer = Text::user(given["answers"][index.to_string()].as_str()?);
                    Some(Event::Answered { question: Text::long(question), answer })
                };
                question::each(self.input.field("questions"))
                    .iter()
                    .enumerate()
                    .filter_map(answered)
                    .collect()
            }
            "exit_plan_mode" => Vec::from_iter(accepted_plan(text)),
            _ => Vec::new(),
        }
    }
}

/// Whether the text says anything of how a call went. What another tool returns may be a file's
/// text, which can begin with anything.
pub fn is_told_by_host(name: &str, is_error: bool) -> bool {
    is_error || matches!(name, "run_shell_command" | "ask_user" | "exit_plan_mode")
}

/// The host's own lines follow the output, each only if it has something to say. Older releases
/// write them all, and the command and its folder before the output.
fn command_ending(text: &str, is_error: bool) -> (Outcome, Option<i32>, &str) {
    let mut output = text;
    let mut take = |key: &str| {
        let (rest, last) = output.rsplit_once('\n')?;
        let value = last.strip_prefix(key)?;
        output = rest.trim_end();
        Some(value.trim_end_matches(']'))
    };
    // This spelling closes an output that was cut for its length.
    let after_cut = take("[Exit Code: ");
    take("Process Group PGID: ");
    take("Background PIDs: ");
    let signalled = take("Signal: ").is_some_and(|signal| !matches!(signal, "0" | "(none)"));
    let exit = take("Exit Code: ").or(after_cut).and_then(|code| code.parse().ok());
    take("Error: (none)");
    let after_command = || Some(output.strip_prefix("Command: ")?.split_once("\nOutput: ")?.1);
    let output = output.strip_prefix("Output: ").or_else(after_command).unwrap_or(output);
    if exit.is_some_and(|code| code != 0) || signalled || is_error {
        (Outcome::Failed, exit, output)
    } else {
        (Outcome::Succeeded, Some(0), output)
    }
}

fn feedback(text: &str) -> &str {
    let words = text.strip_prefix("Plan rejected. User feedback: ").unwrap_or_default();
    words.rsplit_once("\n\nThe plan is stored at: ").map_or(words, |(words, _)| words)
}

fn accepted_plan(text: &str) -> Option<Event> {
    let path =
        text.strip_prefix("Plan approved.")?.split_once("is stored at: ")?.1.lines().next()?;
    let plan = path.ends_with(".md").then(|| read_text(Path::new(path)).ok()?).flatten();
    Some(Event::PlanAccepted { plan: Text::user(plan.as_deref().unwrap_or(path)) })
}
