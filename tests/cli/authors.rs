//! What else comes with a prompt, or in its place: IDE context, scheduled prompts and images.

use std::fs;

use serde_json::json;

use crate::support::system::is_private;
use crate::support::{Sandbox, assert_holds, assert_lacks};

/// The texts of one `kind` in the log.
fn logged(project: &Sandbox, kind: &str) -> Vec<String> {
    let log = project.json(&["log"]);
    let entries = log["events"].as_array().unwrap().iter().filter(|it| it["kind"] == kind);
    entries.map(|it| it["text"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn ide_context_does_not_hide_a_request_to_carry_on() {
    let project = Sandbox::new();
    project.crash("first", |session| {
        session.prompt("Add a greeting.");
        session.write("greet.sh", "echo hi\n");
    });
    let reply = project.session("next").prompt("<ide_opened_file>a.rs</ide_opened_file>\ncontinue");
    assert_holds(&reply.context, &["Add a greeting."]);
    assert_lacks(&project.ok(&["log"]), &["ide_opened_file"]);
}

#[test]
fn a_prompt_is_the_agents_for_as_long_as_it_is_scheduled() {
    let project = Sandbox::new();
    let mut session = project.session("s");
    session.prompt("Watch the deploy.");
    let input = json!({"prompt": "Roll it back."});
    session.hook(
        "PostToolUse",
        json!({"tool_name": "CronCreate", "tool_use_id": "c", "tool_input": input}),
    );
    session.prompt("Roll it back.");
    session.hook("Stop", json!({"session_crons": [{"prompt": "Look again."}]}));
    session.prompt("Look again.");
    session.prompt("Roll it back.");
    assert_eq!(logged(&project, "agent_prompt"), ["Roll it back.", "Look again."]);
    assert_eq!(logged(&project, "user"), ["Watch the deploy.", "Roll it back."]);
}

#[test]
fn an_image_is_kept_privately_until_its_task_is_forgotten_and_is_never_sent() {
    let project = Sandbox::new();
    let source = json!({"type": "base64", "media_type": "image/png", "data": "cGl4ZWxz"});
    let content =
        json!([{"type": "text", "text": "Match this."}, {"type": "image", "source": source}]);
    let record = json!({
        "type": "user", "cwd": project.root, "timestamp": "2027-01-01T00:00:00Z",
        "message": {"content": content},
    });
    let history = project.home.join(".claude/projects/any");
    fs::create_dir_all(&history).unwrap();
    fs::write(history.join("s.jsonl"), format!("{record}\n")).unwrap();
    let [name] = &logged(&project, "attached")[..] else { panic!("{}", project.ok(&["log"])) };
    let file = project.root.join(".git/rethread").join(name);
    assert!(name.ends_with(".png") && fs::read(&file).unwrap() == b"pixels");
    assert!(is_private(&file));

    project.sh("git init -q --bare ../remote.git && git remote add origin ../remote.git");
    project.ok(&["sync", "--all", "--yes"]);
    let sent =
        project.sh("git -C ../remote.git cat-file --batch-all-objects --batch | tr -cd ' -~'");
    assert_holds(&sent, &["Match this."]);
    assert_lacks(&sent, &["pixels", "attachments/"]);

    // A sweep spares young files whatever the records say.
    project
        .sh("touch -t 200001010000 .git/rethread/attachments/* .git/rethread/attachments/0a.png");
    project.ok(&["gc", "--yes", "--keep-days", "99999"]);
    assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);
    project.ok(&["forget", project.task()["id"].as_str().unwrap(), "--yes"]);
    fs::write(history.join("s.jsonl"), format!(" {record}\n")).unwrap();
    project.ok(&["status"]);
    assert!(!file.exists());
}
