//! Feeds libFuzzer's inputs to the parser that `FUZZ_TARGET` names. `fuzz/run.py` builds and runs it.

#![no_main]

mod json;
mod targets;

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

static TARGET: LazyLock<String> =
    LazyLock::new(|| std::env::var("FUZZ_TARGET").unwrap_or_default());

fuzz_target!(|data: &[u8]| {
    let text = String::from_utf8_lossy(data);
    match TARGET.as_str() {
        "shell" => targets::shell(&text),
        "transcripts" => targets::transcripts(&text),
        "hooks" => targets::hooks(&text),
        "state" => targets::state(&text),
        "redactor" => targets::redactor(&text),
        other => panic!("there is no target `{other}`"),
    }
});

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    let keeps_json = matches!(TARGET.as_str(), "transcripts" | "hooks") && rng.u8(..4) > 0;
    match keeps_json.then(|| json::mutated(&data[..size], &mut rng)).flatten() {
        Some(new) if new.len() <= most => {
            data[..new.len()].copy_from_slice(&new);
            new.len()
        }
        _ => fuzzer_mutate(data, size, most),
    }
});
