//! Any events in any order.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn journals() -> Vec<JournalId> {
    let terminal = JournalId::new(JournalId::TERMINAL, "here");
    vec![JournalId::new("host", "first"), JournalId::new("host", "second"), terminal]
}

fn session_events() -> Vec<Event> {
    let mut events = vec![
        Event::Started(Start::Fork),
        Event::Forked { parent: journals().remove(0) },
        Event::Answered { question: text("Drop the table?"), answer: text("Yes") },
        Event::PlanAccepted { plan: text("A plan") },
        Event::PermissionAsked { label: text("pytest") },
        Event::Todos(TodoUpdate::Change { id: "1".into(), text: None, status: None }),
        Event::SubagentStarted { id: "a".into(), kind: text("Explore") },
        Event::SubagentEnded { id: "a".into(), reply: text("Found") },
        Event::Background { running: Vec::new() },
        Event::Said { text: text("Hm") },
        Event::TurnEnded { reply: text("Shall I?") },
        Event::TurnBroke { cause: Cause::Limit, message: text("429"), resets_at: None },
        Event::Ended { cause: Cause::Clear },
        Event::Moved(Head::default()),
        Event::Lost,
        Event::Released,
        Event::Nudged,
    ];
    for turn in ["1", "2"] {
        events.push(Event::Lineage { turn: turn.into(), parent: "root".into() });
        events.push(Event::Rewound { turn: turn.into() });
        events.extend(["Add ação", "yes", "continue", "Never that."].map(|user_messages| {
            let (turn, text) = (Some(turn.into()), text(user_messages));
            Event::Prompt(Prompt { turn, author: Author::User, text, planning: false })
        }));
    }
    for call in [command("pytest"), command("make && pytest"), write_call("a", Version::Absent)] {
        let outcomes = [Outcome::Succeeded, Outcome::Failed, Outcome::Ran, Outcome::Rejected];
        events.extend(outcomes.map(|outcome| {
            let (id, writes) = (call.id.clone(), written("a", holding("new")));
            Event::Result(CallResult { id, outcome, writes, ..CallResult::default() })
        }));
        events.extend([Event::Call(call.clone()), Event::Call(call)]);
    }
    events
}

fn task_events(task: TaskId) -> Vec<Event> {
    let files = || {
        vec![Swap {
            path: "a".into(),
            before: holding("new"),
            after: Version::Absent,
            folder: "".into(),
        }]
    };
    let acts = [
        Act::Saved(Box::new(Save { asks: vec![text("Drop the table")], ..capsule_saying("On") })),
        Act::Approved { granted: true, reply: text("approved") },
        Act::Discarded { files: Vec::new() },
        Act::Restarted { from: 5, files: files(), still_doubtful: Vec::new() },
        Act::Undone { of: 10, files: files() },
    ];
    let change =
        Change { path: "a".into(), before: holding("a"), after: holding("b"), ..Change::default() };
    let look = Look {
        began: Time(9),
        changes: vec![Change { discards: true, ..change.clone() }],
        ..Look::default()
    };
    let (asked, head, manifest) = (Time(9), Head::default(), BlobId::of(b"manifest"));
    let snapshot = Snapshot { task: task.clone(), asked, head, manifest, changes: vec![change] };
    let briefs = [Occasion::Asked, Occasion::Unasked].map(|it| Event::Briefed(briefing(&task, it)));
    let acts = acts.map(|act| Event::Task { task: task.clone(), act });
    acts.into_iter().chain(briefs).chain([Event::Snapshot(snapshot), Event::Looked(look)]).collect()
}

fn histories() -> impl Strategy<Value = Vec<(JournalId, Event)>> {
    let tasks = journals().into_iter().map(|journal| TaskId::of_segment(&journal, 1));
    let events: Vec<_> = session_events().into_iter().chain(tasks.flat_map(task_events)).collect();
    prop::collection::vec((select(journals()), select(events)), 0..80)
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn folding_on_from_the_cache_equals_folding_at_once(history in histories(), cut in 0..80i64) {
        let (mut at_once, mut cached) = (Ledger::default(), Ledger::default());
        for (seq, (journal, event)) in (1..).zip(history) {
            if seq == cut {
                cached = borsh::from_slice(&borsh::to_vec(&cached).unwrap()).unwrap();
            }
            let record = Record { seq, at: Time(seq), v: 1, event };
            at_once.apply(&journal, &record);
            cached.apply(&journal, &serde_json::from_value(serde_json::json!(record)).unwrap());
        }
        prop_assert_eq!(&cached, &at_once);
        for capsule in at_once.tasks.into_values().map(Capsule::new) {
            prop_assert!(capsule.cause().is_none() || capsule.state().is_unfinished());
            prop_assert!(capsule.objective().is_none() || capsule.next_action().is_some());
        }
    }
}
