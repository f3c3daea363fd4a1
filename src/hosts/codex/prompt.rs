//! Prompts, read alike from hooks and transcripts.

use std::path::Path;

use crate::hosts::{Output, Report, Tool};
use crate::model::event::{Author, Event, Prompt};
use crate::model::text::Text;
use crate::system::files::read_text;

/// What the host submits when the user accepts a plan, in the same context and in a cleared one.
const ACCEPTED: &str = "Implement the plan.";
const ACCEPTED_FILE: (&str, &str) = ("Read the approved plan at ", " and implement it.");
pub const RESUME: &str = "rethread resume";

/// `proposed` gives the plan that the turn before ended with.
pub fn reports(
    text: &str,
    turn: Option<String>,
    planning: bool,
    proposed: impl FnOnce() -> Option<Text>,
) -> Vec<Report> {
    let text = text.trim();
    if let Some(arguments) = invocation(text) {
        return vec![Report::Invoked { turn, arguments: arguments.to_owned(), planning }];
    }
    let plan = if text == ACCEPTED { proposed() } else { plan_file(text) };
    let author = if plan.is_some() { Author::Host } else { Author::User };
    let prompt = Event::Prompt(Prompt { turn, author, text: Text::user(text), planning });
    let accepted = plan.map(|plan| Event::PlanAccepted { plan });
    [prompt].into_iter().chain(accepted).map(Report::Event).collect()
}

/// In the sandbox `rethread resume --print` cannot record that the session has the task, so the
/// brief that it printed is reported as a prompt of ours, which does.
pub fn printed_brief(tool: &Tool, output: &Output, turn: Option<String>) -> Option<Report> {
    let Tool::Shell { command, .. } = tool else { return None };
    // A second briefing would drop what a supervisor asked for with the first.
    let is_resume = command.contains(RESUME) && !command.contains("--ack");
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
    Some(Text::long(&read_text(path).ok()??))
}

/// The names that `text` mentions as `$name`, which is how a skill is loaded.
pub fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let is_end = |c: char| !(c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    let names = text.split('$').skip(1).filter_map(move |rest| rest.split(is_end).next());
    names.filter(|name| !matches!(*name, "" | "rethread"))
}
