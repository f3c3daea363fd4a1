//! `run`: sees a task through crashes, rate limits and full contexts.
//!
//! Every decision is made by a pure module: `schedule` between attempts, `watchdog` during one and
//! `judge` after it. This file and `host_process` carry the decisions out, woken by `inbox`.
//! `assignment` reads and writes the record, and `events` is what the caller is told.

mod assignment;
mod events;
mod host_process;
mod inbox;
mod judge;
mod schedule;
#[cfg(test)]
mod tests;
mod watchdog;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use assignment::{
    Assignment, AttemptResult, Verdict, assign, checks_to_allow, dead_supervisors, ordered_task,
};
use host_process::Attempt;
use inbox::{Inbox, Message};
use judge::{HostReport, NextStep};
use schedule::{Schedule, Step};

use crate::hosts::headless::Headless;
use crate::hosts::{self, Host};
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::run::Ending;
use crate::model::status::State;
use crate::model::text::{Text, one_line};
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::process::ProcessInfo;
use crate::system::{descendants, now};
use crate::workspace::Workspace;
use crate::{phrase, write};

pub use assignment::Order;
pub use events::{AttemptReport, Dated, Report, RunEvent, Status, StopReason, Watcher};
pub use schedule::Limits;

/// The longest that we go without a look at the clock.
const TICK: Duration = Duration::from_millis(500);

/// An installed host, and the user's arguments for it.
pub struct Agent {
    host: &'static Host,
    headless: &'static dyn Headless,
    arguments: Vec<String>,
}

pub struct Plan {
    pub order: Order,
    /// In the order that they are fallen back on.
    pub agents: Vec<Agent>,
    pub limits: Limits,
    /// Try a host at once, though an earlier run recorded that its limit lasts.
    pub ignore_resets: bool,
}

struct Supervisor<'a> {
    assignment: Assignment,
    limits: Limits,
    schedule: Schedule,
    inbox: Inbox,
    watcher: &'a mut dyn Watcher,
    report: Report,
}

impl Agent {
    pub fn new(name: &str, arguments: Vec<String>, env: &Env) -> Result<Self> {
        let host = hosts::find(name)?;
        let name = host.name();
        if !host.is_on_path(env) {
            let message = phrase!("`{name}` is not on PATH", "`{name}` não está no PATH");
            return Err(Error::new(ErrorKind::Host, message).hint(phrase!(
                "Install it, or name another with --agent.",
                "Instale-o, ou indique outro com --agent."
            )));
        }
        let headless = host.headless().ok_or_else(|| {
            let message =
                phrase!("`{name}` cannot run unattended", "`{name}` não roda sem supervisão");
            Error::new(ErrorKind::Usage, message).hint(phrase!(
                "Name another agent with --agent.",
                "Indique outro agente com --agent."
            ))
        })?;
        Ok(Self { host, headless, arguments })
    }
}

/// Runs the plan to its end. `consent` is asked about checks that the user did not type.
///
/// This process adopts and reaps all below it, so it should do nothing else meanwhile.
pub fn supervise(
    workspace: &Workspace,
    mut plan: Plan,
    watcher: &mut dyn Watcher,
    consent: impl FnOnce(&[Text]) -> bool,
) -> Result<Report> {
    let us = ProcessInfo::of(std::process::id()).ok_or_else(|| {
        let message = phrase!(
            "`run` cannot see this system's processes; on Linux it needs /proc",
            "`run` não consegue ver os processos deste sistema; no Linux precisa do /proc"
        );
        Error::new(ErrorKind::Refused, message)
    })?;
    let mut board = write::recovered_board(workspace)?;
    for supervisor in dead_supervisors(workspace, &board, plan.order.task.as_deref()) {
        if let processes @ 1.. = descendants::end_survivors(&supervisor).map_err(would_not_end)? {
            watcher.event(&RunEvent::SurvivorsEnded { processes });
            board = write::recovered_board(workspace)?;
        }
    }
    let capsule = ordered_task(workspace, &board, &plan.order)?;
    if capsule.state() == State::Done && plan.order.prompt.is_none() {
        return Ok(Report::new(capsule.id().clone()));
    }
    if plan.order.prompt.is_none() {
        plan.order.task = Some(capsule.task.id.to_string());
    }
    let untyped = checks_to_allow(workspace, &board, &capsule, &plan.order);
    if !untyped.is_empty() && consent(&untyped) {
        plan.order.consented = untyped;
    }
    drop(capsule);
    drop(board);

    let inbox =
        descendants::adopt_orphans().and_then(|()| Inbox::open()).at(Path::new("rethread run"))?;
    let assignment = assign(workspace, &plan.order, us.identity())?;
    let free_at = plan.agents.iter().map(|agent| {
        assignment.runs.retry_at.get(agent.host.name()).copied().filter(|_| !plan.ignore_resets)
    });
    let attempts = assignment.runs.attempts.len().try_into().unwrap_or(u32::MAX);
    let (limits, report) = (plan.limits, Report::new(assignment.id.clone()));
    let schedule = Schedule::new(limits, attempts, free_at);
    let checks = assignment.checks.iter().map(|command| Text::long(command)).collect();
    watcher.event(&RunEvent::Started { task: &assignment.id, checks, deadline: limits.deadline });
    let mut supervisor = Supervisor { assignment, limits, schedule, inbox, watcher, report };
    let stop_reason = supervisor.run_attempts(&plan.agents)?;
    supervisor.assignment.note_last_failure()?;
    Ok(Report { stop_reason, ..supervisor.report })
}

impl Supervisor<'_> {
    fn run_attempts(&mut self, agents: &[Agent]) -> Result<StopReason> {
        if let Some(ask) = self.assignment.open_approval.clone() {
            return Ok(StopReason::Approval { ask });
        }
        loop {
            while self.inbox.next(Duration::ZERO).is_some() {}
            if let Some(signal) = self.inbox.stop {
                return Ok(StopReason::Interrupted { signal });
            }
            match self.schedule.next(now()) {
                Step::Stop(stop_reason) => return Ok(stop_reason),
                Step::Wait { host, until } => self.wait(agents[host].host.name(), until),
                Step::Launch { host } => {
                    if let Some(stop_reason) = self.attempt(host, &agents[host])? {
                        return Ok(stop_reason);
                    }
                }
            }
        }
    }

    /// Waits by the wall clock, so that time spent suspended counts.
    fn wait(&mut self, host: &str, until: Time) {
        let began = now();
        self.watcher.event(&RunEvent::Waiting { host, until });
        while now() < until && self.inbox.stop.is_none() {
            self.watcher.status(Status::Waiting { host, until });
            self.inbox.next(until.since(now()).min(TICK));
        }
        self.report.waited_seconds += now().since(began).as_secs();
    }

    fn attempt(&mut self, index: usize, agent: &Agent) -> Result<Option<StopReason>> {
        let (number, host, since) = (self.schedule.attempts + 1, agent.host.name(), now());
        let last = self.report.attempts.last().map(|attempt| attempt.ending);
        let ack = matches!(last, Some(Ending::Cycled | Ending::CycledUnsaved))
            .then(|| format!("RESUME-ACK {} {number}", self.assignment.id));
        let launched =
            self.assignment.command(|it| agent.headless.command(it, &agent.arguments))?;
        let (hooked, max_attempts) = (launched.hooked, self.limits.attempts);
        // This is announced before the look at the tree, as our own log may lie in the tree and must not
        // count as the agent's change.
        self.watcher.event(&RunEvent::AttemptStarted {
            attempt: number,
            max_attempts,
            host,
            hooked,
        });
        let recorded = self.assignment.begin(agent.host, ack.as_deref())?;
        let host_report = HostReport::default();
        let mut attempt = Attempt { number, agent, recorded, hooked, ack, since, host_report };
        self.oversee(&mut attempt, launched.command)?;

        let Attempt { recorded, host_report, .. } = attempt;
        let message = host_report.message();
        let (ending, result) =
            self.assignment.end(&recorded, (&host_report.reply, &message), |result| {
                let ending = host_report.ending(result);
                let resets_at =
                    host_report.resets_at.or(result.breakage.as_ref().and_then(|it| it.resets_at));
                (ending, self.schedule.count(index, (ending, result.changed), resets_at, now()))
            })?;
        let ended = AttemptReport {
            attempt: number,
            host,
            ending,
            message: message.clone(),
            changed: result.changed,
            seconds: now().since(since).as_secs(),
            tokens: host_report.tokens,
            denials: host_report.denials.clone(),
        };
        self.watcher.event(&RunEvent::AttemptEnded(&ended));
        self.report.add(ended);
        self.report.last_words = Some(result.reply.clone()).filter(|it| !it.is_empty());
        match ending {
            Ending::Refused => Ok(Some(StopReason::Refused { host, message })),
            Ending::Interrupted => Ok(None),
            Ending::Deadline => Ok(Some(StopReason::Deadline { resets_at: None })),
            _ => self.follow_up(agent, &host_report, ending, &result),
        }
    }

    fn follow_up(
        &mut self,
        agent: &Agent,
        host_report: &HostReport,
        ending: Ending,
        result: &AttemptResult,
    ) -> Result<Option<StopReason>> {
        let has_checks = !self.assignment.checks.is_empty();
        let mut next_step = host_report.next_step(ending, result, has_checks);
        if next_step == NextStep::Verify {
            let Some(verdict) = self.verify()? else { return Ok(None) };
            if let Some((check, cause)) = verdict.unrunnable() {
                let (command, cause) = (check.command.clone(), cause.clone());
                return Ok(Some(StopReason::BrokenCheck { command, cause }));
            }
            if verdict.has_failures() {
                next_step = host_report.obstacle(result, has_checks).unwrap_or(NextStep::Retry);
            } else if result.worked || result.is_done {
                return self.finish(verdict).map(Some);
            } else {
                return Ok(Some(StopReason::Unchanged));
            }
        } else if let (NextStep::Retry, Ending::Finished, Some(what)) =
            (&next_step, ending, &result.left_open)
        {
            self.watcher.event(&RunEvent::LeftOpen { what: what.clone() });
        }
        Ok(match next_step {
            NextStep::Verify | NextStep::Retry => None,
            NextStep::Discarded => Some(StopReason::Discarded),
            NextStep::Approval(ask) => Some(StopReason::Approval { ask }),
            NextStep::Question(question) => Some(StopReason::Question { question }),
            NextStep::Denied => Some(StopReason::Denied {
                host: agent.host.name(),
                allow: agent.headless.how_to_allow(&host_report.denials),
                denials: host_report.denials.clone(),
            }),
        })
    }

    /// Runs the checks. Returns None if a signal or the deadline cut them short.
    fn verify(&mut self) -> Result<Option<Verdict>> {
        let Self { assignment, inbox, watcher, limits, .. } = self;
        let (since, is_cut, sender) = (now(), AtomicBool::new(false), inbox.sender.clone());
        let verdict = std::thread::scope(|scope| {
            let checks = scope.spawn(|| {
                let verdict = assignment.verify(|| !is_cut.load(Ordering::SeqCst));
                sender.try_send(Message::ChecksEnded).ok();
                verdict
            });
            while !matches!(inbox.next(TICK), Some(Message::ChecksEnded)) && !checks.is_finished() {
                watcher.status(Status::Checking { since });
                if inbox.stop.is_some() || now() >= limits.deadline {
                    is_cut.store(true, Ordering::SeqCst);
                    descendants::end_descendants().ok();
                }
            }
            checks.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        end_descendants()?;
        if is_cut.into_inner() {
            return Ok(None);
        }
        let verdict = verdict?;
        for (evidence, detail) in &verdict.checks {
            self.watcher.event(&RunEvent::Checked { evidence, detail });
        }
        for path in &verdict.missing {
            self.watcher.event(&RunEvent::LeftOpen { what: Text::short(path) });
        }
        self.report.evidence = verdict.checks.iter().map(|(it, _)| it.clone()).collect();
        Ok(Some(verdict))
    }

    fn finish(&mut self, verdict: Verdict) -> Result<StopReason> {
        if !verdict.unproven.is_empty() {
            return Ok(StopReason::Consent { commands: verdict.unproven });
        }
        self.report.done = match self.assignment.finish(verdict) {
            Err(refusal) if refusal.kind == ErrorKind::NeedsConsent => {
                return Ok(StopReason::Uncommitted { message: Text::long(&refusal.to_string()) });
            }
            finished => Some(finished?),
        };
        Ok(StopReason::Done { verified: !self.assignment.checks.is_empty() })
    }
}

fn end_descendants() -> Result<usize> {
    descendants::end_descendants().map_err(would_not_end)
}

fn would_not_end(process: ProcessInfo) -> Error {
    let (pid, name) = (process.pid, one_line(&process.name, 40));
    let message = phrase!(
        "process {pid} ({name}) of an earlier attempt would not end, and no attempt runs beside it",
        "o processo {pid} ({name}) de uma tentativa anterior não terminou, e nenhuma tentativa roda ao lado dele"
    );
    Error::new(ErrorKind::Running, message)
        .hint(phrase!("End it, and run again.", "Encerre-o e execute de novo."))
}
