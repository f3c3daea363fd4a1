//! Fits the weights of `model::wording` to its labelled sentences, by logistic regression.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use crate::terms::Terms;
use crate::write_out;

const FOLDER: &str = "src/model/wording/examples";
/// In the order of `wording::Speaker`.
const SPEAKERS: [&str; 2] = ["user", "agent"];
const LANGUAGES: [&str; 8] =
    ["english", "portuguese", "spanish", "french", "german", "russian", "japanese", "chinese"];
const ROUNDS: u8 = 12;
/// How hard each weight is pulled towards zero.
const SHRINKAGE: f32 = 0.15;
/// A word in so many examples names no subject.
const COMMON: u32 = 80;

struct Example {
    speaker: usize,
    features: Vec<u32>,
    target: f32,
}

#[derive(Default)]
struct Feature {
    examples: u32,
    /// What it means from anyone, and what more from each speaker.
    shared: f32,
    own: [f32; 2],
}

pub fn write() {
    println!("cargo::rerun-if-changed={FOLDER}");
    let mut table = String::new();
    for (key, Feature { examples, shared, own }) in fit(examples()) {
        let ([user, agent], is_common) = (own.map(|own| shared + own), examples >= COMMON);
        let [user, agent] = [user, agent].map(|weight| (weight * 16.0).round() as i8);
        writeln!(table, "Entry({key}, [{user}, {agent}], {is_common}),").unwrap();
    }
    write_out("weights.rs", &format!("[{table}]"));
}

fn examples() -> Vec<Example> {
    let mut examples = Vec::new();
    for (speaker, name) in SPEAKERS.iter().enumerate() {
        for path in LANGUAGES.map(|language| format!("{FOLDER}/{name}-{language}.txt")) {
            for line in fs::read_to_string(&path).expect(&path).lines() {
                let (target, sentence) = match line.split_once(' ') {
                    Some(("+", sentence)) => (1.0, sentence),
                    Some(("=", sentence)) => (0.2, sentence),
                    Some(("-", sentence)) => (0.0, sentence),
                    _ => panic!("{path}: a line must begin with `+`, `=` or `-`: {line}"),
                };
                examples.push(Example {
                    speaker,
                    features: Terms::of(sentence).features(),
                    target,
                });
            }
        }
    }
    // The sum of some hashes shuffles them, and the same way in every build.
    examples.sort_by_cached_key(|it| {
        it.features.iter().fold(0, |sum, key| u32::wrapping_add(sum, *key))
    });
    examples
}

fn fit(examples: Vec<Example>) -> BTreeMap<u32, Feature> {
    let mut features = BTreeMap::<_, Feature>::new();
    for key in examples.iter().flat_map(|example| &example.features) {
        features.entry(*key).or_default().examples += 1;
    }
    features.retain(|_, feature| feature.examples > 1);
    let (keys, mut features): (Vec<_>, Vec<_>) = features.into_iter().unzip();
    let known = |example: &Example| -> Vec<usize> {
        example.features.iter().filter_map(|key| keys.binary_search(key).ok()).collect()
    };
    let known: Vec<_> = examples.iter().map(known).collect();
    // These take up how common the labels are, so that unknown words weigh nothing.
    let mut biases = [0.0; 2];
    for rate in (1..=ROUNDS).map(|round| 1.0 / f32::from(round)) {
        for (Example { speaker, features: all, target }, known) in examples.iter().zip(&known) {
            let scale = (all.len() as f32).sqrt().recip();
            let weight = |&at: &usize| features[at].shared + features[at].own[*speaker];
            let odds = biases[*speaker] + scale * known.iter().map(weight).sum::<f32>();
            let error = 1.0 / (1.0 + (-odds).exp()) - target;
            biases[*speaker] -= rate * error / 100.0;
            for &at in known {
                let Feature { examples, shared, own } = &mut features[at];
                for weight in [shared, &mut own[*speaker]] {
                    *weight -= rate * (error * scale + SHRINKAGE * *weight / *examples as f32);
                }
            }
        }
    }
    keys.into_iter().zip(features).collect()
}
