//! Seeded mutation, which the tests of every reader share.

/// How many cases a test tries: `usual`, times `RETHREAD_MUTATIONS` for a long run.
pub fn cases(usual: u32) -> u32 {
    std::env::var("RETHREAD_MUTATIONS").map_or(usual, |times| usual * times.parse::<u32>().unwrap())
}

/// Checks copies of `text` with a few bytes changed, the same ones on every run.
pub fn mutations(text: &(impl AsRef<[u8]> + ?Sized), mut check: impl FnMut(&[u8])) {
    use proptest::prelude::*;
    use proptest::strategy::ValueTree;

    let text = text.as_ref();
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let byte = prop_oneof![any::<u8>(), proptest::sample::select(b"\"\\{}[],:\n\0".to_vec())];
    let changes = proptest::collection::vec((0..text.len(), byte), 1..12);
    for _ in 0..cases(25) {
        let mut bytes = text.to_vec();
        for (at, byte) in changes.new_tree(&mut runner).unwrap().current() {
            bytes[at] = byte;
        }
        check(&bytes);
    }
}
