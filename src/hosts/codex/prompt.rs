//! Prompts, read alike from hooks and transcripts.

use std::path::Path;

use crate::hosts::json::fields;
use crate::hosts::{Output, Report, Tool};
use crate::model::event::{Author, Event, Prompt};
use crate::model::text::Text;
use crate::system::files::read_text;

/// What the host submits when the user accepts a plan, in the same context and in a cleared one.
const ACCEPTED: &str = "Implement the plan.";
const ACCEPTED_FILE: (&str, &str) = ("Read the approved plan at ", " and implement it.");
/// The desktop app and the IDE extension send the plan itself after these words.
const ACCEPTED_IN_FULL: &str = "PLEASE IMPLEMENT THIS PLAN:\n";
/// How the context begins that they put before a request, and what ends it.
const CONTEXT: [&str; 3] =
    ["# Context from my IDE setup:", "# Files mentioned by the user", "<in-app-browser-context"];
const REQUEST_MARKERS: [&str; 2] = ["\n## My request for Codex:", "\n## My request:"];

/// `proposed` gives the plan that the turn before ended with.
pub fn reports(
    text: &str,
    turn: Option<String>,
    planning: bool,
    proposed: impl FnOnce() -> Option<Text>,
) -> Vec<Report> {
    let text = typed(text);
    if let Some(arguments) = invocation(text) {
        return vec![Report::Invoked { turn, arguments: arguments.to_owned(), planning }];
    }
    let plan = match text.strip_prefix(ACCEPTED_IN_FULL) {
        Some(plan) => Some(Text::user(plan)),
        None if text == ACCEPTED => proposed(),
        None => plan_file(text),
    };
    let (author, text, events) = if let Some(plan) = plan {
        let opening = text.lines().next().unwrap_or_default();
        (Author::Host, opening, vec![Event::PlanAccepted { plan }])
    } else if let Some((answers, added)) = question_replies(text) {
        (if added.is_empty() { Author::Host } else { Author::User }, added, answers)
    } else if let Some(order) = delegation(text) {
        (Author::Agent, order, Vec::new())
    } else {
        (Author::User, text, Vec::new())
    };
    let prompt = Event::Prompt(Prompt { turn, author, text: Text::user(text), planning });
    [prompt].into_iter().chain(events).map(Report::Event).collect()
}

/// A prompt without the context that an IDE or the desktop app has put before it.
pub fn typed(prompt: &str) -> &str {
    let text = prompt.trim();
    let markers = REQUEST_MARKERS.iter().filter(|_| CONTEXT.iter().any(|it| text.starts_with(it)));
    // The first one counts, as what the user typed may quote another.
    let requests = markers.filter_map(|marker| Some(text.split_once(marker)?.1));
    requests.max_by_key(|request| request.len()).map_or(text, str::trim_start)
}

/// The user's answers to questions that did not hold up the turn, and any words after them.
fn question_replies(text: &str) -> Option<(Vec<Event>, &str)> {
    fields! { struct Answer { question, answer } }

    let list = text.strip_prefix("<send_user_message_question_reply>")?;
    let (list, added) =
        list.rsplit_once("</send_user_message_question_reply>").unwrap_or((list, ""));
    let answered = |reply: &Answer| {
        let answer = Text::user(&reply.answer.string()?);
        Some(Event::Answered { question: Text::long(&reply.question.text()), answer })
    };
    let replies: Vec<Answer> = serde_json::from_str(list).ok()?;
    Some((replies.iter().filter_map(answered).collect(), added.trim()))
}

/// What the agent of another thread asks of this one.
fn delegation(text: &str) -> Option<&str> {
    let inside = text.strip_prefix("<codex_delegation>")?.strip_suffix("</codex_delegation>")?;
    let input = || Some(inside.split_once("<input>")?.1.rsplit_once("</input>")?.0);
    Some(input().unwrap_or(inside))
}

/// In the sandbox `rethread resume --print` cannot record that the session has the task, so the
/// brief that it printed is reported as a prompt of ours, which does.
pub fn printed_brief(tool: &Tool, output: &Output, turn: Option<String>) -> Option<Report> {
    let Tool::Shell { command, .. } = tool else { return None };
    // A second briefing would drop what a supervisor asked for with the first.
    let is_resume = command.contains("rethread resume") && !command.contains("--ack");
    let output = is_resume.then(|| output.text())?;
    let opens_brief = |line: &&str| {
        ["[rethread] Resume task ", "[rethread] Start task "].iter().any(|it| line.starts_with(it))
    };
    let first = output.lines().take(4).find(opens_brief)?;
    // Without its last line the brief was printed only in part, and so the hook gives it whole.
    let last = output.lines().rfind(|line| *line == "[rethread] End of brief.");
    let text = Text::short(&format!("{first}\n{}", last.unwrap_or_default()));
    Some(Report::Event(Event::Prompt(Prompt { turn, author: Author::Us, text, planning: false })))
}

/// The arguments of our skill. The desktop app sends its name as a link, and `exec` takes a slash.
fn invocation(text: &str) -> Option<&str> {
    let linked = || Some(text.strip_prefix("[$rethread](")?.split_once(')')?.1);
    let rest = text.strip_prefix(['$', '/']).and_then(|it| it.strip_prefix("rethread"));
    let rest = rest.or_else(linked)?;
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| rest.trim_start())
}

fn plan_file(text: &str) -> Option<Text> {
    let path = Path::new(text.strip_prefix(ACCEPTED_FILE.0)?.strip_suffix(ACCEPTED_FILE.1)?);
    path.ancestors().nth(2).filter(|folder| folder.ends_with("attachments"))?;
    Some(Text::user(&read_text(path).ok()??))
}

/// The names that `text` mentions as `$name`, which is how a skill is loaded.
pub fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let is_end = |c: char| !(c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    let names = text.split('$').skip(1).filter_map(move |rest| rest.split(is_end).next());
    names.filter(|name| !matches!(*name, "" | "rethread"))
}
