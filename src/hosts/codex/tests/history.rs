//! Finding sessions, and whether they are open.

use super::*;
use crate::model::event::Whereabouts;

const SESSION: &str = "01a2d5c0-b932-7d21-8a5d-cdfb0d398887";

fn rollout(home: &Path, name: &str, content: &str) -> PathBuf {
    put(home.join(format!("sessions/2027/01/02/rollout-2027-01-02T{name}.jsonl")), content)
}

fn listed(home: &Path) -> Vec<Transcript> {
    CODEX.transcripts(
        &mut Default::default(),
        &[],
        &Env::of(&[("HOME", "/nowhere"), ("CODEX_HOME", home.to_str().unwrap())]),
    )
}

#[test]
fn a_session_is_placed_by_what_it_says_and_a_subagent_is_none() {
    let (home, normal) = (tempfile::tempdir().unwrap(), fixture("normal.transcript"));
    let subagent = normal.replacen(r#""source":"exec""#, r#""source":{"subagent":"review"}"#, 1);
    let long =
        normal.replacen("\"originator\"", &format!("\"x\":\"{}\",\"o\"", "x".repeat(9000)), 1);
    for (name, content) in [("a", &*normal), ("b", &subagent), ("c", ""), ("d", &long)] {
        rollout(home.path(), &format!("09-00-00-{name}"), content);
    }
    put(home.path().join("sessions/2027/01/02/notes.jsonl"), &normal);
    let folders: Vec<_> =
        listed(home.path()).iter().map(|it| CODEX.transcript_folder(it)).collect();
    let project = Some(PathBuf::from("/home/dev/project"));
    assert_eq!(folders, [project.clone(), None, None, project]);
}

#[test]
fn a_rewound_session_is_read_across_its_files_without_the_turn_taken_back() {
    let home = tempfile::tempdir().unwrap();
    rollout(home.path(), &format!("09-35-07-{SESSION}"), &fixture("before-rewind.transcript"));
    rollout(home.path(), &format!("09-35-19-{SESSION}_2"), &fixture("after-rewind.transcript"));
    let [transcript] = &listed(home.path())[..] else { panic!() };
    assert_eq!(transcript.session, SESSION);
    let (reports, _) = read_on(transcript, &Cursor::default());
    assert_tells(&reports, &["User: first"]);
    assert_tells(
        &reports,
        &["reply Implemented.", "{rewound:", "User: third again", "reply Redone."],
    );
    // The user's own `!echo mine` is no turn.
    assert_eq!(story(&reports).last().unwrap(), "reply Redone.");
    assert_tells(&replayed("fork"), &["{forked:", "User: hello"]);
}

#[test]
fn a_session_is_open_while_its_lock_is_held() {
    let home = tempfile::tempdir().unwrap();
    rollout(home.path(), "09-00-00-s", "");
    let is_open = || CODEX.is_open(&listed(home.path())[0]);
    assert_eq!(is_open(), None);
    put(home.path().join("thread-writer-locks/.coordination.lock"), "");
    assert_eq!(is_open(), Some(false));
    let lock = fs::File::open(put(home.path().join("thread-writer-locks/s.lock"), "")).unwrap();
    assert_eq!(is_open(), Some(false));
    lock.lock().unwrap();
    assert_eq!(is_open(), Some(true));
}

#[test]
fn sessions_of_one_daemon_are_strangers_unless_they_share_a_terminal() {
    let whereabouts = |terminal: Option<&str>| Whereabouts {
        terminal: terminal.map(Into::into),
        shared: true,
        ..Whereabouts::default()
    };
    assert!(whereabouts(Some("a")).is_same_window(&whereabouts(Some("a"))));
    assert!(!whereabouts(Some("a")).is_same_window(&whereabouts(Some("b"))));
    assert!(!whereabouts(None).is_same_window(&whereabouts(None)));
}
