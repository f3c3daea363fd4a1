//! Many writers at once, beside readers, `gc` and the user's own git.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rethread::model::event::Event;
use rethread::store::Store;
use serde_json::json;

use crate::operations::payload_of;
use crate::support::{BINARY, Sandbox, finish};

const WRITERS: usize = 16;
/// Fewer than writers, so that journals are shared, as they are by parallel calls.
const SESSIONS: usize = 4;

#[test]
fn writers_at_once_lose_and_double_nothing() {
    race(8);
}

#[test]
#[ignore = "starts 16,000 hooks"]
fn sixteen_writers_of_a_thousand_events_lose_and_double_nothing() {
    race(1000);
}

fn race(events: usize) {
    let project = &Sandbox::new();
    let start = |number| {
        let mut session = project.session(&format!("session-{number}"));
        // A finished task in each journal has `gc` rewrite it under the writers.
        session.prompt("An earlier job.");
        session.stop("Finished.");
        session.shell("rethread done");
        session.prompt("Read everything.");
        session
    };
    let _sessions: Vec<_> = (0..SESSIONS).map(start).collect();
    let write = |writer: usize| {
        for id in (0..events).map(|event| format!("raced-{writer}-{event}")) {
            let call =
                json!({"tool_name": "Read", "tool_input": {"file_path": id}, "tool_use_id": id});
            let session = format!("session-{}", writer % SESSIONS);
            let payload = payload_of(project, &session, "PreToolUse", call);
            let output = finish(project.command(BINARY).args(["hook", "claude"]), &payload);
            assert_eq!((output.code, &*output.stderr), (0, ""));
        }
    };
    let is_over = &AtomicBool::new(false);
    let repeat = |script: &str| {
        let mut rounds = 0;
        while rounds == 0 || !is_over.load(Ordering::Relaxed) {
            project.sh(script);
            rounds += 1;
            std::thread::sleep(Duration::from_millis(200));
        }
        rounds
    };
    let rounds = std::thread::scope(|scope| {
        let others = [
            "rethread status --json && rethread search nothing-like-it",
            "rethread gc --keep-days 0",
            "echo more >> README.md && git commit -qam More",
        ]
        .map(|script| scope.spawn(move || repeat(script)));
        let writers: Vec<_> = (0..WRITERS).map(|it| scope.spawn(move || write(it))).collect();
        let endings: Vec<_> = writers.into_iter().map(|writer| writer.join()).collect();
        is_over.store(true, Ordering::Relaxed);
        assert!(endings.iter().all(Result::is_ok));
        others.map(|other| other.join().unwrap())
    });

    let store = Store::open(project.root.join(".git/rethread")).unwrap();
    let mut seen = BTreeMap::<_, usize>::new();
    for journal in store.journals().unwrap().keys() {
        let count = |record: rethread::model::event::Record| match record.event {
            Event::Call(call) if call.id.starts_with("raced-") => {
                *seen.entry(call.id).or_default() += 1
            }
            _ => {}
        };
        store.each_record(journal, 0, count).unwrap();
    }
    let (lost, doubled) =
        (WRITERS * events - seen.len(), seen.values().sum::<usize>() - seen.len());
    let [looks, sweeps, commits] = rounds;
    println!(
        "{WRITERS} writers of {events} events, beside {looks} looks, {sweeps} runs of gc and \
         {commits} commits: {lost} lost, {doubled} doubled"
    );
    assert_eq!((lost, doubled), (0, 0));
    let listing = project.json(&["list", "--all"]);
    assert_eq!(listing["problems"], json!([]));
    assert_eq!(listing["tasks"].as_array().unwrap().len(), SESSIONS, "{listing:#}");
}
