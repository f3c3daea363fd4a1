//! How a background command or subagent ended, from the host's notice or from a tool that asks.

use crate::hosts::prompts::markup::tagged;
use crate::hosts::{Output, Report};
use crate::model::event::{Event, Outcome};
use crate::model::text::Text;

/// Each tag that a notice may have, with the tag of the job's id in it. Current releases use the
/// first.
const NOTICES: [(&str, &str); 3] = [
    ("<task-notification>", "task-id"),
    ("<agent-notification>", "agent-id"),
    ("<bash-notification>", "shell-id"),
];

pub struct JobEnd {
    /// The host's id for the job.
    pub job: String,
    /// The call that started it. Older releases do not say.
    pub call: Option<String>,
    pub outcome: Outcome,
    pub exit: Option<i32>,
    pub output: Output,
    /// A subagent's final report.
    pub reply: Option<Text>,
}

impl JobEnd {
    pub fn reports(self) -> impl Iterator<Item = Report> {
        let Self { job, call, outcome, exit, output, reply } = self;
        let ended = reply.map(|reply| Report::Event(Event::SubagentEnded { id: job, reply }));
        let result = call.map(|id| Report::Result { id, tool: None, outcome, exit, output });
        ended.into_iter().chain(result)
    }
}

pub fn is_notice(text: &str) -> bool {
    NOTICES.iter().any(|(tag, _)| text.starts_with(tag))
}

/// The jobs whose end the prompt `text` announces.
pub fn announced(text: &str) -> Vec<JobEnd> {
    let Some((tag, id)) = NOTICES.iter().find(|(tag, _)| text.starts_with(tag)) else {
        return Vec::new();
    };
    let read = |notice: &str| {
        let summary = tagged(notice, "summary").unwrap_or_default();
        let exit = summary.rsplit_once("exit code ").map(|(_, code)| code.trim_end_matches(')'));
        Some(JobEnd {
            job: tagged(notice, id).unwrap_or_default().to_owned(),
            call: tagged(notice, "tool-use-id").map(str::to_owned),
            outcome: outcome(tagged(notice, "status")?)?,
            exit: exit.and_then(|code| code.parse().ok()),
            output: summary.into(),
            reply: tagged(notice, "result").map(Text::long),
        })
    };
    text.split(tag).filter_map(read).collect()
}

/// None while the job runs.
pub fn outcome(status: &str) -> Option<Outcome> {
    match status {
        "completed" => Some(Outcome::Succeeded),
        "failed" => Some(Outcome::Failed),
        "killed" | "stopped" => Some(Outcome::Stopped),
        _ => None,
    }
}
