//! `search`.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_holds, assert_lacks};

fn hits(sandbox: &Sandbox, text: &str, key: &str) -> Value {
    let found = sandbox.json(&["search", text]);
    found["hits"].as_array().unwrap().iter().map(|hit| hit[key].clone()).collect()
}

#[test]
fn every_task_is_searched_newest_first_in_any_case() {
    let sandbox = Sandbox::new();
    sandbox.write("migrate.sh", "echo 'error: migração'; exit 1");
    let first = sandbox.crash("a", |session| {
        session.prompt("Corrija a MIGRAÇÃO");
        session.shell("sh migrate.sh");
        session.stop("A migração falhou.");
    });
    sandbox.ok(&["done", &first, "--summary", "Migração adiada"]);
    let saved = sandbox.json(&["save", "--objective", "Docs", "--next", "Explique a Migração"]);
    assert_eq!(
        hits(&sandbox, "migraçÃo", "kind"),
        json!(["saved", "done", "agent", "error", "user"])
    );
    assert_eq!(hits(&sandbox, "explique", "task"), json!([saved["task"]]));
    assert_holds(&sandbox.ok(&["search", "migração", "-n", "2"]), &[&first, "3 older"]);
}

#[test]
fn text_is_never_a_pattern_and_never_matches_the_journals_own_words() {
    let sandbox = Sandbox::new();
    let prompt =
        format!("{} --force \"a.*\\d\"\n(x\u{1b}[2J {}", "é ".repeat(300), "z ".repeat(50_000));
    sandbox.crash("a", |session| drop(session.prompt(&prompt)));
    for text in ["--force", "\"a.*\\d\"\n(x"] {
        let snippets = hits(&sandbox, text, "snippet");
        assert!(snippets[0].as_str().is_some_and(|it| it.len() < 300 && it.contains("a.*")));
    }
    assert_lacks(&sandbox.ok(&["search", "(x"]), &["\u{1b}"]);
    for text in ["f.rce", "prompt", "seq", "\\n"] {
        assert_eq!(hits(&sandbox, text, "kind"), json!([]), "{text}");
    }
    assert_eq!(sandbox.run(&["search", ""]).code, 2);
}
