//! The labelled sets, the properties of masking, and measurements that run on request.

use std::borrow::Cow;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const LABELLED: &str = include_str!("../../tests/fixtures/secrets/labelled.txt");

const LABELLED_BY_TOPIC: &str = include_str!("../../tests/fixtures/secrets/labelled-by-topic.txt");

/// Fills in a template as the head of `labelled.txt` describes, the same way for the same seed.
fn fill(template: &str, seed: u64) -> String {
    const BASE62: &str = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let mut state = seed;
    let mut draw = |slot: &str| {
        let (kind, count) = slot.split_at_checked(1)?;
        let alphabet = match kind {
            "a" => BASE62.to_owned(),
            "A" => BASE62[..36].to_owned(),
            "n" => BASE62[..36].to_lowercase(),
            "l" => BASE62[10..].to_owned(),
            "d" => BASE62[..10].to_owned(),
            "H" => BASE62[..16].to_owned(),
            "h" => BASE62[..16].to_lowercase(),
            "b" => format!("{BASE62}+/"),
            "u" => format!("{BASE62}-_"),
            _ => return None,
        };
        let letters = (0..count.parse().ok()?).map(|_: u32| {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            char::from(alphabet.as_bytes()[(state >> 33) as usize % alphabet.len()])
        });
        Some(letters.collect::<String>())
    };
    let mut out = String::new();
    for piece in template.split_inclusive('}') {
        let slot = piece.strip_suffix('}').and_then(|piece| piece.rsplit_once('{'));
        match slot.and_then(|(before, slot)| Some((before, draw(slot)?))) {
            Some((before, drawn)) => out.extend([before, &drawn]),
            None => out.push_str(piece),
        }
    }
    out.replace('⏎', "\n").replace('¦', "")
}

struct Case {
    input: String,
    expected: String,
}

fn cases(set: &str, seed: u64) -> Vec<Case> {
    let lines = set.lines().filter(|line| !line.is_empty() && !line.starts_with("##"));
    let case = |(line, index)| {
        let line = fill(line, seed * 1000 + index);
        let parts = line.split(['«', '»']).enumerate();
        let expected = parts.map(|(i, part)| if i % 2 == 0 { part } else { MASK }).collect();
        Case { input: line.replace(['«', '»'], ""), expected }
    };
    lines.zip(0..).map(case).collect()
}

/// The cases that come out wrong, as they come out.
fn wrong<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Vec<String> {
    let wrong = cases.into_iter().filter(|case| mask(&case.input) != case.expected);
    wrong.map(|case| format!("{} => {}", case.input, mask(&case.input))).collect()
}

#[test]
fn the_labelled_set_is_masked_exactly() {
    let all: Vec<_> = (0..20).flat_map(|seed| cases(LABELLED, seed)).collect();
    let mut wrong = wrong(&all);
    wrong.sort();
    wrong.dedup();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_set_labelled_by_topic_is_masked_exactly() {
    let (secrets, ordinary): (Vec<_>, Vec<_>) =
        cases(LABELLED_BY_TOPIC, 0).into_iter().partition(|case| case.input != case.expected);
    let (misses, alarms) = (wrong(&secrets), wrong(&ordinary));
    println!("{} of {} secrets wrong: {misses:#?}", misses.len(), secrets.len());
    println!("{} of {} look-alikes changed: {alarms:#?}", alarms.len(), ordinary.len());
    assert!(misses.is_empty() && alarms.is_empty());
}

#[test]
fn crlf_and_a_byte_order_mark_hide_nothing() {
    let save = |text: &str| format!("{}\r\n", text.replace('\n', "\r\n"));
    let saved = |case: Case| Case { input: save(&case.input), expected: save(&case.expected) };
    let marked = |case: Case| Case {
        input: format!("\u{feff}{}", case.input),
        expected: format!("\u{feff}{}", case.expected),
    };
    let crlf = cases(LABELLED, 0).into_iter().map(saved);
    let all: Vec<_> = crlf.chain(cases(LABELLED, 0).into_iter().map(marked)).collect();
    assert_eq!(wrong(&all), [""; 0]);
}

#[test]
fn every_provider_rule_masks_its_sample() {
    let mut missed = Vec::new();
    for &(provider, marks, _, _, sample) in providers::PREFIXED.iter().chain(providers::MARKED) {
        for (mark, seed) in marks.iter().flat_map(|mark| (0..50).map(move |seed| (mark, seed))) {
            let (lead, body) = sample.split_once('|').unwrap_or(("", sample));
            let token = fill(&format!("{lead}{mark}{body}"), seed);
            let text = format!("\u{1b}[1m{token} (new)");
            // The row must find it, and not a guess from its random look.
            let found = match fill(lead, seed).len() {
                0 => providers::find_prefixed(&text, 4),
                lead => providers::find(&text, 4 + lead, providers::MARKED),
            };
            if found != Some(4..4 + token.len()) || mask(&text) != format!("\u{1b}[1m{MASK} (new)")
            {
                missed.push(format!("{provider}: {token}"));
            }
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn drawn_values_are_seldom_taken_for_words_or_code() {
    let shapes = [
        "API_KEY=«{b40}»",
        "api_key: «{u32}»",
        "secret = «{b43}=»",
        "password: «{a20}»",
        "\"token\": \"«{h32}»\"",
        "Authorization: Bearer «{u32}»",
        "the token is «{a32}»",
        "«glpat-{u20}»",
        "«hf_{l34}»",
    ];
    for shape in shapes {
        let drawn: Vec<_> = (0..1000).flat_map(|seed| cases(shape, seed)).collect();
        let missed = wrong(&drawn);
        assert!(missed.len() <= 5, "{missed:#?}");
    }
}

#[test]
fn drawn_tokens_with_no_label_are_seldom_missed() {
    let shapes = [
        ("try «{a20}» now", 40),
        ("try «{a24}» now", 20),
        ("try «{a32}» now", 10),
        ("try «{u43}» now", 30),
        ("try «{b43}=» now", 30),
        ("try «fd_live_{a16}» now", 20),
        ("try «fd_test_{a24}» now", 10),
        ("try «fd_live_{h32}» now", 5),
    ];
    for (shape, most) in shapes {
        let drawn: Vec<_> = (0..1000).flat_map(|seed| cases(shape, seed)).collect();
        let missed = wrong(&drawn);
        println!("{} of 1000 missed: {shape}", missed.len());
        assert!(missed.len() <= most, "{missed:#?}");
    }
}

#[test]
fn a_guess_never_leaves_a_file_out() {
    assert!(!holds_secret(&fill("{a32}", 1)));
    assert!(holds_secret(&fill("notes/ghp_{a36}.txt", 1)));
}

#[test]
fn text_with_nothing_to_mask_is_borrowed() {
    for case in cases(LABELLED, 0) {
        assert!(matches!(mask(&case.expected), Cow::Borrowed(_)), "{}", case.expected);
    }
}

#[test]
fn a_long_secret_is_masked_to_its_end() {
    for template in ["«ghp_{a9000}»", "password=«{a9000}»", "\"api_key\": \"«{b9000}»\""] {
        assert_eq!(wrong(&cases(template, 1)), [""; 0]);
    }
}

fn assert_settles(text: &str) {
    let once = mask(text);
    assert!(matches!(mask(&once), Cow::Borrowed(_)), "{text}");
    let gave_up = once == MASK && text.contains(' ') && secrets(text).len() > 1;
    assert!(!gave_up, "{text}");
}

#[test]
fn a_cut_at_any_byte_settles() {
    for Case { input, .. } in cases(LABELLED, 0) {
        for (at, _) in input.char_indices() {
            assert_settles(&input[..at]);
            assert_settles(&input[at..]);
        }
    }
}

#[test]
fn spliced_and_mutated_cases_settle() {
    let cases = cases(LABELLED, 0);
    let config = Config {
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Config::with_cases(crate::testing::cases(3000))
    };
    let piece = (0..cases.len(), 0..90_usize, 0..90_usize, "[ -/:-@\\[-`nr\né…🔑ł：は「]{0,3}");
    proptest!(config, |(pieces in prop::collection::vec(piece, 1..6))| {
        let mut text = String::new();
        for (case, from, length, noise) in pieces {
            text.extend(cases[case].input.chars().skip(from.saturating_sub(45)).take(length));
            text.push_str(&noise);
        }
        assert_settles(&text);
    });
}

#[test]
fn credential_files_are_known_by_name() {
    let credentials = ".env app/.env.local .env.production prod.env .ENV .env.bak .npmrc .netrc \
        home/.aws/credentials id_ed25519 .ssh/deploy certs/server.key privkey.pem a/release.jks \
        terraform.tfstate terraform.tfstate.backup .docker/config.json config/secrets.yml \
        client_secret_12.json service-account.json app\\.pypirc .cargo/credentials.toml";
    let ordinary = ".env.example .env.sample .env.local.template example.env id_ed25519.pub \
        src/secrets.rs credentials.py env.ts .env.d.ts src/key.rs config.json cert.pem main.tf \
        docs/secrets.md secrets.example.yml .ssh/config k8s/service-account.yaml public_key.pem \
        locales/en/auth.json";
    for path in credentials.split(' ') {
        assert!(is_credential_path(path), "{path}");
    }
    for path in ordinary.split(' ').chain([""]) {
        assert!(!is_credential_path(path), "{path}");
    }
}

#[test]
fn credential_files_are_known_by_content() {
    let is_credential = |template| is_credential_content(fill(template, 1).as_bytes());
    assert!(is_credential("-----BEGIN EC PRI¦VATE KEY-----⏎{b64}⏎"));
    assert!(is_credential(r#"{"private_key": "-----BEGIN PRI¦VATE KEY-----\n{b64}\n{b64}"}"#));
    assert!(is_credential("# created today⏎AGE-SECRET-KEY-1{A58}⏎"));
    assert!(!is_credential("const HEADER: &str = \"-----BEGIN PRI¦VATE KEY-----\";⏎"));
    assert!(!is_credential("-----BEGIN CERTIFICATE-----⏎{b64}⏎-----END CERTIFICATE-----"));
    assert!(!is_credential_content(b"\xff\xfePRIVATE KEY\xff"));
}

fn each_source_file(folder: &Path, visit: &mut impl FnMut(&Path, &str)) {
    for entry in std::fs::read_dir(folder).unwrap().flatten() {
        let path = entry.path();
        let is_source = |extension| {
            ["rs", "py", "js", "ts", "go", "c", "h", "toml", "yml", "md"]
                .map(AsRef::as_ref)
                .contains(&extension)
        };
        if entry.file_type().unwrap().is_dir() {
            each_source_file(&path, visit);
        } else if path.extension().is_some_and(is_source)
            && let Ok(text) = std::fs::read_to_string(&path)
        {
            visit(&path, &text);
        }
    }
}

#[test]
#[ignore = "prints every mask in the folder that RETHREAD_SOURCE_DIR names"]
fn masks_in_real_source_code() {
    let folder = std::env::var("RETHREAD_SOURCE_DIR").expect("RETHREAD_SOURCE_DIR names a folder");
    let (mut files, mut lines, mut bytes, mut masks, mut seconds) = (0, 0, 0, 0, 0.0);
    each_source_file(Path::new(&folder), &mut |path, text| {
        let start = Instant::now();
        let masked = mask(text);
        seconds += start.elapsed().as_secs_f64();
        (files, lines, bytes) = (files + 1, lines + text.lines().count(), bytes + text.len());
        let mut left = text.to_owned();
        while let mut spans = secrets(&left)
            && !spans.is_empty()
        {
            spans.sort_by_key(|span| span.end);
            spans.dedup_by_key(|span| span.end);
            masks += spans.len();
            for &Span { start, end } in &spans {
                let (before, secret) =
                    (slices::tail(&left[..start], 50), slices::head(&left[start..end], 50));
                println!("{}: {before:?} {secret:?}", path.display());
            }
            left = replace(&left, spans);
        }
        assert!(matches!(mask(&masked), Cow::Borrowed(_)), "{}", path.display());
    });
    let megabytes = bytes as f64 / 1e6;
    println!(
        "{masks} masks in {files} files, {lines} lines, {megabytes:.0} MB, at {:.0} MB/s",
        megabytes / seconds
    );
}

#[test]
#[ignore = "prints timings, which mean something only with --release"]
fn timings() {
    let time = |text: &str| {
        let start = Instant::now();
        black_box(mask(black_box(text)));
        start.elapsed()
    };
    let commands = [
        "cargo test --workspace --all-features -- --nocapture 2>&1 | tail -n 40",
        "grep -rn 'password' src/ && echo \"token = next_token()\" >> key.py",
        "DB_PASSWORD=swordfish ./manage.py migrate",
    ];
    for text in commands {
        let first = time(text);
        let best = (0..1000).map(|_| time(text)).min().unwrap();
        println!("first {first:?}, then {best:?}: {text}");
    }
    let hostile = [
        "key",
        "key=",
        "password=$",
        "password is ",
        "token:\"",
        "sk-",
        "htpasswd -b ",
        "seed=",
        "eyJ",
        "a://b:",
        "curl \"",
        "mysql -p",
        "cookie:a=",
        "cookie=a",
        "-BEGIN PRIVATE KEY",
        "--END PRIVATE KEY",
        "pass(",
        "@tcp(",
        "_cookie=a;",
        "http -a ",
        "pass as ",
        "secret=a1,",
        "login ",
        "key a1b2c3 ",
        "hasło Ab1234 x ",
        "密码",
        "パスワード「",
        "a / ",
        " -p",
        "id Q7m2Xc90RtLk4Vb8Q7m2Xc ",
        "aB3",
        "Ab!12",
        "a/Ab123@",
        "#",
        "echo a1b2c3 > ",
        "pin 12 ",
    ];
    for unit in hostile {
        let [small, large] = [100_000, 1_000_000].map(|size| time(&unit.repeat(size / unit.len())));
        println!("100 kB {small:?}, 1 MB {large:?}: {unit}");
        assert_settles(&unit.repeat(100));
    }
}
