//! "Where it stands": why and when the task stopped, and where its work is.

use super::attention::paths;
use super::quoting::quote;
use super::section::Section;
use super::{Purpose, Subject, ago, counted, elsewhere, how_it_stopped, unattended};
use crate::git::Commit;
use crate::load::{Drift, Upstream};
use crate::model::session::Turn;

/// How many earlier sessions that were cut off are told of.
const MOST_ATTEMPTS: usize = 3;

pub(super) fn section(subject: &Subject, ceiling: usize) -> Section {
    let (capsule, task) = (subject.capsule, &subject.capsule.task);
    let mut section = Section::new("Where it stands", ceiling, subject.log());
    let when = capsule.last_at().map(|at| format!(" {}", ago(subject.now.since(at))));
    section.item(match subject.purpose {
        Purpose::Compacted => "Your context was compacted. This is your own task.".to_owned(),
        _ => format!("It {}{}.", how_it_stopped(capsule), when.unwrap_or_default()),
    });
    if capsule.is_unseen && !capsule.state().is_closed() {
        section.item(
            "Its session's process cannot be seen from here, so whether it is alive is unknown. \
             Resuming takes the task over. If files change under you, stop and tell the user.",
        );
    }
    if let Some(root) = &subject.elsewhere {
        let root = quote(root, 300);
        section.item(format!(
            "It lives in another worktree, {root}. Work there, or stop and tell the user."
        ));
    }
    if let Some(breakage) = capsule.breakage() {
        if !breakage.message.is_empty() {
            section.item(format!("The host said: {}", quote(&breakage.message, 200)));
        }
        let lifts_at = breakage.resets_at.filter(|at| *at > subject.now);
        section.list(lifts_at.map(|at| format!("That host's limit lifts at {at}.")));
    }
    unattended::attempts(&mut section, task);
    let attended = task.participants.iter().rev().skip(task.runs.attempts.len().max(1));
    let broken = attended.filter_map(|participant| {
        let Turn::Broke(breakage) = &participant.turn else { return None };
        let (host, how) = (participant.journal.host(), breakage.cause.as_predicate());
        Some(format!(
            "An earlier attempt in {host} took {} and {how}.",
            counted(participant.steps as usize, "step")
        ))
    });
    section.list(broken.take(MOST_ATTEMPTS));
    if let Some(at) = task.restarted_at {
        let when = ago(subject.now.since(at));
        section.item(format!("The user restarted it {when}: progress before that is void."));
    }
    if capsule.skipped > 0 {
        let count = capsule.skipped;
        section
            .item(format!("{count} damaged record(s) were skipped, so something may be missing."));
    }
    section.list(branch(subject.drift));
    let commits = subject.drift.own_commits.iter().rev();
    section.list(commits.map(|commit| own_commit(commit, subject.drift)));
    section.row("Files that it read last", usize::MAX, paths(task.latest_reads.iter().rev()));
    elsewhere::add_to(&mut section, subject);
    section
}

fn branch(drift: &Drift) -> Option<String> {
    let upstream = drift.upstream.as_ref().map(|Upstream { name, ahead, behind }| {
        let name = quote(name, 80);
        match (ahead, behind) {
            (0, 0) => format!(", level with {name}"),
            (_, 0) => format!(", {ahead} commit(s) ahead of {name}"),
            _ => format!(", {ahead} commit(s) ahead of {name} and {behind} behind it"),
        }
    });
    let name = quote(drift.now.branch.as_ref()?, 80);
    Some(format!("The branch is {name}{}.", upstream.unwrap_or_default()))
}

fn own_commit(commit: &Commit, drift: &Drift) -> String {
    let pushed = match &drift.unpushed {
        Some(unpushed) if unpushed.contains(&commit.id) => " (not pushed)",
        Some(_) => " (pushed)",
        None => "",
    };
    format!("It made commit {}{pushed}: {}", commit.short_id(), quote(&commit.subject, 160))
}
