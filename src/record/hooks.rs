//! Records one hook call. This is the path that every tool call waits for: no git, no history.

use std::time::Duration;

use super::memo::{HeardPayload, Memo, Recent, fingerprint, version_key, with_memo};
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
use crate::model::tree::FILE_CLOCK_LAG;
use crate::model::version::Version;
use crate::store::{Chore, Copying, Journal, Store};
use crate::system;
use crate::system::files::{Stamp, born_at};
use crate::workspace::Workspace;

/// The longest that a hook waits for a look at the tree.
const LOOK_PATIENCE: Duration = Duration::from_secs(2);
/// A host that is wired twice sends each payload twice within this time.
const ECHO_WITHIN: Duration = Duration::from_secs(3);
/// The handlers of one event start together, and the host ends them before this has passed.
const HANDLERS_WITHIN: Duration = Duration::from_secs(60);
/// Calls that never get a result must not pile up in the memo.
const MOST_OPEN_CALLS: usize = 64;

/// What a hook call turned out to be, for deciding on a reply.
#[derive(Default)]
pub(crate) struct Observed {
    pub start: Option<Start>,
    pub brief_request: Option<BriefRequest>,
    /// The id of a call that is about to run, and the unseen files that it would replace.
    pub at_risk: Option<(String, Vec<Written>)>,
    /// A call is about to write, though another session has taken this task up.
    pub displaced: Option<(String, TaskId)>,
    /// The user has come back to a session whose task was taken up elsewhere.
    pub was_away: bool,
    pub save_request: Option<Text>,
    pub is_owed_rest: bool,
    pub look: Option<LookRequest>,
    /// A look has found that a step discarded work, and nobody has been told yet.
    pub has_discard: bool,
    pub stepped: bool,
    pub proving: bool,
    /// A copy that could not be made. The event is recorded all the same.
    pub fault: Option<Error>,
}

/// A look at the tree that a step calls for.
#[derive(Clone, Debug)]
pub struct LookRequest {
    pub asked: Time,
    /// The id of the call that is about to run. None after a call.
    pub before: Option<String>,
    /// The other repositories that the call names.
    pub repos: Vec<ProjectPath>,
    /// The agent waits for it, because work could be lost otherwise.
    pub is_awaited: bool,
}

/// A prompt that calls for a brief.
pub(crate) enum BriefRequest {
    CarryOn,
    /// It may be about earlier work, which is worth an offer.
    Hint,
    Command {
        arguments: String,
    },
    Launched(Handover),
}

struct Observer<'a> {
    workspace: &'a Workspace,
    memo: &'a mut Memo,
    journal: &'a mut Journal,
    now: Time,
    /// See [`HookCall::millis`].
    millis: Option<u64>,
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
    if calls.iter().flatten().any(|(_, open_call)| open_call.is_step) {
        // The look at the start of the turn keeps the files that the step may change.
        wait_for(&workspace.store, id, Chore::Settle)?;
    }
    // A host that names its calls only in its transcript sends the same payload for a repeated call.
    let ids = Vec::from_iter(hook.reports.iter().filter_map(Report::call_id));
    let payload = fingerprint((payload, ids, hook.owner.as_ref().map(|owner| owner.pid)));
    with_memo(&workspace.store, id, |memo, journal| {
        let mut observer = Observer {
            workspace,
            memo,
            journal,
            now: system::now(),
            millis: hook.millis,
            observed: Observed::default(),
        };
        if observer.is_echo(payload, hook.moment, handler) {
            return None;
        }
        observer.situate(id.host(), hook);
        for (report, call) in hook.reports.iter().zip(calls) {
            match call {
                Some((call, open_call)) => observer.call(call, open_call),
                None => observer.report(report),
            }
        }
        observer.note_start(hook);
        let (proving, has_discard) =
            (observer.memo.due.proof, observer.memo.due.discarding_step.is_some());
        Some(Observed { proving, has_discard, ..observer.observed })
    })
}

/// Waits until `chore` is done for `session`. A slow git costs the agent one such wait in a turn.
pub fn wait_for(store: &Store, session: &JournalId, chore: Chore) -> Result<()> {
    let is_done = store.await_chore(session, chore, Duration::ZERO)
        || with_memo(store, session, |memo, _| memo.gave_up_waiting)?
        || store.await_chore(session, chore, LOOK_PATIENCE);
    if is_done { Ok(()) } else { with_memo(store, session, |memo, _| memo.gave_up_waiting = true) }
}

impl Observer<'_> {
    fn push(&mut self, event: Event) {
        self.journal.push(self.now, event);
    }

    fn is_echo(&mut self, payload: u64, moment: Moment, handler: u32) -> bool {
        let (bit, [last, earlier]) = (1 << (handler % u32::BITS), self.memo.last_payloads);
        let is_repeat = |heard: HeardPayload, if_same_handler| {
            let within = if heard.handlers & bit == 0 { HANDLERS_WITHIN } else { if_same_handler };
            heard.fingerprint == payload && self.now.since(heard.at) < within
        };
        // Some hosts run the handlers of a start and of the first prompt side by side.
        let (echoed, other) = match () {
            () if is_repeat(last, ECHO_WITHIN) => (Some(last), earlier),
            () if is_repeat(earlier, Duration::ZERO) => (Some(earlier), last),
            () => (None, last),
        };
        let handlers = echoed.map_or(0, |it| it.handlers) | bit;
        self.memo.last_payloads =
            [HeardPayload { fingerprint: payload, at: self.now, handlers }, other];
        if !matches!(moment, Moment::BeforeTool | Moment::AfterTool) {
            return echoed.is_some();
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
            let earlier = self.memo.whereabouts.replace(whereabouts.clone());
            if earlier.as_ref() != Some(&whereabouts) {
                self.push(Event::Whereabouts(whereabouts));
            }
            let left = earlier.and_then(|it| repo.sibling(&it.worktree)).filter(|it| it != repo);
            if let Some(left) = left
                && let Some(back) = ProjectPath::between(&repo.root, &left.root)
                && let Some(forth) = ProjectPath::between(&left.root, &repo.root)
            {
                self.push(Event::ChangedWorktree { from: left.worktree(), back, forth });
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
                (self.memo.turn_began, self.memo.gave_up_waiting) = (self.now, false);
                self.memo.recorded = Recent::default();
                self.observed.brief_request = handover.map(BriefRequest::Launched);
                if matches!(&events[..], [Event::Prompt(it)] if it.author == Author::User)
                    && self.observed.brief_request.is_none()
                {
                    self.observed.brief_request = self.reach_of(&prompt.text);
                    self.observed.was_away = self.memo.due.taken_over.is_some();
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
                let open_call = self.take_open_call(id, tool.as_ref(), *outcome);
                let result = translate::result(
                    open_call.as_ref(),
                    id,
                    tool.as_ref(),
                    *outcome,
                    *exit,
                    output,
                );
                self.result(result, open_call);
            }
            Report::Compaction { id } if self.memo.compaction != fingerprint(id) => {
                self.memo.compaction = fingerprint(id);
                self.memo.due.start = Some(Start::Compact);
                self.push(Event::Compacted);
            }
            Report::Call { .. } | Report::Compaction { .. } | Report::Attachment(_) => {}
        }
    }

    /// How the user's `prompt` reaches for earlier work, if it does.
    fn reach_of(&mut self, prompt: &str) -> Option<BriefRequest> {
        let (intent, is_first) = (cues::intent(prompt), !self.memo.has_request);
        self.memo.has_request |= intent == Intent::Request;
        let asks_for_brief = matches!(intent, Intent::CarryOn | Intent::Status)
            || intent == Intent::Request && cues::opens_with_carry_on(prompt);
        match () {
            () if is_first && asks_for_brief => Some(BriefRequest::CarryOn),
            () if self.memo.is_past_offers => None,
            () => (asks_for_brief || cues::mentions_carry_on(prompt)).then_some(BriefRequest::Hint),
        }
    }

    /// Notes what each file that the call names holds before it, and keeps a copy.
    fn call(&mut self, mut call: Call, open_call: OpenCall) {
        let (root, mut at_risk) = (&self.workspace.repo.root, Vec::new());
        for file in &mut call.named {
            if !self.memo.recorded.holds(version_key(root, &file.path)) {
                self.read(file);
            }
        }
        for written in &mut call.writes {
            let version_key = version_key(root, &written.path);
            self.read(written);
            let replaces = matches!(written.kind, WriteKind::Replace | WriteKind::Capture);
            if replaces && written.version != Version::Absent && !self.memo.seen.holds(version_key)
            {
                at_risk.push(written.clone());
            }
        }
        self.memo.is_past_offers |= open_call.is_step;
        if open_call.is_step && !open_call.is_check {
            self.observed.displaced =
                self.memo.due.taken_over.take().map(|task| (call.id.clone(), task));
        }
        self.observed.at_risk = (!at_risk.is_empty()).then(|| (call.id.clone(), at_risk));
        self.memo.open_calls.drain(..self.memo.open_calls.len().saturating_sub(MOST_OPEN_CALLS));
        if open_call.needs_look {
            // Nothing is kept yet of a repository that no look has seen.
            let is_new = call.repos.iter().any(|repo| !self.memo.repos.holds(fingerprint(repo)));
            call.repos.iter().for_each(|repo| self.memo.repos.add(fingerprint(repo)));
            self.observed.look = Some(LookRequest {
                asked: self.now,
                before: Some(call.id.clone()),
                repos: call.repos.clone(),
                is_awaited: is_new || open_call.awaits_look,
            });
        }
        self.memo.open_calls.push(OpenCall { began: self.now, ..open_call });
        self.push(Event::Call(call));
    }

    /// If the hook before the call never ran, the call is recorded now.
    fn take_open_call(
        &mut self,
        id: &str,
        tool: Option<&Tool>,
        outcome: Outcome,
    ) -> Option<OpenCall> {
        if let Some(index) = self.memo.open_calls.iter().position(|open_call| open_call.id == id) {
            return Some(self.memo.open_calls.remove(index));
        }
        let tool = tool.filter(|_| !matches!(outcome, Outcome::Denied | Outcome::Rejected))?;
        let (call, open_call) = translate::call(&self.workspace.repo.root, id, None, tool);
        self.push(Event::Call(call));
        Some(open_call)
    }

    fn result(&mut self, mut result: CallResult, open_call: Option<OpenCall>) {
        let ran = !matches!(result.outcome, Outcome::Denied | Outcome::Rejected);
        if let Some(mut call) = open_call.filter(|_| ran) {
            let root = &self.workspace.repo.root;
            call.writes.iter_mut().for_each(|written| self.read(written));
            for written in &mut call.writes {
                let is_older = |born| born < call.began.minus(FILE_CLOCK_LAG);
                let is_replaced = matches!(written.kind, WriteKind::Replace | WriteKind::Capture);
                written.moved_in |=
                    is_replaced && born_at(&written.path.under(root)).is_some_and(is_older);
            }
            if result.outcome != Outcome::Failed {
                let paths = call.reads.iter().chain(call.writes.iter().map(|it| &it.path));
                paths.for_each(|path| self.memo.seen.add(version_key(root, path)));
            }
            if call.needs_look && !result.only_looked {
                let (asked, is_awaited) = (self.now, call.awaits_look);
                self.observed.look =
                    Some(LookRequest { asked, before: None, repos: Vec::new(), is_awaited });
            }
            result.millis = self.millis.filter(|_| call.needs_look);
            result.writes = call.writes;
            self.observed.stepped |= call.is_step;
        }
        self.push(Event::Result(result));
    }

    /// Fills in what `file` holds now, and keeps a copy of that.
    fn read(&mut self, file: &mut Written) {
        let Workspace { store, repo, .. } = self.workspace;
        let version_key = version_key(&repo.root, &file.path);
        let is_kept = self.memo.recorded.holds(version_key);
        let copying = if is_kept { Copying::No } else { Copying::UnlessCredential };
        file.version = match store.capture(&repo.root, &file.path, copying) {
            Ok(version) => {
                self.memo.recorded.add(version_key);
                version
            }
            Err(fault) => {
                self.observed.fault = Some(fault);
                store.capture(&repo.root, &file.path, Copying::No).unwrap_or_default()
            }
        };
        // A look finds the files in a folder.
        if file.version == Version::Unknown && file.path.under(&repo.root).is_dir() {
            file.version = Version::Absent;
        }
        // A missing file was removed no later than its folder last changed.
        let stamp = file.path.under(&repo.root).ancestors().find_map(Stamp::of);
        file.changed_at = stamp.map(|stamp| stamp.changed);
    }
}
