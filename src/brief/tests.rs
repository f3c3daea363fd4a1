//! What holds of every brief, whatever the task has in it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::git::Commit;
use crate::load::{ArtifactState, FileState, TaskFile};
use crate::model::conversation::{Content, Step, StepEnding, Voice};
use crate::model::event::{Call, CallKind, Outcome, Todo, TodoStatus};
use crate::model::file_history::{FileRecord, Ownership};
use crate::model::id::TaskId;
use crate::model::outline::{Note, Outline, StaleNote};
use crate::model::task::{
    Approval, Dated, Fate, MessageKind, NoteKind, SavedNote, Task, Unanswered, UserMessage,
};
use crate::model::text::{is_unprintable, one_line};
use crate::model::version::Version;
use crate::phrase;

const FORGERY: &str = "FORGED";
const USUAL: Size = Size { aim: AIM, most: LARGEST };
const DONE: StepEnding =
    StepEnding { outcome: Outcome::Succeeded, exit: None, verdict: None, hides_exit: false };
const WARNING: &str = "Some of the user's words did not fit";

fn subject<'a>(capsule: &'a Capsule, drift: &'a Drift, command: &'a str) -> Subject<'a> {
    Subject {
        capsule,
        drift,
        purpose: Purpose::Resume,
        now: Time::default(),
        command,
        store: Path::new("/store"),
        elsewhere: None,
        still_running: Vec::new(),
        skills: capsule.task.skills.iter().collect(),
    }
}

fn empty_task() -> Task {
    Task::new(TaskId::parse("0089c40f").unwrap())
}

/// A conversation, written in order.
struct Talk(Task, i64);

impl Talk {
    fn new() -> Self {
        Self(empty_task(), 0)
    }

    fn seq(&mut self) -> i64 {
        self.1 += 1;
        self.1
    }

    fn user(&mut self, text: &str) -> &mut Self {
        let word = UserMessage::new(self.seq(), MessageKind::Request, Text::user(text));
        self.0.user_messages.push(word);
        self
    }

    fn agent(&mut self, voice: Voice, text: &str) -> &mut Self {
        let seq = self.seq();
        self.0.add_to_conversation(seq, Content::Message(voice, Text::long(text)));
        self
    }

    fn step(&mut self, label: &str) -> &mut Self {
        let (seq, label) = (self.seq(), Text::short(label));
        self.0.add_to_conversation(
            seq,
            Content::Step(Step { label, by_subagent: false, ending: DONE }),
        );
        self
    }

    fn brief_for(&self, purpose: Purpose, size: Size) -> String {
        let (capsule, drift) = (Capsule::new(self.0.clone()), Drift::default());
        Subject { purpose, ..subject(&capsule, &drift, "rethread") }.brief(size)
    }

    fn brief(&self) -> String {
        self.brief_for(Purpose::Resume, USUAL)
    }
}

/// A line of about `bytes` that begins and ends with `name`.
fn message(name: &str, bytes: usize) -> String {
    format!("{name} begins {}{name} ends", "and so on ".repeat(bytes / 10))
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
    let kinds =
        [MessageKind::Request, MessageKind::Answer, MessageKind::Feedback, MessageKind::Rule];
    for (seq, kind) in (0..counts[0].min(8) as i64).zip(kinds.into_iter().cycle()) {
        task.user_messages
            .push(UserMessage { about: text(), ..UserMessage::new(seq, kind, text()) });
        task.user_messages[0].attachments = vec![text().to_string()];
        task.plan = Some(Dated { seq, value: text() });
        task.summary = Some(Dated { seq, value: text() });
        for voice in [Voice::Reply, Voice::Remark, Voice::Report, Voice::Prompt, Voice::Proposal] {
            task.add_to_conversation(seq, Content::Message(voice, text()));
        }
        task.add_to_conversation(
            seq,
            Content::Step(Step { label: text(), by_subagent: true, ending: DONE }),
        );
    }
    for seq in 0..counts[1] as i64 {
        let reply = (seq % 2 == 0).then(&mut text);
        task.approvals.push(Approval { seq, ask: text(), reply, granted: None });
        let (label, folder) = (text(), text().to_string().into());
        task.unanswered.push(Unanswered {
            seq,
            at,
            label,
            folder,
            fate: [Fate::InFlight, Fate::OpenQuestion][seq as usize % 2],
        });
        task.background.push(text());
        task.skills.insert(text());
        task.outside_files.push(text());
        task.latest_reads = vec![text().to_string().into()];
        let (kind, programs) = (CallKind::Shell, vec![Text::short(&seq.to_string())]);
        let call = Call {
            kind,
            programs,
            label: text(),
            folder: text().to_string().into(),
            ..Call::default()
        };
        task.note_run((seq, at), &call, StepEnding { outcome: Outcome::Failed, ..DONE }, &text());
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
        let record = FileRecord::new(ownership, (seq, at), None);
        let path = text().to_string().into();
        drift.files.push(TaskFile {
            path,
            ownership,
            state,
            uncommitted: true,
            is_new: false,
            lines: Some((1, 2)),
            live,
            record,
        });
        drift.other_files.push(text().to_string().into());
        drift.artifacts.push((text().to_string().into(), ArtifactState::Missing));
        for commits in [&mut drift.commits.gained, &mut drift.commits.lost, &mut drift.own_commits]
        {
            commits.push(Commit { id: "a".repeat(40), author: text(), subject: text(), at });
        }
    }
    for _ in 0..counts[3] {
        (outline.objective, outline.next_action) = (Some(text()), Some(text()));
        (outline.waiting_on, outline.parent) = (Some(text()), Some(text()));
        outline.rules.push(text());
        outline.remaining.push(text());
        outline.newer.push(Note { label: "Log", text: text() });
        outline.reference.push(Note { label: "Notes", text: text() });
        let (path, why) = (text().to_string().into(), text());
        outline.stale_notes.push(StaleNote {
            path,
            why: phrase!("{why}", "{why}"),
            open_items: vec![text()],
        });
    }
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
        size in prop_oneof![Just(USUAL), (3000..9000_usize).prop_map(|most| Size { aim: most, most })],
    ) {
        let (capsule, drift) = crammed(&texts, counts);
        let command = "/deep".repeat(folders) + "rethread";
        for purpose in [Purpose::Resume, Purpose::Compacted, Purpose::Unattended, Purpose::AcceptedPlan] {
            let brief = Subject { purpose, ..subject(&capsule, &drift, &command) }.brief(size);
            prop_assert!(brief.len() <= size.most, "{} bytes", brief.len());
            prop_assert!(brief.starts_with(MARK) && brief.lines().last() == Some(LAST_LINE));
            for text in drift_alone(&capsule, &drift, &command).into_iter().chain([brief]) {
                prop_assert!(!text.contains(|c| !"\n\t".contains(c) && is_unprintable(c)));
                let mut ours = text.lines().skip(1).filter(|it| it.starts_with(['#', '[']));
                prop_assert!(!ours.any(|line| line.contains(FORGERY) && !line.contains("left out")), "{text}");
            }
        }
        for tasks in [&[(&capsule, false)][..], &[(&capsule, true), (&capsule, false)]] {
            let offer = offer(tasks, counts[2].max(tasks.len()), Time::default(), &command);
            prop_assert!(offer.starts_with(MARK) && offer.len() <= 600, "{offer}");
            prop_assert!(!offer.lines().skip(1).any(|line| line.starts_with(['#', '['])));
        }
    }
}

#[test]
fn a_task_with_everything_in_it_has_every_part_in_order() {
    let texts = [Text::user(&"Some words, and then more of them. ".repeat(4))];
    let (capsule, drift) = crammed(&texts, [8, 1000, 2000, 40]);
    let brief = subject(&capsule, &drift, "rethread").brief(USUAL);
    let headings: Vec<_> = brief.lines().filter_map(|line| line.strip_prefix("## ")).collect();
    let expected =
        "Where it stands|Needs attention|The contract|The conversation|Last runs|How to finish";
    assert_eq!(headings.join("|"), expected);
    for lead in [
        "Open approval",
        "New commit",
        "Written by this task",
        "A rule in the state files",
        "Notes:",
    ] {
        assert!(brief.contains(lead), "one long list has crowded out {lead}: {brief}");
    }
}

#[test]
fn a_short_task_has_a_short_brief_with_its_own_line_breaks() {
    let mut talk = Talk::new();
    talk.user("Add a flag.\n\nCall it \"--dry\".")
        .agent(Voice::Remark, "First the parser.")
        .step("Edit cli.rs");
    let brief =
        talk.step("Edit cli.rs").agent(Voice::Remark, "Done.").agent(Voice::Reply, "Done.").brief();
    let (_, conversation) = brief.split_once("## The conversation\n").unwrap();
    let expected = "\nUser:\n> Add a flag.\n>\n> Call it \"--dry\".\n\nAgent:\n> First the parser.\n\
                    - \"Edit cli.rs\": ok, 2 times\n\nAgent:\n> Done.\n\n[rethread] End of brief.\n";
    assert_eq!(conversation, expected);
    assert!(brief.len() < 800, "{brief}");
}

#[test]
fn a_step_that_the_user_asks_for_again_is_shown_after_that_request() {
    let brief = Talk::new().user("Deploy").step("./deploy").user("Again").step("./deploy").brief();
    assert!(brief.contains("> Again\n\nThe agent's steps:\n- \"./deploy\": ok\n"), "{brief}");
}

#[test]
fn the_brief_grows_for_the_users_words_and_still_has_the_latest_work() {
    let mut talk = Talk::new();
    for n in 0..40 {
        talk.user(&message(&format!("Rule {n}"), 1000)).step(&format!("Edit part{n}.rs"));
        talk.agent(Voice::Reply, &message(&format!("Reply {n}"), 1000));
    }
    let brief = talk.brief();
    assert!((0..40).all(|n| brief.contains(&message(&format!("Rule {n}"), 1000))), "{brief}");
    assert!(
        brief.contains("Reply 39 ends")
            && brief.contains("part39.rs")
            && !brief.contains("Reply 0 ")
    );
    assert!(!brief.contains(WARNING) && brief.len() < LARGEST, "{}", brief.len());
}

#[test]
fn the_agents_words_never_grow_it_and_each_gap_is_counted_where_it_is() {
    let mut talk = Talk::new();
    for request in ["First", "Second"] {
        talk.user(request);
        for n in 0..1000 {
            talk.agent(Voice::Remark, &message(&format!("{request} {n}"), 200))
                .step(&format!("Edit {n}.rs"));
        }
    }
    let brief = talk.brief();
    assert!(brief.contains("> First\n\n[1000 messages, 1000 steps left out: `rethread log 0089c40f`]\n\nUser:\n> Second"));
    assert!(
        (AIM * 9 / 10..=AIM).contains(&brief.len()) && brief.contains("Second 999 ends"),
        "{brief}"
    );
}

#[test]
fn long_messages_lose_their_middles_oldest_first_but_the_first_the_latest_and_the_plan_last() {
    let mut talk = Talk::new();
    for name in ["Opening", "Older", "Newer", "Latest"] {
        talk.user(&message(name, 13_000));
    }
    talk.0.plan = Some(Dated { seq: 2, value: Text::user(&message("Plan", 13_000)) });
    let brief = talk.brief();
    let is_whole = ["Opening", "Older", "Newer", "Latest", "Plan"]
        .map(|it| brief.contains(&message(it, 13_000)));
    assert_eq!(is_whole, [true, false, true, true, true]);
    assert!(
        brief.contains("Older begins") && brief.contains("Older ends") && brief.len() <= LARGEST
    );
    assert!(brief.lines().nth(2).unwrap().starts_with(WARNING), "{brief}");
}

#[test]
fn ten_thousand_prompts_leave_the_first_and_the_latest_and_say_so() {
    let mut talk = Talk::new();
    for n in 0..10_000 {
        talk.user(&format!("Request {n}."));
    }
    let brief = talk.brief();
    assert!(
        brief.contains("> Request 0.\n\n[")
            && brief.contains("> Request 9999.")
            && brief.contains(WARNING)
    );
    assert!((LARGEST - 200..=LARGEST).contains(&brief.len()), "{}", brief.len());
}

#[test]
fn the_marks_between_very_many_short_requests_displace_none_of_them() {
    let mut talk = Talk::new();
    for n in 0..1000 {
        talk.user(&format!("Please tidy part {n} of the form.")).step(&format!("Edit {n}.rs"));
    }
    let brief = talk.brief();
    assert_eq!(brief.matches("Please tidy").count(), 1000);
    assert_eq!(brief.matches("rethread log").count(), 1);
}

#[test]
fn a_limit_that_the_user_sets_is_hard() {
    let size = Size { aim: 3000, most: 3000 };
    let brief = Talk::new().user(&message("Request", 9000)).brief_for(Purpose::Resume, size);
    assert!(
        brief.len() <= 3000 && brief.contains("Request ends") && brief.contains(WARNING),
        "{brief}"
    );
}

#[test]
fn replies_come_before_the_summary_and_neither_is_repeated_after_compaction() {
    let mut talk = Talk::new();
    talk.user("Go");
    talk.0.summary = Some(Dated { seq: 1, value: Text::long(&message("Summary", 3000)) });
    assert!(
        talk.agent(Voice::Reply, "It is the cache.")
            .step("Edit a.rs")
            .brief()
            .contains("Summary ends")
    );
    let compacted = talk.brief_for(Purpose::Compacted, USUAL);
    assert!(
        compacted.contains("a.rs")
            && !compacted.contains("Summary")
            && !compacted.contains("cache")
    );
    for n in 0..6 {
        talk.agent(Voice::Reply, &message(&format!("Reply {n}"), 3000));
    }
    assert!(talk.brief().contains("Reply 0 ends") && !talk.brief().contains("Summary"));
}

#[test]
fn only_the_latest_plan_is_quoted() {
    let mut talk = Talk::new();
    talk.user("Plan it")
        .agent(Voice::Proposal, "Plan A")
        .user("No")
        .agent(Voice::Proposal, "Plan B");
    assert!(
        talk.brief().contains("proposed this plan:\n> Plan B") && !talk.brief().contains("Plan A")
    );
    talk.0.plan = Some(Dated { seq: 9, value: Text::user("Plan B") });
    assert!(talk.brief().contains("accepted:\n> Plan B") && !talk.brief().contains("proposed"));
}
