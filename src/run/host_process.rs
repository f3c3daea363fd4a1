//! One host process, from its start to the end of the last process that it started.

use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::assignment::{AttemptProgress, RecordedAttempt};
use super::inbox::{Message, Output};
use super::judge::HostReport;
use super::watchdog::{Intervention, Observation, Watchdog};
use super::{Agent, RunEvent, Status, Supervisor, TICK, end_descendants};
use crate::hosts::headless::Signal;
use crate::model::error::{AtPath, Result};
use crate::model::run::Ending;
use crate::model::time::Time;
use crate::record::Reach;
use crate::system::signals::Caught;
use crate::system::{descendants, now};

/// After reading the record, the supervisor rests this many times as long as that took.
const REST_PER_LOOK: u32 = 10;
const SHORTEST_REST: Duration = Duration::from_millis(20);
const LONGEST_REST: Duration = Duration::from_secs(5);

/// An attempt under way.
pub struct Attempt<'a> {
    pub number: u32,
    pub agent: &'a Agent,
    pub recorded: RecordedAttempt,
    pub hooked: bool,
    /// What its agent is to say after its first step.
    pub ack: Option<String>,
    pub since: Time,
    pub host_report: HostReport,
}

impl Attempt<'_> {
    fn context_percent(&self, progress: &AttemptProgress) -> Option<u8> {
        let used = self.host_report.context.or(progress.context_used)?;
        let window = progress.context_window.or(self.agent.headless.usual_window())?;
        used.saturating_mul(100).checked_div(window)?.min(100).try_into().ok()
    }
}

impl Supervisor<'_> {
    /// Returns once nothing that the attempt started is left, whatever went wrong.
    pub(super) fn oversee(&mut self, attempt: &mut Attempt, mut command: Command) -> Result<()> {
        let pid = self.spawn(attempt, &mut command).at(Path::new(command.get_program()))?;
        let mut open_streams = 2;
        let watched = self.watch(attempt, pid, &mut open_streams);
        end_descendants()?;
        descendants::reap(pid);
        while open_streams > 0
            && let Some(message) = self.inbox.next(TICK)
        {
            self.handle_output(attempt, message, &mut open_streams)?;
        }
        watched
    }

    fn spawn(&self, attempt: &Attempt, command: &mut Command) -> io::Result<u32> {
        let headless = attempt.agent.headless;
        let mut prompt = tempfile::tempfile()?;
        prompt.write_all(headless.prompt(&attempt.recorded.brief).as_bytes())?;
        prompt.rewind()?;
        // Some hosts trust this over their real folder.
        if let Some(folder) = command.get_current_dir().map(Path::to_owned) {
            command.env("PWD", folder);
        }
        descendants::mark_and_detach(command, self.assignment.supervisor());
        let mut child =
            command.stdin(prompt).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        if let Some(streams) = child.stdout.take().zip(child.stderr.take()) {
            self.inbox.follow(attempt.number, headless, streams);
        }
        Ok(descendants::follow(child))
    }

    fn watch(&mut self, attempt: &mut Attempt, pid: u32, open_streams: &mut u8) -> Result<()> {
        let (mut watchdog, mut progress) = (Watchdog::new(self.limits), AttemptProgress::default());
        let (mut heard_at, mut next_look, mut is_stale) = (now(), Instant::now(), false);
        let mut has_asked = false;
        loop {
            let rest = next_look.saturating_duration_since(Instant::now());
            match self.inbox.next(if is_stale { rest.min(TICK) } else { TICK }) {
                Some(Message::Caught(Caught::ChildEnded)) => {
                    if let Some(status) = descendants::reap(pid) {
                        let host_report = &mut attempt.host_report;
                        host_report.exit = status.code();
                        host_report.exit_fault =
                            host_report.exit.and_then(|it| attempt.agent.headless.read_exit(it));
                        return Ok(());
                    }
                }
                Some(message @ Message::Output(..)) => {
                    let is_alive = self.handle_output(attempt, message, open_streams)?;
                    heard_at = if is_alive { now() } else { heard_at };
                    is_stale |= is_alive;
                }
                // The record may lag behind the host's output, so it is read again for a while
                // after the last.
                None if !is_stale => {
                    is_stale = has_asked
                        || now().since(heard_at) < TICK * 3
                        || next_look.elapsed() > LONGEST_REST
                }
                _ => {}
            }
            if is_stale && Instant::now() >= next_look {
                let began = Instant::now();
                // A record that cannot be read for a moment is no reason to stop the agent.
                progress = self.progress(attempt, progress.session.is_some()).unwrap_or(progress);
                next_look = Instant::now() + (began.elapsed() * REST_PER_LOOK).max(SHORTEST_REST);
                is_stale = false;
            }
            let context_percent =
                attempt.context_percent(&progress).filter(|_| progress.session.is_some());
            let AttemptProgress { saved, has_call_in_flight, limited_at, .. } = progress;
            let decided = watchdog.decide(
                Observation { heard_at, context_percent, saved, has_call_in_flight, limited_at },
                now(),
            );
            match self.inbox.stop.map(|_| Intervention::Cut(Ending::Interrupted)).or(decided) {
                Some(Intervention::Cut(ending)) => {
                    attempt.host_report.cut = Some(ending);
                    return Ok(());
                }
                Some(Intervention::AskToSave) => {
                    if let Some((session, context_percent)) =
                        progress.session.as_ref().zip(context_percent)
                    {
                        self.assignment.ask_to_save(&mut attempt.recorded, session)?;
                        self.watcher.event(&RunEvent::SaveRequested { context_percent });
                        has_asked = true;
                    }
                }
                None => {}
            }
            let (host, since) = (attempt.agent.host.name(), attempt.since);
            self.watcher.status(Status::Working {
                attempt: attempt.number,
                host,
                since,
                context_percent,
            });
        }
    }

    /// Takes in one message, and says whether it shows that the host is alive.
    fn handle_output(
        &mut self,
        attempt: &mut Attempt,
        message: Message,
        open_streams: &mut u8,
    ) -> Result<bool> {
        let Message::Output(number, output) = message else { return Ok(false) };
        match output {
            _ if number != attempt.number => {}
            Output::Heard { events } => {
                attempt.host_report.gave_events |= events;
                return Ok(true);
            }
            Output::Signal(signal) => {
                let is_ack = matches!((&signal, &attempt.ack), (Signal::Said(said), Some(ack)) if said.contains(ack));
                if is_ack && self.progress(attempt, true)?.acted {
                    attempt.ack = None;
                    self.watcher.event(&RunEvent::Acknowledged);
                }
                attempt.host_report.note(signal, now());
            }
            Output::Closed => *open_streams -= 1,
            Output::Complained(complaint) => {
                attempt.host_report.complaint = complaint;
                *open_streams -= 1;
            }
        }
        Ok(false)
    }

    fn progress(&self, attempt: &Attempt, is_found: bool) -> Result<AttemptProgress> {
        let reach = match attempt.hooked {
            true if attempt.agent.headless.reports_context() => Reach::Journals,
            false if !is_found => Reach::Everything,
            _ => Reach::OpenTurns,
        };
        self.assignment.progress(&attempt.recorded, reach)
    }
}
