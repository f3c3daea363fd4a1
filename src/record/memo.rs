//! What one hook of a session leaves for the next, so that none has to read the history.
//!
//! The memo is only a cache. What must not be lost with it is also in the journal.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use borsh::{BorshDeserialize, BorshSerialize};

use super::translate::OpenCall;
use crate::model::error::Result;
use crate::model::event::Process;
use crate::model::event::{Due, Event, Whereabouts};
use crate::model::id::JournalId;
use crate::model::path::ProjectPath;
use crate::model::text::Text;
use crate::model::time::Time;
use crate::model::version::Head;
use crate::store::{Journal, Store};
use crate::system::{self, files::Stamp};

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Memo {
    pub whereabouts: Option<Whereabouts>,
    pub head: Option<Head>,
    /// The last two payloads, the latest first, and the last few of tool calls.
    pub last_payloads: [HeardPayload; 2],
    pub tool_payloads: Recent<16>,
    pub open_calls: Vec<OpenCall>,
    /// Versions of files that the session has read, or that the guard has let pass.
    pub seen: Recent<128>,
    /// Versions of files that the session's hooks have recorded in this turn, with a copy.
    pub recorded: Recent<64>,
    /// The other repositories that the session's steps have had looked at.
    pub repos: Recent<32>,
    /// When the turn began.
    pub turn_began: Time,
    /// A wait for a look has run out in this turn, so git is too slow to wait for again.
    pub gave_up_waiting: bool,
    /// The last step that was found to have discarded someone else's work.
    pub last_discard: i64,
    /// The session has been asked something, so "continue" is no longer about earlier work.
    pub has_request: bool,
    /// It has taken a step, or had a brief or an offer for its words, so no prompt gets another offer.
    pub is_past_offers: bool,
    /// The keys of the prompts that the agent has scheduled to itself.
    pub scheduled: Recent<64>,
    /// The last compaction that a hook found after the fact.
    pub compaction: u64,
    /// A copy of the journal's last [`Event::Due`].
    pub due: Due,
    /// The result of a call had room for only the first part of a brief.
    pub is_owed_rest: bool,
}

#[derive(Clone, Copy, Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct HeardPayload {
    pub fingerprint: u64,
    pub at: Time,
    /// A bit for each of the handlers that have been given it.
    pub handlers: u32,
}

/// The last `N` of some fingerprints. One that has dropped out only costs the slower way.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Recent<const N: usize>(Vec<u64>);

impl<const N: usize> Recent<N> {
    pub fn holds(&self, fingerprint: u64) -> bool {
        self.0.contains(&fingerprint)
    }

    pub fn add(&mut self, fingerprint: u64) {
        if !self.holds(fingerprint) {
            self.0.drain(..self.0.len().saturating_sub(N - 1));
            self.0.push(fingerprint);
        }
    }
}

pub(crate) fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Names the version that `path` has now, without reading it.
pub(crate) fn version_key(root: &Path, path: &ProjectPath) -> u64 {
    fingerprint((path, Stamp::of(&path.under(root))))
}

/// Where the session's last hook ran.
pub(crate) fn whereabouts_of(store: &Store, id: &JournalId) -> Result<Option<Whereabouts>> {
    Ok(borsh::from_slice::<Memo>(&store.journal(id)?.memo).ok().and_then(|memo| memo.whereabouts))
}

/// The host's process and the command of the call `id`, for as long as that call is open.
pub(crate) fn running_call(
    store: &Store,
    session: &JournalId,
    id: &str,
) -> Option<(Process, Text)> {
    let memo: Memo = borsh::from_slice(&store.read_memo(session)?).ok()?;
    // No hook reports Esc, but a new turn shows that the call is over.
    let call = memo.open_calls.into_iter().find(|it| it.id == id && it.began >= memo.turn_began)?;
    Some((memo.whereabouts?.process?, call.label))
}

/// Runs `change` on a session's memo and journal, under the journal's lock.
pub(crate) fn with_memo<T>(
    store: &Store,
    id: &JournalId,
    change: impl FnOnce(&mut Memo, &mut Journal) -> T,
) -> Result<T> {
    let mut journal = store.journal(id)?;
    let mut memo = borsh::from_slice(&journal.memo).or_else(|_| rebuilt_memo(store, id))?;
    let due = memo.due.clone();
    let value = change(&mut memo, &mut journal);
    if memo.due != due {
        journal.push(system::now(), Event::Due(memo.due.clone()));
    }
    journal.memo = borsh::to_vec(&memo).unwrap_or_default();
    journal.commit()?;
    Ok(value)
}

/// The memo of a session that is new, or whose memo was lost or written by another build.
fn rebuilt_memo(store: &Store, id: &JournalId) -> Result<Memo> {
    let mut memo = Memo::default();
    let find = |lines: &[u8]| memchr::memmem::find(lines, br#""due""#);
    store.each_record_with(id, find, |record| {
        if let Event::Due(due) = record.event {
            memo.due = due;
        }
    })?;
    Ok(memo)
}
