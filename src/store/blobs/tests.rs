//! Copies read back exactly, whatever is kept, damaged or removed around them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;

use super::{Copying, FEWEST_PACKED, LARGEST_LOOSE};
use crate::model::id::BlobId;
use crate::model::path::ProjectPath;
use crate::model::version::Version;
use crate::store::Store;
use crate::store::tests::scratch;
use crate::testing::{cases, mutations};

const LARGE: usize = 2 * LARGEST_LOOSE;

/// Bytes that do not compress, and so can be searched for in the store's files.
fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

fn erase<'a>(store: &Store, ids: impl IntoIterator<Item = &'a BlobId>) -> usize {
    store.sweep(ids.into_iter().map(BlobId::to_string).collect()).unwrap()
}

fn name_in_tree(store: &Store, id: &BlobId) {
    fs::create_dir_all(store.folder.join("trees/main")).unwrap();
    fs::write(store.folder.join("trees/main/look"), format!(r#"{{"blob":"{id}"}}"#)).unwrap();
}

fn change_pack(store: &Store, sql: &str) {
    rusqlite::Connection::open(store.pack_path()).unwrap().execute_batch(sql).unwrap();
}

#[test]
fn text_is_compressed_and_a_small_copy_needs_no_pack() {
    let (_folder, store, _) = scratch();
    let text = "let greeting = translate(\"hello\");\n".repeat(1000);
    let id = store.keep(text.as_bytes()).unwrap();
    assert_eq!(store.blob(&id).unwrap(), text.as_bytes());
    assert!(store.size() < text.len() as u64 / 10 && !store.pack_path().exists());
}

#[test]
fn a_small_change_to_a_large_file_costs_little() {
    let (_folder, store, _) = scratch();
    let mut content = noise(0, 4 * LARGE);
    store.keep(&content).unwrap();
    let first = store.size();
    for turn in 1..=10 {
        content.splice(100..100, noise(turn, 50));
        content.extend(noise(turn, 50));
        store.keep(&content).unwrap();
    }
    assert!(store.size() - first < 10 * 20_000, "{first} grew to {}", store.size());
}

#[test]
fn a_content_that_repeats_one_chunk_reads_back() {
    let (_folder, store, _) = scratch();
    let zeros = vec![0; 10 * LARGE];
    assert_eq!(store.blob(&store.keep(&zeros).unwrap()), Some(zeros));
}

#[test]
fn many_files_are_kept_together_as_each_would_be_alone() {
    let (folder, store, _) = scratch();
    let names = ["empty", "small", "twin", "large", ".env", "absent", "store"];
    let contents = [vec![], noise(1, 9), noise(1, 9), noise(2, LARGE), noise(3, 9)];
    for (name, content) in names.iter().zip(&contents) {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let paths = names.map(ProjectPath::from);
    let versions = store.capture_all(folder.path(), &paths, Copying::UnlessCredential).unwrap();
    assert_eq!(versions, paths.map(|it| store.capture(folder.path(), &it, Copying::No).unwrap()));
    for (version, content) in versions.iter().zip(&contents[..4]) {
        assert!(store.has_copy(version));
        assert_eq!(store.blob(version.blob().unwrap()).as_ref(), Some(content));
    }
    assert!(!store.has_copy(&versions[4]));
    assert_eq!(versions[5..], [Version::Absent, Version::Unknown]);
    assert_eq!(store.loose_files().count(), 0);
}

#[test]
fn a_torn_copy_is_no_copy_until_it_is_kept_again() {
    let (_folder, store, _) = scratch();
    let work = b"the user's work, and more of the user's work";
    let id = store.keep(work).unwrap();
    let path = store.loose_files().next().unwrap();
    let whole = fs::read(&path).unwrap();
    let check = |stored: &[u8]| {
        fs::write(&path, stored).unwrap();
        match store.blob(&id) {
            Some(content) => assert_eq!(content, work),
            None => assert_eq!(store.damaged_blobs(), [path.as_path()]),
        }
        store.keep(work).unwrap();
        assert_eq!(store.blob(&id).unwrap(), work);
    };
    [0, 3, whole.len() - 1].into_iter().for_each(|cut| check(&whole[..cut]));
    mutations(&whole, check);
}

#[test]
fn a_damaged_chunk_costs_only_its_copy_until_that_is_kept_again() {
    let (_folder, store, _) = scratch();
    let (content, other) = (noise(1, LARGE), noise(2, LARGE));
    let (id, other_id) = (store.keep(&content).unwrap(), store.keep(&other).unwrap());
    for damage in [
        "UPDATE chunks SET data = x'ffffffff00' WHERE rowid = 1",
        "DELETE FROM chunks WHERE rowid = 2",
    ] {
        change_pack(&store, damage);
        assert_eq!((store.blob(&id), store.damaged_blobs()), (None, vec![store.pack_path()]));
        assert_eq!(store.blob(&other_id).as_ref(), Some(&other));
        store.keep(&content).unwrap();
        assert_eq!((store.blob(&id).as_ref(), store.damaged_blobs()), (Some(&content), vec![]));
    }
}

#[test]
fn a_copy_is_still_kept_when_the_pack_is_ruined() {
    let (_folder, store, _) = scratch();
    fs::write(store.pack_path(), noise(0, 5000)).unwrap();
    let content = noise(1, LARGE);
    assert_eq!(store.blob(&store.keep(&content).unwrap()), Some(content));
    assert_eq!(store.damaged_blobs(), [store.pack_path()]);
}

#[test]
fn erasing_leaves_no_chunk_but_those_that_another_copy_needs() {
    let (_folder, store, _) = scratch();
    let (shared, private) = (noise(1, LARGE), noise(2, LARGE));
    let erased = store.keep(&[&shared[..], &private].concat()).unwrap();
    let kept = store.keep(&shared).unwrap();
    let has_trace = || {
        let pack = fs::read(store.pack_path()).unwrap();
        private.chunks(500).any(|piece| memchr::memmem::find(&pack, &piece[..16]).is_some())
    };
    assert!(has_trace());
    assert_eq!(erase(&store, [&erased]), 1);
    assert!(!has_trace());
    assert_eq!(store.blob(&kept), Some(shared));
}

#[test]
fn a_sweep_spares_what_is_new_or_named_by_a_tree_or_a_packed_manifest() {
    let (_folder, store, journal) = scratch();
    let [in_tree, listed, renewed, unused] =
        [1, 2, 3, 4].map(|seed| store.keep(&noise(seed, LARGE)).unwrap());
    name_in_tree(&store, &in_tree);
    let manifest = format!(r#"{{"blob":"{listed}"}}{}"#, " ".repeat(LARGE));
    let manifest = store.keep(manifest.as_bytes()).unwrap();
    fs::write(store.journal_path(&journal), format!("{{\"manifest\":\"{manifest}\"}}\n")).unwrap();
    change_pack(&store, "UPDATE copies SET kept_at = 0");
    store.keep(&noise(3, LARGE)).unwrap();
    assert_eq!(erase(&store, []), 1);
    let is_left = [in_tree, listed, renewed, unused].map(|id| store.blob(&id).is_some());
    assert_eq!(is_left, [true, true, true, false]);
}

#[test]
fn shrinking_goes_in_order_and_only_as_far_as_needed() {
    let (_folder, store, _) = scratch();
    let lengths = [LARGE, LARGEST_LOOSE, 4 * LARGE, LARGE, LARGE];
    let ids = Vec::from_iter(
        (0..).zip(lengths).map(|(seed, length)| store.keep(&noise(seed, length)).unwrap()),
    );
    name_in_tree(&store, &ids[0]);
    let left = || Vec::from_iter(ids.iter().map(|id| store.blob(id).is_some()));
    assert_eq!(store.shrink_to(store.size(), &ids).unwrap(), 0);
    let ceiling = store.size() - 3 * LARGE as u64;
    assert_eq!(store.shrink_to(ceiling, &ids).unwrap(), 2);
    assert!(store.size() <= ceiling);
    assert_eq!(left(), [true, false, false, true, true]);
    assert_eq!(store.shrink_to(0, &ids[..4]).unwrap(), 1);
    assert_eq!(left(), [true, false, false, false, true]);
}

#[test]
fn a_sweep_beside_a_writer_takes_no_chunk_of_a_new_copy() {
    let (_folder, store, _) = scratch();
    let mut content = noise(0, LARGE);
    let mut last = store.keep(&content).unwrap();
    for turn in 0..8 {
        content[turn] ^= 1;
        last = std::thread::scope(|scope| {
            scope.spawn(|| assert_eq!(erase(&store, [&last]), 1));
            std::thread::sleep(std::time::Duration::from_millis(5 * turn as u64));
            store.keep(&content).unwrap()
        });
        assert_eq!(store.blob(&last).as_ref(), Some(&content));
    }
}

#[test]
fn any_sequence_of_edits_sweeps_and_shrinks_reads_back_exactly() {
    for seed in 0..u64::from(cases(3)) {
        let (folder, store, _) = scratch();
        let mut random = Rng::with_seed(seed);
        let paths = Vec::from_iter((0..FEWEST_PACKED).map(|it| ProjectPath::from(it.to_string())));
        let mut files =
            [0, 100, 5000, LARGEST_LOOSE, LARGEST_LOOSE + 9000].map(|it| noise(seed, it));
        let (mut kept, mut gone) = (BTreeMap::new(), BTreeSet::new());
        for _ in 0..25 {
            let file = &mut files[random.usize(..FEWEST_PACKED)];
            let from = random.usize(..=file.len());
            let to = file.len().min(from + random.usize(..3000));
            file.splice(from..to, noise(random.u64(..), random.usize(..3000)));
            let some = Vec::from_iter(kept.keys().filter(|_| random.bool()).cloned());
            let removed = match random.u8(..6) {
                0 => erase(&store, &some),
                1 => store.shrink_to(random.u64(..store.size()), &some).unwrap(),
                2 => {
                    for (path, file) in paths.iter().zip(&files) {
                        fs::write(path.under(folder.path()), file).unwrap();
                        kept.insert(BlobId::of(file), file.clone());
                    }
                    store.capture_all(folder.path(), &paths, Copying::Always).map(|_| 0).unwrap()
                }
                _ => {
                    kept.insert(store.keep(file).unwrap(), file.clone());
                    0
                }
            };
            gone.extend(some.into_iter().take(removed).inspect(|id| drop(kept.remove(id))));
            for id in kept.keys().chain(&gone) {
                assert!(store.blob(id).as_ref() == kept.get(id), "seed {seed}: {id}");
            }
        }
        assert!(store.damaged_blobs().is_empty());
    }
}
