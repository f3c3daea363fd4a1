//! The journal reader and the caches, on whatever a crash or a bad disk may leave.

use std::fs;
use std::path::Path;

use super::{Replay, Store};
use crate::model::event::{Author, Event, Prompt, Record};
use crate::model::fold::Ledger;
use crate::model::id::JournalId;
use crate::model::text::Text;
use crate::model::time::Time;
use crate::system::files::{FileId, Stamp, replace_private};
use crate::testing::mutations;

pub(super) fn scratch() -> (tempfile::TempDir, Store, JournalId) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path().join("store")).unwrap();
    store.create().unwrap();
    (folder, store, JournalId::new("claude", "first"))
}

fn prompt(text: &str) -> Event {
    Event::Prompt(Prompt {
        turn: None,
        author: Author::User,
        text: Text::user(text),
        planning: false,
    })
}

/// Records `events` as long past, so that the cache may take them.
fn record(store: &Store, id: &JournalId, events: impl IntoIterator<Item = Event>) {
    let mut journal = store.journal(id).unwrap();
    events.into_iter().for_each(|event| journal.push(Time(1), event));
    journal.commit().unwrap();
}

fn events(store: &Store, id: &JournalId) -> Vec<Event> {
    let mut events = Vec::new();
    store.each_record(id, 0, |record| events.push(record.event)).unwrap();
    events
}

fn told(replay: &Replay) -> Vec<u8> {
    borsh::to_vec(&replay.ledger).unwrap()
}

#[test]
fn a_journal_cut_at_any_byte_keeps_its_whole_lines_and_takes_more() {
    let (_folder, store, id) = scratch();
    let written = [prompt("Olá"), Event::Compacted, prompt("Go on")];
    record(&store, &id, written.clone());
    let whole = fs::read(store.journal_path(&id)).unwrap();
    for cut in 0..=whole.len() {
        fs::write(store.journal_path(&id), &whole[..cut]).unwrap();
        assert_eq!(store.replay().unwrap().damage().count(), 0, "at {cut}");
        record(&store, &id, [Event::Nudged]);
        let intact = whole.iter().take(cut + 1).filter(|byte| **byte == b'\n').count();
        assert_eq!(events(&store, &id), [&written[..intact], &[Event::Nudged]].concat());
        assert!(store.replay().unwrap().damage().all(|(_, damage)| damage.lines == 1));
    }
}

#[test]
fn a_mutated_journal_loses_only_the_lines_that_were_hit() {
    let (_folder, store, id) = scratch();
    record(&store, &id, (0..40).map(|number| prompt(&format!("Request {number}"))));
    mutations(&fs::read(store.journal_path(&id)).unwrap(), |mutated| {
        fs::write(store.journal_path(&id), mutated).unwrap();
        // Each of at most eleven changes costs a line, or two if it joins them.
        assert!(events(&store, &id).len() >= 18);
        match store.replay() {
            Ok(replay) => assert!(!replay.ledger.tasks.is_empty()),
            Err(error) => assert_eq!(error.kind, crate::model::error::ErrorKind::NewerFormat),
        }
    });
}

#[test]
fn a_cut_or_mutated_cache_changes_nothing() {
    let (_folder, store, id) = scratch();
    record(&store, &id, [prompt("Greet")].into_iter().chain((0..200).map(|_| Event::Nudged)));
    let (expected, path) = (told(&store.replay().unwrap()), store.cache_path("ledger"));
    let whole = fs::read(&path).unwrap();
    let check = |cache: &[u8]| {
        fs::write(&path, cache).unwrap();
        assert_eq!(told(&store.replay().unwrap()), expected);
    };
    (0..=whole.len()).for_each(|cut| check(&whole[..cut]));
    mutations(&whole, check);
}

#[test]
fn many_journals_fold_in_order_of_sequence_with_or_without_the_cache() {
    let (_folder, store, _) = scratch();
    let ids = Vec::from_iter((0..50).map(|number| JournalId::new("claude", &number.to_string())));
    let (mut random, mut expected) = (fastrand::Rng::with_seed(1), Ledger::default());
    let mut seq = 0;
    for _ in 0..2 {
        for _ in 0..600 {
            let id = &ids[random.usize(..ids.len())];
            let mut journal = store.journal(id).unwrap();
            for _ in 0..random.usize(1..10) {
                seq += 1;
                let text = Text::long(&format!("It fails because part {seq} is stale. ").repeat(4));
                let record = Record { seq, at: Time(seq), v: 1, event: Event::Said { text } };
                let record = match expected.sessions.contains_key(id) {
                    true => record,
                    false => Record { event: prompt("Mend the parser"), ..record },
                };
                expected.apply(id, &record);
                journal.push_as(seq, record.at, record.event);
            }
            journal.commit().unwrap();
        }
        assert!([(); 2].iter().all(|()| store.replay().unwrap().ledger == expected));
    }
}

#[test]
fn a_cut_or_mutated_memo_is_whole_or_forgotten() {
    let (_folder, store, id) = scratch();
    let mut journal = store.journal(&id).unwrap();
    journal.memo = b"what a hook remembers".to_vec();
    journal.commit().unwrap();
    let path = store.live_path(id.as_str());
    let whole = fs::read(&path).unwrap();
    let check = |memo: &[u8]| {
        fs::write(&path, memo).unwrap();
        assert_eq!(store.journal(&id).unwrap().memo.is_empty(), memo != whole);
    };
    (0..=whole.len()).for_each(|cut| check(&whole[..cut]));
    mutations(&whole, check);
}

#[test]
fn a_shorter_memo_leaves_nothing_of_the_longer_one() {
    let (_folder, store, id) = scratch();
    for memo in ["a memo that is rather long", "short", "", "a memo that is longer than the first"]
    {
        let mut journal = store.journal(&id).unwrap();
        journal.memo = memo.into();
        journal.commit().unwrap();
        assert_eq!(store.read_memo(&id).unwrap(), memo.as_bytes());
        let stored = fs::read(store.live_path(id.as_str())).unwrap();
        assert_eq!(String::from_utf8_lossy(&stored).contains("long"), memo.contains("long"));
    }
}

#[test]
fn a_sequence_below_zero_is_damage_that_hides_nothing() {
    let (_folder, store, id) = scratch();
    let mut journal = store.journal(&id).unwrap();
    journal.push_as(-1, Time(1), Event::Nudged);
    journal.push(Time(1), prompt("Greet"));
    journal.commit().unwrap();
    let replay = store.replay().unwrap();
    assert_eq!((replay.ledger.tasks.len(), replay.damage().count()), (1, 1));
}

#[test]
fn a_reader_sees_a_journal_whole_while_it_is_being_replaced() {
    let (_folder, store, id) = scratch();
    let path = store.journal_path(&id);
    let versions = [40, 60].map(|count| {
        record(&store, &id, (0..count).map(|_| prompt(&"Greet. ".repeat(count))));
        let lines = fs::read(&path).unwrap();
        fs::remove_file(&path).unwrap();
        lines
    });
    std::thread::scope(|scope| {
        let path = &path;
        let put = move |lines: &Vec<u8>| rewrite(path, lines);
        let writer = scope.spawn(move || versions.iter().cycle().take(60).for_each(put));
        while !writer.is_finished() {
            assert_eq!(store.replay().unwrap().damage().count(), 0);
        }
    });
}

/// As a later `gc` would, which is never within one tick of the files' clock.
fn rewrite(path: &Path, lines: &[u8]) {
    std::thread::sleep(Stamp::CLOCK_LAG);
    replace_private(path, lines).unwrap();
}

#[test]
fn a_rewritten_journal_is_read_afresh_though_its_inode_is_used_again() {
    let (_folder, store, id) = scratch();
    let path = store.journal_path(&id);
    record(&store, &id, [prompt("Greet")]);
    let (_elsewhere, other, _) = scratch();
    record(&other, &id, [prompt("Greet the user by name"), prompt("Go on")]);
    let longer = fs::read(other.journal_path(&id)).unwrap();
    // From here on, ext4 takes turns between two inodes. Some file systems never use one twice.
    rewrite(&path, &fs::read(&path).unwrap());
    let (before, inode) = (store.replay().unwrap(), FileId::of(&path).unwrap().number());
    for _ in 0..20 {
        rewrite(&path, &longer);
        if FileId::of(&path).unwrap().number() == inode {
            break;
        }
    }
    assert!(told(&store.catch_up(before).unwrap()) == told(&store.replay().unwrap()));
}
