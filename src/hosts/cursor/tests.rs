use std::fs;
use std::path::Path;

use serde_json::json;

use super::CURSOR;
use crate::hosts::testing::{assert_tells, fixtures, put, read_past, recording};
use crate::hosts::{Launch, Transcript, Wiring};
use crate::model::event::Cursor;
use crate::model::time::Time;
use crate::system::env::Env;

#[test]
fn a_transcript_has_calls_but_no_verdicts() {
    let path = fixtures(&CURSOR).join("composed.transcript.jsonl");
    let first =
        ["User: Add a", "{said:{text:Writing it.}}", "Replace greet.sh", "Ran", "reply It is"];
    let second = ["User: Mend", "Edit greet.sh", "Ran", "run make test", "Ran", "broke Limit"];
    assert_tells(&read_past(&CURSOR, &path, &Cursor::default()).0, &[&first[..], &second].concat());
    let (transcript, mut times) = (Transcript { session: "s".into(), path }, Vec::new());
    CURSOR.read_transcript(&transcript, &Cursor::default(), &mut |at, _| times.push(at)).unwrap();
    assert_eq!(times.first().copied(), Time::parse("2026-08-24T04:05:00Z"));
}

#[test]
fn a_projects_folder_is_found_from_its_name_unless_two_fit() {
    let scratch = tempfile::tempdir().unwrap();
    let home = crate::system::files::resolve(scratch.path());
    let root = home.join("my_shop/web");
    fs::create_dir_all(&root).unwrap();
    let name = root
        .to_str()
        .unwrap()
        .trim_start_matches('/')
        .replace(|it: char| !it.is_alphanumeric(), "-");
    let project = home.join(".cursor/projects").join(name);
    put(project.join("agent-transcripts/c1/c1.jsonl"), recording(&CURSOR, "composed.transcript"));
    let env = Env::of(&[("HOME", home.to_str().unwrap())]);
    let under = |root: &Path| CURSOR.transcripts(&mut Default::default(), &[root.into()], &env);
    assert_eq!(under(&home.join("my_sho")), []);
    let [found] = &under(&root)[..] else { panic!() };
    assert_eq!((&*found.session, CURSOR.transcript_folder(found)), ("c1", Some(root.clone())));
    fs::create_dir(home.join("my-shop-web")).unwrap();
    assert_eq!(CURSOR.transcript_folder(found), None);
    put(project.join(".workspace-trusted"), json!({ "workspacePath": root }).to_string());
    assert_eq!(CURSOR.transcript_folder(found), Some(root));
}

#[test]
fn the_version_stays_unless_it_came_and_goes_with_our_table() {
    let scratch = tempfile::tempdir().unwrap();
    let (root, env) = (scratch.path(), &Env::of(&[]));
    let wiring = Wiring { root, binary: Path::new("/bin/rethread"), user_wide: false, env };
    let wire = || CURSOR.wire(&wiring).unwrap().edits.iter().for_each(|it| it.apply().unwrap());
    let unwire = || CURSOR.unwire(&wiring).unwrap().iter().for_each(|it| it.apply().unwrap());
    let path = root.join(".cursor/hooks.json");
    let text = || fs::read_to_string(&path).unwrap();
    let parsed = || serde_json::from_str::<serde_json::Value>(&text()).unwrap();

    wire();
    assert!(parsed()["version"] == 1 && parsed()["hooks"]["stop"][0]["command"].is_string());
    put(path.clone(), text().replace(r#""stop": ["#, r#""stop": [{"command": "mine"},"#));
    unwire();
    assert_eq!(parsed(), json!({"hooks": {"stop": [{"command": "mine"}]}, "version": 1}));
    for original in
        [r#"{"version": 1}"#, r#"{"version": 1, "hooks": {}}"#, r#"{"hooks": {}, "version": 1}"#]
    {
        put(path.clone(), original);
        wire();
        unwire();
        assert_eq!(text(), original);
    }

    let options = ["--model=m".to_owned()];
    let launch = Launch { wiring, prompt: "Go.", session: Some("c1"), options: &options };
    let command = CURSOR.launch(&launch).command;
    assert!(command.get_args().eq(["agent", "--model=m", "--resume", "c1", "--", "Go."]));
}
