//! Telling whether an event from a transcript is already in the journal.
//!
//! An event that an earlier import added is identical, date included. One that a hook recorded has
//! the hook's date and may be worded differently, so it is matched by its id, or else by its
//! position after the last event that has an id.

use std::collections::HashMap;
use std::time::Duration;

use super::memo::fingerprint;
use crate::hosts::UNNAMED_CALL;
use crate::model::event::{Author, Call, CallResult, Event, Outcome, Prompt, Record};
use crate::model::status::Cause;
use crate::model::text::Text;
use crate::model::time::Time;

/// How far apart a hook and a transcript date one event, when nothing queued it.
const NEAR: Duration = Duration::from_secs(10);

/// An index of the journal's records over the period that is being imported.
#[derive(Default)]
pub(crate) struct JournalIndex {
    hooked: bool,
    by_key: HashMap<u64, Vec<Occurrence>>,
    /// Where turns open and close, in order.
    edges: Vec<(i64, TurnEdge)>,
    /// The sequences of prompts and calls, in order.
    steps: Vec<i64>,
    /// The sequence of the last thing that the user or the agent did.
    pub last_seq: i64,
    /// The sequence of the transcript's latest prompt, call or result, and whether the journal has
    /// it.
    anchor: Option<(i64, bool)>,
    turn: Option<String>,
}

#[derive(Clone, Copy)]
struct Occurrence {
    seq: i64,
    at: Time,
    turn: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum TurnEdge {
    Opens,
    Ends,
    Breaks { cause: Cause, has_reset: bool },
}

#[derive(Hash)]
enum Key<'a> {
    Turn(&'a str),
    Prompt(&'a str),
    Call(&'a str),
    /// A call has returned. `Verdict` is added too if the result says how the call went.
    Result(&'a str),
    Verdict(&'a str),
    Answer(&'a str),
    Whole(Vec<u8>),
}

pub(crate) enum Presence {
    Missing,
    /// The journal has the event, at this sequence if the match is certain.
    Journalled(Option<i64>),
}

impl JournalIndex {
    pub fn new(hooked: bool) -> Self {
        Self { hooked, ..Self::default() }
    }

    /// Takes in a record of the journal. Call [`JournalIndex::ready`] after the last.
    pub fn note(&mut self, Record { seq, at, event, .. }: &Record) {
        let turn = match event {
            Event::Prompt(prompt) => prompt.turn.as_deref(),
            _ => None,
        };
        let seen = Occurrence { seq: *seq, at: *at, turn: turn.map(fingerprint) };
        let mut add = |key: Key| self.by_key.entry(fingerprint(key)).or_default().push(seen);
        match event {
            Event::Result(result) => {
                add(Key::Result(&result.id));
                if !matches!(result.outcome, Outcome::Ran | Outcome::Backgrounded) {
                    add(Key::Verdict(&result.id));
                }
            }
            _ => add(key_of(event)),
        }
        turn.into_iter().for_each(|turn| add(Key::Turn(turn)));
        let edge = match event {
            Event::Prompt(_) if turn.is_none() || turn != self.turn.as_deref() => {
                Some(TurnEdge::Opens)
            }
            _ => closing_edge(event),
        };
        self.edges.extend(edge.map(|edge| (*seq, edge)));
        if let Event::Prompt(prompt) = event {
            self.turn.clone_from(&prompt.turn);
        }
        if matches!(event, Event::Prompt(_) | Event::Call(_)) {
            self.steps.push(*seq);
        }
        if event.is_activity() {
            self.last_seq = self.last_seq.max(*seq);
        }
    }

    pub fn sorted(mut self) -> Self {
        self.edges.sort_by_key(|(seq, _)| *seq);
        self.steps.sort_unstable();
        Self { turn: None, ..self }
    }

    /// Says whether the journal has `event`. Call this for each event of the transcript, in order.
    pub fn look_up(&mut self, at: Time, event: &Event) -> Presence {
        if self.by_key.is_empty() {
            return Presence::Missing;
        }
        let (found, anchor) = match event {
            Event::Prompt(prompt) => (self.find_prompt(at, prompt), None),
            Event::Call(_) => (self.by_id(key_of(event)), None),
            Event::Result(result) => {
                let any = self.by_id(Key::Result(&result.id));
                // A later result may add the exit code that a hook lacked.
                let tells = !matches!(result.outcome, Outcome::Ran | Outcome::Backgrounded);
                let found = if tells { self.by_id(Key::Verdict(&result.id)) } else { any };
                (found, any)
            }
            _ if self.is_journalled(at, event) => return Presence::Journalled(None),
            _ => return Presence::Missing,
        };
        let has_no_id_in_common = match event {
            Event::Prompt(prompt) => prompt.author == Author::Host,
            Event::Call(Call { id, .. }) | Event::Result(CallResult { id, .. }) => {
                id.starts_with(UNNAMED_CALL)
            }
            _ => false,
        };
        if found.or(anchor).is_none() && has_no_id_in_common && self.is_in_hooked_stretch(at) {
            return Presence::Journalled(None);
        }
        let placed = found.or(anchor).flatten();
        let before = self.anchor.map_or(0, |(seq, _)| seq);
        let place = placed.unwrap_or(at.0).max(before);
        self.anchor = Some((place, found.or(anchor).is_some()));
        found.map_or(Presence::Missing, Presence::Journalled)
    }

    /// Whether a hook recorded this end of a turn without the agent's reply. Some hosts run the hook
    /// before the reply is in the transcript.
    pub fn lacks_reply(&self, at: Time, ended: &Event) -> bool {
        let wordless = Event::TurnEnded { reply: Text::default() };
        let has_near = |event| self.seen(key_of(event)).any(|seen| is_near(seen.at, at));
        has_near(&wordless) && !has_near(ended)
    }

    /// Treats the last missing event as journalled, since a hook is about to record it and what
    /// follows it.
    pub fn leave_to_hooks(&mut self) {
        self.anchor = self.anchor.map(|(seq, _)| (seq, true));
    }

    /// The sequence of the journalled result that the transcript's result adds to, and must follow.
    pub fn seq_of_hooked_result(&self) -> Option<i64> {
        self.anchor.filter(|&(_, is_known)| is_known).map(|(seq, _)| seq)
    }

    fn seen(&self, key: Key) -> impl Iterator<Item = Occurrence> + use<'_> {
        self.by_key.get(&fingerprint(key)).into_iter().flatten().copied()
    }

    fn by_id(&self, key: Key) -> Option<Option<i64>> {
        self.seen(key).next().map(|seen| Some(seen.seq))
    }

    /// Finds `prompt` in the journal. People repeat themselves, so equal text is not enough.
    fn find_prompt(&mut self, at: Time, prompt: &Prompt) -> Option<Option<i64>> {
        let opens_turn = std::mem::replace(&mut self.turn, prompt.turn.clone()) != prompt.turn;
        let (turn, alike) =
            (prompt.turn.as_deref().map(fingerprint), || self.seen(Key::Prompt(&prompt.text)));
        let mut found = alike().find(|seen| seen.at == at);
        if self.hooked {
            let of_turn = || self.seen(Key::Turn(prompt.turn.as_deref()?)).find(|_| opens_turn);
            found = found.or_else(|| alike().find(|it| turn.is_some() && it.turn == turn));
            found = found.or_else(of_turn);
            // A prompt with the same text matches if it directly follows the last event that both
            // have.
            let known = self.anchor.filter(|(_, is_known)| *is_known).map(|(seq, _)| seq);
            let next =
                known.and_then(|seq| self.steps.get(self.steps.partition_point(|it| *it <= seq)));
            found = found.or_else(|| alike().find(|seen| Some(&seen.seq) == next));
        }
        if found.is_some() || !self.hooked {
            return found.map(|seen| Some(seen.seq));
        }
        let nearest = alike().filter(|seen| turn.is_none() || seen.turn.is_none());
        let nearest = nearest.filter(|seen| seen.at >= at.minus(NEAR));
        let nearest = nearest.min_by_key(|seen| seen.at.0.abs_diff(at.0))?;
        Some(is_near(nearest.at, at).then_some(nearest.seq))
    }

    fn is_journalled(&mut self, at: Time, event: &Event) -> bool {
        let alike = || self.seen(key_of(event));
        if alike().any(|seen| seen.at == at) {
            return true;
        }
        let is_near_one = alike().any(|seen| is_near(seen.at, at));
        match event {
            // Usage is dated by where an import stopped, so its date varies between imports.
            Event::Usage { .. } => is_near_one,
            _ if !self.hooked => false,
            // No hook reports these.
            Event::Said { .. }
            | Event::Expanded { .. }
            | Event::Summarised { .. }
            | Event::Attached { .. }
            | Event::Configured(_)
            | Event::Lineage { .. }
            | Event::Rewound { .. }
            | Event::Forked { .. } => false,
            // A hook may have told of the end without the report.
            Event::SubagentEnded { reply, .. } if !reply.is_empty() => alike().next().is_some(),
            Event::Answered { .. } => alike().any(|seen| seen.at >= at.minus(NEAR)),
            Event::TurnBroke { cause, resets_at, .. } => {
                matches!(self.next_edge(at), Some(TurnEdge::Breaks { cause: known, has_reset })
                    if known == *cause && (has_reset || resets_at.is_none()))
            }
            Event::TurnEnded { .. } => {
                self.next_edge(at) == Some(TurnEdge::Ends)
                    && (is_near_one || self.is_in_hooked_stretch(at))
            }
            _ => is_near_one || self.is_in_hooked_stretch(at),
        }
    }

    /// The last anchor. An import that begins in mid-turn has none, and uses the journal's last
    /// step.
    fn anchor(&self, at: Time) -> (i64, bool) {
        let before = &self.steps[..self.steps.partition_point(|seq| *seq <= at.0)];
        self.anchor.unwrap_or((before.last().or(self.steps.last()).copied().unwrap_or(0), true))
    }

    fn is_in_hooked_stretch(&self, at: Time) -> bool {
        self.hooked && self.anchor(at).1
    }

    fn next_edge(&self, at: Time) -> Option<TurnEdge> {
        let (anchor, _) = self.anchor(at);
        self.edges.get(self.edges.partition_point(|(seq, _)| *seq <= anchor)).map(|it| it.1)
    }
}

fn key_of(event: &Event) -> Key<'_> {
    match event {
        Event::Prompt(prompt) => Key::Prompt(&prompt.text),
        Event::Call(call) => Key::Call(&call.id),
        Event::Answered { answer, .. } => Key::Answer(answer),
        _ => Key::Whole(serde_json::to_vec(event).unwrap_or_default()),
    }
}

fn closing_edge(event: &Event) -> Option<TurnEdge> {
    match event {
        Event::TurnEnded { .. } => Some(TurnEdge::Ends),
        Event::TurnBroke { cause, resets_at, .. } => {
            Some(TurnEdge::Breaks { cause: *cause, has_reset: resets_at.is_some() })
        }
        _ => None,
    }
}

fn is_near(a: Time, b: Time) -> bool {
    a.since(b).max(b.since(a)) <= NEAR
}
