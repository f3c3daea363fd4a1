//! What holds of every brief, whatever the task has in it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::model::event::{Todo, TodoStatus};
use crate::model::file_history::{FileRecord, Ownership};
use crate::model::id::TaskId;
use crate::model::outline::{Note, Outline};
use crate::model::shell::Check;
use crate::model::task::{
    Approval, CheckRun, Dated, Fate, NoteKind, Ran, SavedNote, Standing, Task, Unanswered, Word,
    WordKind,
};
use crate::model::text::{is_unprintable, one_line};
use crate::model::time::Time;
use crate::model::version::Version;
use crate::repo::Commit;
use crate::resume::{ArtifactState, FileState, TaskFile};

const FORGERY: &str = "FORGED";

fn brief_of(capsule: &Capsule, drift: &Drift, command: &str) -> String {
    let subject = Subject {
        capsule,
        drift,
        purpose: Purpose::Resume,
        now: Time::default(),
        command,
        elsewhere: None,
        still_running: Vec::new(),
        skills: capsule.task.skills.iter().collect(),
        quotes: Quotes::new(capsule, command),
    };
    fit(&subject, BUDGET)
}

fn empty_task() -> Task {
    Task::new(TaskId::parse("0089c40f").unwrap())
}

/// The brief of a session in which each request but the last led to edits and was finished.
fn brief_after(requests: impl IntoIterator<Item = String>) -> String {
    let finished = |(text, seq): (String, i64)| Word {
        standing: Standing::Finished,
        led_to_steps: true,
        led_to_edits: true,
        ..Word::new(seq, WordKind::Request, Text::user(&text))
    };
    let mut task = empty_task();
    task.words = requests.into_iter().zip(1..).map(finished).collect();
    task.words.last_mut().unwrap().standing = Standing::Open;
    brief_of(&Capsule::new(task), &Drift::default(), "rethread")
}

fn routine(count: usize) -> impl Iterator<Item = String> {
    let (verbs, things) = (["fix", "test", "rename", "log"], ["parser", "cache", "form"]);
    (0..count).map(move |n| format!("{} the {} in part{n}.rs", verbs[n % 4], things[n % 3]))
}

/// Text that tries to leave its quotes, short or very long.
fn hostile() -> impl Strategy<Value = Text> {
    let piece = prop_oneof![
        "[\n\r\u{b}\u{c}\u{85}\u{2028}\u{2029}](## |# |\\[rethread\\] )FORGED",
        "[\u{0}-\u{1f}\"\\\\\u{7f}\u{202e}`]{1,20}",
        "[a-z .?!\n]{1,40}",
        "\\PC{1,12}",
        Just("\n```\n".to_owned()),
    ];
    let times = prop_oneof![4 => Just(1), 2 => 1..20_usize, 1 => Just(100)];
    (prop::collection::vec(piece, 0..6), times)
        .prop_map(|(pieces, times)| Text::user(&pieces.concat().repeat(times)))
}

/// Puts `texts`, by turns, in every place that a brief reads. `counts` are the lists' lengths.
fn crammed(texts: &[Text], counts: [usize; 4]) -> (Capsule, Drift) {
    let mut supply = texts.iter().cycle();
    let mut text = || supply.next().unwrap().clone();
    let (mut task, mut drift, at) = (empty_task(), Drift::default(), Time::default());
    let mut outline = Outline::new("gsd", &one_line(&text(), 20), text().to_string());
    let kinds = [WordKind::Request, WordKind::Answer, WordKind::Feedback, WordKind::Rule];
    for (seq, kind) in (0..counts[0].min(8) as i64).zip(kinds.into_iter().cycle()) {
        task.words.push(Word { about: text(), ..Word::new(seq, kind, text()) });

        task.reports.push(Dated { seq, value: text() });
        task.reply = Some(Dated { seq, value: text() });
        task.remark = Some(Dated { seq: seq + 1, value: text() });
        task.plan = Some(Dated { seq, value: text() });
        task.note_finding(seq, &text());
    }
    for seq in 0..counts[1] as i64 {
        let reply = (seq % 2 == 0).then(&mut text);
        task.approvals.push(Approval { seq, ask: text(), reply, granted: None });
        let (label, folder) = (text(), text().to_string());
        task.unanswered.push(Unanswered { seq, at, label, folder, fate: Fate::InFlight });
        task.background.push(text());
        task.skills.insert(text());
        let (label, detail) = (text(), text());
        task.commands.push(Ran { seq, label, succeeded: Some(false), exit: None, detail });
        let check = Check {
            command: text(),
            runner: text(),
            folder: text().to_string(),
            scope: Vec::new(),
            success_decides: true,
            failure_decides: true,
        };
        let (passed, detail) = (Some(seq % 2 == 1), text());
        task.checks.push(CheckRun {
            seq,
            at,
            check,
            passed,
            exit: None,
            detail,
            after_edit: 0,
            broken_here: true,
        });
        task.todos.value.push(Todo {
            id: String::new(),
            text: text(),
            status: TodoStatus::Pending,
        });
        let kind =
            [NoteKind::ClaimedRule, NoteKind::Decision, NoteKind::Rejected][seq as usize % 3];
        task.notes.push(SavedNote { seq, kind, by_agent: true, text: text().to_string() });
    }
    for seq in 0..counts[2] as i64 {
        let (ownership, live) = (Ownership::Ours, Version::Absent);
        let state = [FileState::AsLeft, FileState::Changed, FileState::Deleted][seq as usize % 3];
        let (current, revisions) = (live.clone(), Vec::new());
        let record = FileRecord {
            ownership,
            current,
            seq,
            at,
            writer: None,
            only_output: false,
            foreign: None,
            revisions,
        };
        let path = text().to_string();
        drift.files.push(TaskFile { path, ownership, state, uncommitted: true, live, record });
        drift.other_files.push(text().to_string());
        drift.artifacts.push((text().to_string(), ArtifactState::Missing));
        for commits in [&mut drift.commits.gained, &mut drift.commits.lost, &mut drift.own_commits]
        {
            commits.push(Commit { id: "a".repeat(40), author: text(), subject: text() });
        }
    }
    for _ in 0..counts[3] {
        (outline.objective, outline.next_action) = (Some(text()), Some(text()));
        (outline.waiting_on, outline.parent) = (Some(text()), Some(text()));
        outline.rules.push(text());
        outline.remaining.push(text());
        outline.newer.push(Note { label: "Log", text: text() });
        outline.reference.push(Note { label: "Notes", text: text() });
    }
    // The fold keeps no more.
    task.commands.truncate(100);
    (Capsule { outline: (counts[3] > 0).then_some(outline.into()), ..Capsule::new(task) }, drift)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::with_cases(24)
    })]

    #[test]
    fn a_brief_is_bounded_and_recorded_text_begins_no_line(
        texts in prop::collection::vec(hostile(), 1..8),
        counts in prop::array::uniform4(prop_oneof![8 => Just(0), 24 => 1..16_usize, 1 => Just(1000)]),
        folders in prop_oneof![4 => Just(0), 1 => 0..800_usize],
    ) {
        let (capsule, drift) = crammed(&texts, counts);
        let command = "/deep".repeat(folders) + "rethread";
        let brief = brief_of(&capsule, &drift, &command);
        prop_assert!(brief.lines().next().is_some_and(|it| it.ends_with(capsule.id().as_str())));
        prop_assert_eq!(brief.lines().last(), Some(LAST_LINE));
        let others = [Some(words_alone(&capsule, &command)), drift_alone(&capsule, &drift, &command)];
        for text in others.into_iter().flatten().chain([brief]) {
            prop_assert!(text.len() <= BUDGET, "{} bytes", text.len());
            prop_assert!(!text.contains(|c| c != '\n' && is_unprintable(c)));
            let mut ours = text.lines().skip(1).filter(|it| it.starts_with(['#', '[']));
            prop_assert!(!ours.any(|line| line.contains(FORGERY)), "{text}");
        }
        for tasks in [&[(&capsule, false)][..], &[(&capsule, true), (&capsule, false)]] {
            let offer = offer(tasks, counts[2].max(tasks.len()), Time::default(), &command);
            prop_assert!(offer.starts_with(MARK) && offer.len() <= 600, "{offer}");
            prop_assert!(!offer.lines().skip(1).any(|line| line.starts_with(['#', '['])));
        }
    }
}

#[test]
fn a_task_with_everything_in_it_keeps_what_matters_most() {
    let texts = [Text::user(&"Some words, and then more of them. ".repeat(4))];
    let (capsule, drift) = crammed(&texts, [8, 1000, 2000, 40]);
    let brief = brief_of(&capsule, &drift, "rethread");
    for heading in ["What the user said", "Next action", "Changed since", "Failing checks"] {
        assert!(brief.contains(&format!("\n## {heading}")), "{heading}: {brief}");
    }
}

#[test]
fn a_rule_with_no_cue_outlasts_ten_thousand_prompts() {
    let rule = "amounts are whole cents here";
    let brief = brief_after(routine(39).chain([rule.to_owned()]).chain(routine(9960)));
    assert!(brief.contains(rule) && brief.len() < BUDGET / 2, "{brief}");
}

#[test]
fn a_correction_stays_with_what_it_corrects() {
    let said = ["Always cap uploads at ten megabytes.", "cap uploads at fifty"].map(String::from);
    let brief = brief_after(routine(5).chain(said).chain(routine(300)));
    assert!(brief.contains("\n- #7 (history): \"cap uploads at fifty\""), "{brief}");
}

#[test]
fn a_pasted_log_keeps_the_line_that_is_unlike_the_rest() {
    let noise = |from| (from..from + 200).map(|n| format!("12:00:{n:04} INFO tick {n}\n"));
    let (before, after): (String, String) = (noise(0).collect(), noise(200).collect());
    let brief = brief_after([format!("Why?\n{before}12:00:0200 INFO pool is drained\n{after}")]);
    assert!(brief.contains("pool is drained") && brief.len() < BUDGET / 4, "{brief}");
}

/// The brief of a task with one open request, after `change`.
fn brief_with(change: impl FnOnce(&mut Task)) -> String {
    let mut task = empty_task();
    task.words.push(Word::new(
        1,
        WordKind::Request,
        Text::user("Reprocess the orders since July."),
    ));
    task.last_edit = 1;
    change(&mut task);
    brief_of(&Capsule::new(task), &Drift::default(), "rethread")
}

fn section<'a>(brief: &'a str, heading: &str) -> &'a str {
    brief.split("\n## ").find(|it| it.starts_with(heading)).unwrap_or_default()
}

#[test]
fn a_request_that_was_amended_is_not_given_alone_as_the_next_action() {
    let aside = Word::new(2, WordKind::Aside, Text::user("July is closed, start at August."));
    assert!(section(&brief_with(|_| {}), "Next action").contains("since July"));
    let brief = brief_with(|task| task.words.push(aside));
    let next = section(&brief, "Next action");
    assert!(
        next.contains("request #1, with what the user said") && !next.contains("July"),
        "{next}"
    );
}

#[test]
fn a_failure_is_set_apart_once_edits_and_other_tests_have_followed_it() {
    let run = |seq, after_edit, command: &str, passed| CheckRun {
        seq,
        after_edit,
        at: Time::default(),
        check: Check::named(command),
        passed: Some(passed),
        exit: None,
        detail: Text::short("no such table"),
        broken_here: false,
    };
    for (later, after_edit, heading) in [
        ("make test", 3, "Earlier failures"),
        ("make test", 1, "Failing checks"),
        ("make lint", 3, "Failing checks"),
    ] {
        let checks = vec![run(2, 1, "pytest", false), run(4, after_edit, later, true)];
        let brief = brief_with(|task| task.checks = checks);
        assert!(section(&brief, heading).contains("no such table"), "{brief}");
    }
}

#[test]
fn a_cause_is_quoted_and_the_commentary_around_it_is_not() {
    let cause =
        "The totals differ because the ledger rounds each line, so caching is not the cause.";
    let things = ["parser", "queue", "mailer", "index", "router", "schema"];
    let commentary = things.map(|it| format!("Let me take a look at how the {it} is set up."));
    let said = commentary
        .iter()
        .map(String::as_str)
        .chain([cause])
        .chain(commentary.iter().map(String::as_str));
    let brief = brief_with(|task| {
        said.zip(2..).for_each(|(it, seq)| task.note_finding(seq, &Text::long(it)))
    });
    assert!(brief.contains(cause) && !brief.contains("Let me"), "{brief}");
}

#[test]
fn the_agents_claims_displace_none_of_a_few_thousand_bytes_of_the_users_words() {
    let word = |n: u32| {
        String::from_iter((0..6).map(|nth| char::from(b'a' + (n.pow(2) / (nth + 1) % 26) as u8)))
    };
    let brief = brief_with(|task| {
        for (n, seq) in (0..150).zip(2..) {
            let [a, b, c] = [n * 3, n * 3 + 1, n * 3 + 2].map(word);
            task.note_finding(
                seq,
                &Text::long(&format!("The {a} fails because {b} never calls `{c}`.")),
            );
            if n < 15 {
                task.words.push(Word::new(
                    seq,
                    WordKind::Aside,
                    Text::user(&format!("ha, {a} {b} {c}, what a day")),
                ));
            }
        }
    });
    assert_eq!(section(&brief, "What the user said").matches("what a day").count(), 15, "{brief}");
    assert!(section(&brief, "What the agent said").contains("message(s) left out"), "{brief}");
}

#[test]
fn narration_from_templates_is_left_out() {
    let things = ["parser", "queue", "mailer", "index", "router", "schema"];
    let said = things.map(|it| format!("It turns out the {it} is already imported in `{it}.rs`."));
    let brief = brief_with(|task| {
        said.iter().zip(2..).for_each(|(it, seq)| task.note_finding(seq, &Text::long(it)))
    });
    assert!(!brief.contains("already imported"), "{brief}");
}

#[test]
fn rules_that_are_all_alike_are_all_kept() {
    let rule = |n| format!("Do not edit vendor/lib{n}.c");
    let brief = brief_with(|task| {
        for (errand, n) in routine(300).zip(1..) {
            let (text, led_to_edits) = if n % 10 == 0 { (rule(n), false) } else { (errand, true) };
            let word = Word::new(n + 1, WordKind::Request, Text::user(&text));
            task.words.push(Word {
                standing: Standing::Finished,
                led_to_steps: led_to_edits,
                led_to_edits,
                ..word
            });
        }
    });
    assert_eq!(brief.matches("Do not edit vendor/").count(), 30, "{brief}");
}

#[test]
fn of_two_errands_on_one_subject_the_later_is_kept() {
    let set = |seconds| [format!("Set the timeout to {seconds} seconds")];
    let brief =
        brief_after(routine(2).chain(set(30)).chain(routine(8)).chain(set(60)).chain(routine(17)));
    assert!(brief.contains("to 60 seconds"), "{brief}");
}

#[test]
fn a_finding_is_kept_though_it_is_repeated_or_has_a_word_that_guesses_have() {
    let dead_end = |n| format!("Downgrading to Node {n} did not fix the crash, so I reverted it.");
    let said = [
        "Root cause confirmed: the proxy buffers the body, so a large upload might time out."
            .to_owned(),
        "The crash happens because guess_type returns None for .heic files.".to_owned(),
        dead_end(16),
        dead_end(18),
        dead_end(20),
        dead_end(22),
    ];
    let brief = brief_with(|task| {
        said.iter().cycle().zip(2..20).for_each(|(it, seq)| task.note_finding(seq, &Text::long(it)))
    });
    assert!(said.iter().all(|it| brief.matches(it).count() == 1), "{brief}");
}
