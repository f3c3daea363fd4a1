//! Records one hook call. This is the path that every tool call waits for: no git, no history.

use std::time::Duration;

use super::memo::{Memo, Recent, fingerprint, version_key, with_memo};
use super::own_words::{self, Handover, SplitPrompt};
use super::translate::{self, OpenCall};
use crate::hosts::{self, HookCall, Moment, Report, Tool};
use crate::model::cues::{self, Intent};
use crate::model::error::{Error, Result};
use crate::model::event::{
    Author, Call, CallResult, Event, EventSource, Outcome, Prompt, Start, Whereabouts, WriteKind,
    Written,
};
use crate::model::id::{JournalId, TaskId};
use crate::model::path::ProjectPath;
use crate::model::text::Text;
use crate::model::time::Time;
use crate::model::version::Version;
use crate::store::{Copying, Journal};
use crate::system;
use crate::system::files::Stamp;
use crate::workspace::Workspace;

/// The longest that a call which may write waits for the turn's snapshot.
const SNAPSHOT_PATIENCE: Duration = Duration::from_secs(2);
/// A host that is wired twice sends each payload twice within this time.
const ECHO_WITHIN: Duration = Duration::from_secs(3);
/// The handlers of one event start together, and the host ends them before this has passed.
const HANDLERS_WITHIN: Duration = Duration::from_secs(60);
/// Calls that never get a result must not pile up in the memo.
const MOST_AWAITED: usize = 64;

/// What a hook call turned out to be, for deciding on a reply.
#[derive(Default)]
pub(crate) struct Observed {
    pub start: Option<Start>,
    pub brief_request: Option<BriefRequest>,
    /// The id of a call that is about to run, and the unseen files that it would replace.
    pub at_risk: Option<(String, Vec<Written>)>,
    /// A call is about to write, though another session has taken this task up.
    pub displaced: Option<(String, TaskId)>,
    pub save_request: Option<Text>,
    pub is_owed_rest: bool,
    pub stepped: bool,
    pub proving: bool,
    /// A copy that could not be made. The event is recorded all the same.
    pub fault: Option<Error>,
}

/// A prompt that calls for a brief.
pub(crate) enum BriefRequest {
    CarryOn,
    Command { arguments: String },
    Launched(Handover),
}

struct Observer<'a> {
    workspace: &'a Workspace,
    memo: &'a mut Memo,
    journal: &'a mut Journal,
    now: Time,
    observed: Observed,
}

/// None if this payload has just been recorded by another copy of the hook.
pub(crate) fn observe(
    workspace: &Workspace,
    id: &JournalId,
    hook: &HookCall,
    payload: &str,
    handler: u32,
) -> Result<Option<Observed>> {
    let describe = |report: &Report| match report {
        Report::Call { id, agent, tool } => {
            Some(translate::call(&workspace.repo.root, id, agent.clone(), tool))
        }
        _ => None,
    };
    let calls: Vec<_> = hook.reports.iter().map(describe).collect();
    if calls.iter().flatten().any(|(_, awaited)| awaited.is_step) {
        workspace.store.await_snapshots(id, SNAPSHOT_PATIENCE);
    }
    let payload = fingerprint((payload, hook.owner.as_ref().map(|owner| owner.pid)));
    with_memo(&workspace.store, id, |memo, journal| {
        let mut observer = Observer {
            workspace,
            memo,
            journal,
            now: system::now(),
            observed: Observed::default(),
        };
        if observer.is_echo(payload, hook.moment, handler) {
            return None;
        }
        observer.situate(id.host(), hook);
        for (report, call) in hook.reports.iter().zip(calls) {
            match call {
                Some((call, awaited)) => observer.call(call, awaited),
                None => observer.report(report),
            }
        }
        observer.note_start(hook);
        Some(Observed { proving: observer.memo.due.proof, ..observer.observed })
    })
}

impl Observer<'_> {
    fn push(&mut self, event: Event) {
        self.journal.push(self.now, event);
    }

    fn is_echo(&mut self, payload: u64, moment: Moment, handler: u32) -> bool {
        let (last, at) = std::mem::replace(&mut self.memo.last_payload, (payload, self.now));
        if !matches!(moment, Moment::BeforeTool | Moment::AfterTool) {
            let bit = 1 << (handler % u32::BITS);
            let is_another = self.memo.handlers & bit == 0;
            let within = if is_another { HANDLERS_WITHIN } else { ECHO_WITHIN };
            let is_echo = last == payload && self.now.since(at) < within;
            self.memo.handlers = if is_echo { self.memo.handlers | bit } else { bit };
            return is_echo;
        }
        // Calls run side by side, so an echo may come after another call's payload.
        let is_echo = self.memo.tool_payloads.holds(payload);
        self.memo.tool_payloads.add(payload);
        is_echo
    }

    /// Records where the session runs and where HEAD stands, if either is new.
    fn situate(&mut self, host: &str, hook: &HookCall) {
        let repo = &self.workspace.repo;
        let (worktree, pid) = (repo.worktree(), hook.owner.as_ref().map(|owner| owner.pid));
        let transcript = hook.transcript.as_ref().map(|path| path.to_string_lossy().into_owned());
        let is_current = self.memo.whereabouts.as_ref().is_some_and(|whereabouts| {
            whereabouts.worktree == worktree
                && whereabouts.process.as_ref().map(|process| process.pid) == pid
                && (transcript.is_none() || whereabouts.transcript == transcript)
        });
        if !is_current || matches!(hook.moment, Moment::SessionStart(_)) {
            let window = hosts::named(host).map(|host| host.window(hook)).unwrap_or_default();
            let earlier = self.memo.whereabouts.as_ref().filter(|_| window.shared);
            let whereabouts = Whereabouts {
                process: hook.owner.as_ref().map(|owner| owner.identity()),
                terminal: window.terminal.or_else(|| earlier?.terminal.clone()),
                shared: window.shared,
                worktree,
                transcript,
                unattended: hook.unattended,
                event_source: EventSource::Hooks,
            };
            if self.memo.whereabouts.replace(whereabouts.clone()).as_ref() != Some(&whereabouts) {
                self.push(Event::Whereabouts(whereabouts));
            }
        }
        if let Some(head) = repo.quick_head().filter(|head| self.memo.head.as_ref() != Some(head)) {
            self.memo.head = Some(head.clone());
            self.push(Event::Moved(head));
        }
    }

    fn note_start(&mut self, hook: &HookCall) {
        match hook.moment {
            Moment::SessionStart(start) if hook.takes_context => self.observed.start = Some(start),
            Moment::SessionStart(start) => self.memo.due.start = Some(start),
            Moment::AfterTool if hook.takes_context => {
                self.observed.save_request = self.memo.due.save_request.take();
                self.observed.is_owed_rest = std::mem::take(&mut self.memo.is_owed_rest);
                // An agent that is told to stop must not be sent back for lack of a step.
                self.memo.due.proof &= self.observed.save_request.is_none();
                self.observed.start = self.memo.due.start.take_if(|it| *it == Start::Compact);
            }
            Moment::Prompt => self.observed.start = self.memo.due.start.take(),

            _ => {}
        }
    }

    fn report(&mut self, report: &Report) {
        match report {
            Report::Scheduled { keys, are_all } => {
                if *are_all {
                    self.memo.scheduled = Recent::default();
                }
                keys.iter().for_each(|key| self.memo.scheduled.add(*key));
            }
            Report::Event(Event::Prompt(prompt))
                if prompt.author == Author::User
                    && self.memo.scheduled.holds(hosts::schedule_key(&prompt.text)) =>
            {
                let prompt = Prompt { author: Author::Agent, ..prompt.clone() };
                self.report(&Report::Event(Event::Prompt(prompt)));
            }
            Report::Event(Event::Prompt(prompt)) => {
                let store = &self.workspace.store;
                let has_task = |id: &_| store.replay().is_ok_and(|it| it.ledger.has_task(id));
                let SplitPrompt { events, handover } =
                    own_words::split_prompt(prompt, store, has_task);
                self.memo.written = Recent::default();
                self.observed.brief_request = handover.map(BriefRequest::Launched);
                if matches!(&events[..], [Event::Prompt(it)] if it.author == Author::User)
                    && self.observed.brief_request.is_none()
                    && !self.memo.has_request
                {
                    match cues::intent(&prompt.text) {
                        Intent::CarryOn | Intent::Status => {
                            self.observed.brief_request = Some(BriefRequest::CarryOn)
                        }
                        Intent::Request => self.memo.has_request = true,
                        Intent::Acknowledge => {}
                    }
                }
                events.into_iter().for_each(|event| self.push(event));
            }
            Report::Event(event) => self.push(event.clone()),
            Report::Invoked { turn, arguments, planning } => {
                self.push(translate::invocation(turn.clone(), arguments, *planning));
                if let Some(said) = translate::said_after_name(turn.clone(), arguments, *planning) {
                    self.push(said);
                }
                self.observed.brief_request =
                    Some(BriefRequest::Command { arguments: arguments.clone() });
            }
            Report::Permission { tool } => {
                let label = translate::call(&self.workspace.repo.root, "", None, tool).0.label;
                self.push(Event::PermissionAsked { label });
            }
            Report::Result { id, tool, outcome, exit, output } => {
                let awaited = self.take_awaited(id, tool.as_ref(), *outcome);
                let result =
                    translate::result(awaited.as_ref(), id, tool.as_ref(), *outcome, *exit, output);
                self.result(result, awaited);
            }
            Report::Compaction { id } if self.memo.compaction != fingerprint(id) => {
                self.memo.compaction = fingerprint(id);
                self.memo.due.start = Some(Start::Compact);
                self.push(Event::Compacted);
            }
            Report::Call { .. } | Report::Compaction { .. } | Report::Attachment(_) => {}
        }
    }

    /// Notes what each target holds before the call, and keeps a copy unless this turn wrote it.
    fn call(&mut self, mut call: Call, awaited: OpenCall) {
        let mut at_risk = Vec::new();
        for written in &mut call.writes {
            let version_key = version_key(&self.workspace.repo.root, &written.path);
            let copying = if self.memo.written.holds(version_key) {
                Copying::No
            } else {
                Copying::UnlessCredential
            };
            written.version = self.capture(&written.path, copying);
            written.changed_at =
                Stamp::of(&written.path.under(&self.workspace.repo.root)).map(|it| it.changed);
            let replaces = matches!(written.kind, WriteKind::Replace | WriteKind::Capture);
            if replaces && written.version != Version::Absent && !self.memo.seen.holds(version_key)
            {
                at_risk.push(written.clone());
            }
        }
        if awaited.is_step && !awaited.is_check {
            self.observed.displaced =
                self.memo.due.taken_over.take().map(|task| (call.id.clone(), task));
        }
        self.observed.at_risk = (!at_risk.is_empty()).then(|| (call.id.clone(), at_risk));
        self.memo.awaited.drain(..self.memo.awaited.len().saturating_sub(MOST_AWAITED));
        self.memo.awaited.push(awaited);
        self.push(Event::Call(call));
    }

    /// If the hook before the call never ran, the call is recorded now.
    fn take_awaited(
        &mut self,
        id: &str,
        tool: Option<&Tool>,
        outcome: Outcome,
    ) -> Option<OpenCall> {
        if let Some(index) = self.memo.awaited.iter().position(|awaited| awaited.id == id) {
            return Some(self.memo.awaited.remove(index));
        }
        let tool = tool.filter(|_| !matches!(outcome, Outcome::Denied | Outcome::Rejected))?;
        let (call, awaited) = translate::call(&self.workspace.repo.root, id, None, tool);
        self.push(Event::Call(call));
        Some(awaited)
    }

    fn result(&mut self, mut result: CallResult, awaited: Option<OpenCall>) {
        let ran = !matches!(result.outcome, Outcome::Denied | Outcome::Rejected);
        if let Some(OpenCall { is_step, reads, mut writes, .. }) = awaited.filter(|_| ran) {
            let root = &self.workspace.repo.root;
            let succeeded = result.outcome != Outcome::Failed;
            for path in reads.iter().filter(|_| succeeded) {
                self.memo.seen.add(version_key(root, path));
            }
            for written in &mut writes {
                written.version = self.capture(&written.path, Copying::No);
                if succeeded {
                    let version_key = version_key(root, &written.path);
                    self.memo.seen.add(version_key);
                    self.memo.written.add(version_key);
                }
            }
            result.writes = writes;
            self.observed.stepped |= is_step;
        }
        self.push(Event::Result(result));
    }

    fn capture(&mut self, path: &ProjectPath, copying: Copying) -> Version {
        let Workspace { store, repo, .. } = self.workspace;
        store.capture(&repo.root, path, copying).unwrap_or_else(|fault| {
            self.observed.fault = Some(fault);
            store.capture(&repo.root, path, Copying::No).unwrap_or_default()
        })
    }
}
