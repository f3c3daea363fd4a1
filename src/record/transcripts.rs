//! Journals what the hosts' transcripts know and the hooks did not see.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::duplicates::{JournalIndex, Presence};
use super::own_words::{self, SplitPrompt};
use super::sources::{Extent, Reach, Source, Sources, find_sources, keep_discovery, keep_imported};
use super::translate::{self, CallTranslator, OpenCall};
use crate::hosts::{Attachment, Report, Tool};
use crate::model::error::Result;
use crate::model::event::{
    Author, Briefing, Call, Effect, Event, EventSource, Occasion, Outcome, Whereabouts,
};
use crate::model::fold::Ledger;
use crate::model::id::TaskId;
use crate::model::session::Session;
use crate::model::status::Problem;
use crate::model::time::Time;
use crate::store::{Import, Replay, Store};
use crate::system::files::Stamp;
use crate::system::process::{self, Liveness};
use crate::system::{self, threads};
use crate::workspace::{ImportProgress, Workspace};

/// A hook and a transcript never date the same event further apart than this.
const LARGEST_LAG: Duration = Duration::from_secs(60 * 60);
/// How long a live host may take to run the hook for what it has just put in its transcript.
const HOOK_PATIENCE: Duration = Duration::from_secs(5);
/// With so many bytes to read, one thread parses them while another journals what they say.
const WORTH_A_THREAD: u64 = 8 * 1024 * 1024;
/// Progress is told once in this many events.
const EVENTS_PER_TICK: usize = 256;

/// Imports what is new in the transcripts within `reach`, and returns the fold of all journals.
pub(crate) fn read_transcripts(
    workspace: &Workspace,
    reach: Reach,
    extent: Extent,
    problems: &mut Vec<Problem>,
) -> Result<Replay> {
    let began = Instant::now();
    workspace.store.drop_drafts();
    let Sources { mut replay, unread: mut sources, discovery, discovery_changed, marks } =
        find_sources(workspace, reach, extent)?;
    sources.retain(|source| !replay.denied.contains(&source.id));
    if !sources.is_empty() {
        let meter = ProgressMeter::new(workspace.on_progress, began, sources.len());
        let former = discovery.former_roots();
        let imported = import_transcripts(workspace, replay, &sources, &former, &meter, problems);
        meter.tell(true);
        replay = imported?;
    }
    if let Some(marks) = marks.filter(|_| problems.is_empty() && !workspace.store.has_drafts()) {
        keep_imported(&workspace.store, &marks);
    }
    if discovery_changed {
        keep_discovery(&workspace.store, &discovery);
    }
    Ok(replay)
}

fn import_transcripts(
    workspace: &Workspace,
    replay: Replay,
    sources: &[Source],
    former_roots: &[&Path],
    meter: &ProgressMeter,
    problems: &mut Vec<Problem>,
) -> Result<Replay> {
    let lock =
        workspace.may_record().then(|| workspace.store.lock_named("transcripts").ok()).flatten();
    // Another reader may have journalled the same records while we waited.
    let replay = if lock.is_some() { workspace.store.catch_up(replay)? } else { replay };
    let is_left_out = |Source { id, .. }: &Source| {
        replay.ledger.session(id).is_none() && workspace.store.journal_path(id).exists()
    };
    let needs_whole = replay.ledger.left_out_until.is_some() && sources.iter().any(is_left_out);
    let replay = if needs_whole { workspace.store.replay()? } else { replay };
    let read = |source: &Source| {
        let unknown = Session::default();
        let session = replay.ledger.session(&source.id).unwrap_or(&unknown);
        // If the store cannot be written, the events are still imported, in memory.
        let mut import = workspace.store.import(&source.id, lock.is_some());
        let mut reader = TranscriptReader::new(
            &workspace.store,
            &replay.ledger,
            source,
            session,
            former_roots,
            &mut import,
        );
        let read = reader.read(meter).and_then(|()| import.finish());
        meter.sessions_read.fetch_add(1, Relaxed);
        meter.tell(false);
        read.err().map(|error| workspace.problem(source.transcript.path.clone(), *error.message))
    };
    problems.extend(threads::map(sources, read).into_iter().flatten());
    workspace.store.catch_up(replay)
}

struct ProgressMeter {
    listener: Option<fn(ImportProgress)>,
    began: Instant,
    sessions: usize,
    sessions_read: AtomicUsize,
    events: AtomicUsize,
}

impl ProgressMeter {
    fn new(listener: Option<fn(ImportProgress)>, began: Instant, sessions: usize) -> Self {
        Self { listener, began, sessions, sessions_read: 0.into(), events: 0.into() }
    }

    fn count_event(&self) {
        if self.listener.is_some()
            && self.events.fetch_add(1, Relaxed).is_multiple_of(EVENTS_PER_TICK)
        {
            self.tell(false);
        }
    }

    fn tell(&self, is_over: bool) {
        if let Some(listener) = self.listener {
            let (sessions_read, events) =
                (self.sessions_read.load(Relaxed), self.events.load(Relaxed));
            let (elapsed, sessions) = (self.began.elapsed(), self.sessions);
            listener(ImportProgress { elapsed, sessions, sessions_read, events, is_over });
        }
    }
}

/// Imports one transcript, from where the last import stopped.
struct TranscriptReader<'a, 's> {
    store: &'a Store,
    ledger: &'a Ledger,
    source: &'a Source,
    session: &'a Session,
    /// One for each folder that the project has been in, with the present folder last.
    translators: Vec<CallTranslator<'a>>,
    /// The folder that the session began in, where the project has been in several.
    origin: Option<PathBuf>,
    import: &'a mut Import<'s>,
    began: Time,
    /// Whether the process that ran the session's last hook is still there.
    hooks: Option<Liveness>,
    /// Where the session runs, if that must be recorded before its next event.
    whereabouts: Option<Whereabouts>,
    seq: i64,
    /// Something was left to a hook, so the next reading must see whether that hook came.
    left_to_hooks: bool,
}

impl<'a, 's> TranscriptReader<'a, 's> {
    fn new(
        store: &'a Store,
        ledger: &'a Ledger,
        source: &'a Source,
        session: &'a Session,
        former_roots: &'a [&'a Path],
        import: &'a mut Import<'s>,
    ) -> Self {
        let transcript = Some(source.transcript.path.to_string_lossy().into_owned());
        let event_source = if session.was_hooked {
            session.whereabouts.event_source
        } else {
            EventSource::Transcript
        };
        let whereabouts = (session.whereabouts.transcript != transcript).then(|| Whereabouts {
            transcript,
            event_source,
            worktree: source.tree.worktree(),
            ..session.whereabouts.clone()
        });
        let (began, hooks) =
            (system::now(), session.whereabouts.process.as_ref().map(process::liveness));
        let roots = former_roots.iter().copied().chain([&*source.tree.root]);
        let (translators, seq, left_to_hooks) =
            (roots.map(CallTranslator::new).collect(), 0, false);
        let origin =
            former_roots.first().and_then(|_| source.host.transcript_folder(&source.transcript));
        Self {
            store,
            ledger,
            source,
            session,
            translators,
            origin,
            import,
            began,
            hooks,
            whereabouts,
            seq,
            left_to_hooks,
        }
    }

    fn read(&mut self, meter: &ProgressMeter) -> Result<()> {
        let (Source { host, transcript, .. }, session) = (self.source, self.session);
        let open = session.pending.iter().map(|it| (it.call.id.clone(), still_open(&it.call)));
        let (mut open_calls, mut index) = (open.collect(), None::<Result<JournalIndex>>);
        let mut journal = |(at, report): (Time, Report)| {
            meter.count_event();
            let Ok(index) = index.get_or_insert_with(|| self.index_journal_from(at)) else {
                return;
            };
            if let Report::Attachment(attachment) = &report {
                self.attach(index, at, attachment);
            }
            for event in self.events(&report, &mut open_calls) {
                self.journal_once(index, at, event);
            }
        };
        let parse = |send: &mut dyn FnMut((Time, Report))| {
            host.read_transcript(transcript, &session.cursor, &mut |at, report| send((at, report)))
        };
        let size = Stamp::of_target(&transcript.path).map_or(0, |it| it.bytes);
        let is_long = size.saturating_sub(session.cursor.offset) > WORTH_A_THREAD;
        let next = if is_long { threads::pipe(parse, journal) } else { parse(&mut journal) }?;
        index.transpose()?;
        if (next != session.cursor || self.whereabouts.is_some()) && !self.left_to_hooks {
            // The new cursor must sort after the previous one, even if the transcript's clock went
            // back.
            self.seq = self.seq.max(session.last_read.seq);
            if self.whereabouts.is_some() {
                self.seq = self.seq.max(session.last_seq);
            }
            self.push(Time::default(), self.began, Event::TranscriptRead(next));
        }
        Ok(())
    }

    fn index_journal_from(&mut self, at: Time) -> Result<JournalIndex> {
        let hooked = self.session.was_hooked;
        // No hook may write between this look at the journal and what we add to it.
        self.import.begin(!hooked)?;
        let mut index = JournalIndex::new(hooked);
        if self.session.last_seq > 0 || hooked {
            // Older records cannot match: an import never gives an event a sequence before its
            // date.
            let from = if hooked { at.minus(LARGEST_LAG).0 } else { at.0 };
            self.store.each_record(&self.source.id, from, |record| index.note(&record))?;
        }
        if !hooked {
            // With no hook events to fit between, new events go after all others, whatever their
            // dates.
            self.seq = index.last_seq;
        }
        Ok(index.sorted())
    }

    /// A transcript that is read anew must not bring back what was erased.
    fn was_erased(&self, at: Time) -> bool {
        self.session.erased_until.0 > 0 && at <= self.session.erased_until
    }

    /// Keeps a file that came with a prompt. One that cannot be kept is not named either.
    fn attach(&mut self, index: &mut JournalIndex, at: Time, attachment: &Attachment) {
        let is_wanted = self.import.is_kept() && !self.was_erased(at);
        let content = is_wanted.then(|| attachment.content(&self.source.transcript.path));
        let Some(content) = content.flatten() else { return };
        let file = Store::attachment_name(&content, &attachment.extension);
        if self.store.keep_attachment(&file, &content).is_ok() {
            self.journal_once(index, at, Event::Attached { file });
        }
    }

    /// Journals `event` in its proper place, unless it is there already.
    fn journal_once(&mut self, index: &mut JournalIndex, at: Time, event: Event) {
        if let Presence::Journalled(seq) = index.look_up(at, &event) {
            self.seq = self.seq.max(seq.unwrap_or(0));
            if let Event::TurnEnded { reply } = &event
                && index.lacks_reply(at, &event)
            {
                self.journal_once(index, at, Event::Said { text: reply.clone() });
            }
            return;
        }
        if self.was_erased(at) {
            return;
        }
        let hooked_result =
            index.seq_of_hooked_result().filter(|_| matches!(event, Event::Result(_)));
        self.seq = self.seq.max(hooked_result.unwrap_or(0));
        let is_young = self.began.since(at).max(at.since(self.began)) < HOOK_PATIENCE;
        match self.hooks {
            Some(Liveness::Alive) if is_young && has_a_hook(&event) && hooked_result.is_none() => {
                index.leave_to_hooks();
                self.left_to_hooks = true;
                return;
            }
            // The conversation went on in a process that runs no hooks.
            Some(Liveness::Gone) if matches!(event, Event::Prompt(_)) && at.0 > index.last_seq => {
                let whereabouts =
                    self.whereabouts.take().unwrap_or_else(|| self.session.whereabouts.clone());
                let event_source = EventSource::Transcript;
                self.whereabouts = Some(Whereabouts {
                    process: None,
                    terminal: None,
                    event_source,
                    ..whereabouts
                });
                self.hooks = None;
            }
            _ => {}
        }
        self.push(at, at, event);
    }

    fn push(&mut self, not_before: Time, at: Time, event: Event) {
        for event in self.whereabouts.take().map(Event::Whereabouts).into_iter().chain([event]) {
            self.seq = not_before.0.max(self.seq.saturating_add(1));
            self.import.push(self.seq, at, event);
        }
    }

    /// The translator for the folder that the project was in when `tool` was called, as the project
    /// may have moved. A subagent's removed worktree also looks like a former folder, so for a
    /// subagent only a folder that holds the session's own counts.
    fn translator_for(&mut self, tool: &Tool, by_subagent: bool) -> &mut CallTranslator<'a> {
        let present = self.translators.len() - 1;
        let path = match tool {
            Tool::Read { path } | Tool::Shell { cwd: path, .. } => Some(path),
            Tool::Write { targets, .. } => targets.first().map(|target| &target.path),
            _ => None,
        };
        let path = path.filter(|_| present > 0);
        let holds_origin = |root| self.origin.as_ref().is_some_and(|it| it.starts_with(root));
        let roots = self.translators.iter().map(CallTranslator::root).enumerate();
        let roots = roots.filter(|(_, root)| !by_subagent || holds_origin(*root));
        let holding = roots.filter(|(_, root)| path.is_some_and(|path| path.starts_with(root)));
        let deepest = holding.max_by_key(|(_, root)| root.as_os_str().len());
        &mut self.translators[deepest.map_or(present, |(index, _)| index)]
    }

    fn events(
        &mut self,
        report: &Report,
        open_calls: &mut HashMap<String, OpenCall>,
    ) -> Vec<Event> {
        match report {
            Report::Event(Event::Prompt(prompt)) => {
                let is_left_out = |id: &_| {
                    self.ledger.left_out_until.is_some()
                        && self.store.replay().is_ok_and(|whole| whole.ledger.has_task(id))
                };
                let has_task = |id: &_| self.ledger.has_task(id) || is_left_out(id);
                let SplitPrompt { mut events, handover } =
                    own_words::split_prompt(prompt, self.store, has_task);
                events.splice(1..1, handover.map(|it| briefing_event(it.task)));
                events
            }
            Report::Event(event) => vec![event.clone()],
            Report::Call { id, agent, tool } => {
                let (call, open_call) =
                    self.translator_for(tool, agent.is_some()).call(id, agent.clone(), tool);
                open_calls.insert(id.clone(), open_call);
                vec![Event::Call(call)]
            }
            Report::Result { id, tool, outcome, exit, output } => {
                let (call, tool) = (open_calls.remove(id), tool.as_ref());
                let result = translate::result(call.as_ref(), id, tool, *outcome, *exit, output);
                vec![Event::Result(result)]
            }
            Report::Permission { .. }
            | Report::Compaction { .. }
            | Report::Scheduled { .. }
            | Report::Attachment(_) => Vec::new(),
            Report::Invoked { turn, arguments, planning } => {
                let invocation = translate::invocation(turn.clone(), arguments, *planning);
                let said = translate::said_after_name(turn.clone(), arguments, *planning);
                [invocation].into_iter().chain(said).collect()
            }
        }
    }
}

/// The event for a session that was handed the brief of `task` in its prompt.
pub(crate) fn briefing_event(task: TaskId) -> Event {
    let (named, expected) = (Vec::new(), Vec::new());
    Event::Briefed(Briefing {
        task,
        occasion: Occasion::Asked,
        ack: None,
        named,
        expected,
        waits_on_user: false,
    })
}

/// Rebuilds what it can of a call whose result an earlier import, or a hook, did not see.
fn still_open(call: &Call) -> OpenCall {
    let (is_step, is_check) = (call.effect == Effect::Step, !call.checks.is_empty());
    OpenCall {
        id: call.id.clone(),
        is_step,
        is_check,
        shows_secrets: call.shows_secrets,
        ..OpenCall::default()
    }
}

/// Whether every wired host reports `event` to a hook.
fn has_a_hook(event: &Event) -> bool {
    match event {
        Event::Prompt(prompt) => prompt.author != Author::Host,
        Event::Result(result) => matches!(result.outcome, Outcome::Succeeded | Outcome::Failed),
        Event::Call(_) | Event::TurnEnded { .. } => true,
        _ => false,
    }
}
