//! What many tests share: seeded mutation, and links.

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

/// Makes a symbolic link, as a user would.
pub fn symlink(
    target: impl AsRef<std::path::Path>,
    link: impl AsRef<std::path::Path>,
) -> crate::model::error::Result<()> {
    let target = target.as_ref().as_os_str().as_encoded_bytes();
    crate::system::files::replace_with_link(None, link.as_ref(), target)
}
