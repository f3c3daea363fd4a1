//! Every operation that writes, each in a project made ready for it.

use serde_json::{Value, json};

use crate::strace::Invocation;
use crate::support::Sandbox;

pub struct Operation {
    pub name: &'static str,
    pub project: Sandbox,
    pub invocation: Invocation,
    /// A script that shows what it changes besides tasks and files.
    pub probe: Option<&'static str>,
    /// It is a row of steps, each of which is whole, and running it again takes the rest.
    pub is_stepwise: bool,
    /// The part of the state that has stages between its old and its new form.
    pub unsettled: Option<&'static str>,
}

const SAVE: &str = "save --objective Greet --next Translate";
const RESTART: &str = "resume --choice restart --yes";
const DISCARD: &str = "resume --choice discard --yes";
const DONE: &str = "done --yes --commit";
/// A time after any look, so that a new one is made.
const LATER: i64 = 1 << 55;
/// Shows whether a look has recorded `notes.txt`, and whether a copy is damaged.
const NOTES: &str = "cat .git/rethread/journals/* | grep -q notes.txt && echo recorded; \
    rethread doctor | grep -c 'copy of a file is damaged' || true";
const LAST_CALL: &str = "cat .git/rethread/journals/* | grep -c '\"last\"'; \
    rethread doctor | grep -c 'copy of a file is damaged' || true";
/// Stands for Claude Code in `run`.
const HOST: &str = r#"#!/bin/sh
cat > /dev/null
echo '{"type":"system","subtype":"init"}'
echo made > out.txt
echo '{"type":"result","subtype":"success"}'
"#;

pub const ALL: [fn() -> Operation; 37] = [
    || hook("hook: first prompt", Sandbox::new(), "UserPromptSubmit", json!({"prompt": "Greet"})),
    || before_a_write("hook: before a write", crashed()),
    || {
        let project = crashed();
        project.sh("seq 20000 > README.md");
        before_a_write("hook: a large copy", project)
    },
    || hook("hook: end of a turn", crashed(), "Stop", json!({"last_assistant_message": "Done."})),
    || {
        let project = crashed();
        project.write("notes.txt", "Not yet seen\n");
        Operation {
            probe: Some(NOTES),
            ..command("settle", project, &format!("settle claude.first {LATER}"))
        }
    },
    || {
        let project = crashed();
        project.sh("for it in 1 2 3 4 5 notes; do echo Not yet seen $it > $it.txt; done");
        Operation {
            probe: Some(NOTES),
            ..command("look", project, &format!("look claude.first {LATER}"))
        }
    },
    || {
        let input = json!({"command": "git clean -fd"});
        let call = json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": "last"});
        Operation {
            probe: Some(LAST_CALL),
            ..hook("hook: before a discard", crashed(), "PreToolUse", call)
        }
    },
    || command("restore: discarded work", discarded(), "restore --yes"),
    || {
        let project = crashed();
        project.sh("printf '\\n\\nmine\\n' >> README.md");
        command("restart: a merge", project, RESTART)
    },
    || command("undo: done", after(example("aiox"), DONE), "undo"),
    || {
        let project = after(crashed(), &format!("{SAVE} --ask Push"));
        let probe = Some("rethread show | grep -ci 'open approval' || true");
        Operation { probe, ..command("approve", project, "approve") }
    },
    || {
        let project = after(crashed(), &format!("{SAVE} --verify true"));
        project.write("../home/bin/claude", HOST);
        project.sh("chmod +x ~/bin/claude");
        let line = format!("run {} --agent claude", project.task()["id"].as_str().unwrap());
        Operation { is_stepwise: true, unsettled: Some("tasks"), ..command("run", project, &line) }
    },
    || command("save", crashed(), SAVE),
    || command("restart", crashed(), RESTART),
    || command("discard", crashed(), DISCARD),
    || command("undo", after(crashed(), RESTART), "undo"),
    || command("restore", after(crashed(), RESTART), "restore greet.sh --yes"),
    || command("done", crashed(), DONE),
    || {
        let project = Sandbox::new();
        project.write(".claude/settings.local.json", "{\"model\": \"theirs\"}\n");
        let init = command("init", project, "init --yes --host claude --host codex --host gemini");
        Operation { probe: Some("cat .git/info/exclude"), is_stepwise: true, ..init }
    },
    || {
        let project = after(Sandbox::new(), "init --yes --host claude");
        let uninstall = command("uninstall", project, "uninstall --yes");
        Operation { is_stepwise: true, ..uninstall }
    },
    || {
        let probe = Some("git -C ../remote.git log --all --format= --name-only | sort -u");
        Operation { probe, ..command("sync: send", with_remote(crashed()), "sync --all --yes") }
    },
    || {
        let project = after(with_remote(crashed()), "sync --all --yes");
        project.sh("rm -r .git/rethread");
        command("sync: receive", project, "sync --yes")
    },
    || {
        let project = after(after(crashed(), DONE), "save --new --objective Stay --next Wait");
        command("gc", project, "gc --keep-days 0")
    },
    || {
        let project = Sandbox::new();
        let (staying, going) = ("a line\n".repeat(20_000), "another\n".repeat(20_000));
        project.write("README.md", &(staying.clone() + &going));
        project.crash("first", |session| drop(session.edit("README.md", "another", "one more")));
        project.write("README.md", &staying);
        project.ok(&["done", "--yes", "--commit"]);
        project.crash("second", |session| drop(session.edit("README.md", "a line", "the line")));
        project.ok(&Vec::from_iter(RESTART.split(' ')));
        let probe = Some("rethread doctor | grep -c 'copy of a file is damaged' || true");
        Operation { probe, ..command("gc: large copies", project, "gc --keep-days 0") }
    },
    || {
        let project = after(crashed(), SAVE);
        let forget = format!("forget {} --yes", project.task()["id"].as_str().unwrap());
        command("forget", project, &forget)
    },
    || command("gsd: save", example("gsd"), SAVE),
    || command("gsd: restart", example("gsd"), RESTART),
    || command("gsd: done", finishable("gsd"), DONE),
    || command("gsd planning: save", example("gsd-planning"), SAVE),
    || command("gsd planning: discard", example("gsd-planning"), DISCARD),
    || command("gsd planning: done", finishable("gsd-planning"), DONE),
    || command("aiox: save", example("aiox"), SAVE),
    || command("aiox: discard", example("aiox"), DISCARD),
    || command("aiox: done", example("aiox"), DONE),
    || command("aigent: save", example("aigent"), "save --new --objective Greet --next Translate"),
    || command("aigent: restart", example("aigent"), RESTART),
    || command("aigent: done", example("aigent"), DONE),
];

fn command(name: &'static str, project: Sandbox, line: &str) -> Operation {
    let arguments = line.split(' ').map(str::to_owned).collect();
    let invocation = Invocation { arguments, ..Invocation::default() };
    Operation { name, project, invocation, probe: None, is_stepwise: false, unsettled: None }
}

fn hook(name: &'static str, project: Sandbox, event: &str, payload: Value) -> Operation {
    let input = payload_of(&project, "first", event, payload);
    let mut operation = command(name, project, "hook claude");
    operation.invocation.input = input;
    operation
}

fn before_a_write(name: &'static str, project: Sandbox) -> Operation {
    let input = json!({"file_path": project.root.join("README.md"), "content": "Hello"});
    let call = json!({"tool_name": "Write", "tool_input": input, "tool_use_id": "last"});
    Operation { probe: Some(LAST_CALL), ..hook(name, project, "PreToolUse", call) }
}

/// What Claude Code hands a hook, with `own` as the event's own keys.
pub fn payload_of(project: &Sandbox, session: &str, event: &str, mut own: Value) -> String {
    own["hook_event_name"] = json!(event);
    own["session_id"] = json!(session);
    own["cwd"] = json!(project.root);
    own.to_string()
}

/// A task that has made one file, changed another and removed a third.
fn crashed() -> Sandbox {
    let project = Sandbox::new();
    project.sh("echo old > old.txt && git add . && git commit -qm Old");
    project.crash("first", |session| {
        session.edit("README.md", "Project", "Greeter");
        session.shell("rm old.txt");
    });
    project
}

/// A task whose last step has discarded its own work and the user's.
fn discarded() -> Sandbox {
    let project = Sandbox::new();
    project.sh("echo mine >> README.md && mkdir notes && echo mine > notes/a");
    project.crash("first", |session| drop(session.shell("git checkout -- . && git clean -fdq")));
    project
}

fn after(project: Sandbox, line: &str) -> Sandbox {
    project.ok(&line.split(' ').collect::<Vec<_>>());
    project
}

/// One of `examples/`, with its store made.
fn example(name: &str) -> Sandbox {
    let project = Sandbox::from_example(name);
    project.session("idle");
    project
}

/// The same, with the file that its plan expects and checks.
fn finishable(name: &str) -> Sandbox {
    let project = example(name);
    project.sh("echo true > check.sh && chmod +x check.sh");
    project
}

fn with_remote(project: Sandbox) -> Sandbox {
    project
        .sh("git init -q --template= --bare ../remote.git && git remote add origin ../remote.git");
    project
}
