//! The MCP server, over its standard input and output.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{BINARY, Sandbox, Session, assert_holds, finish};

struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Client {
    fn start(sandbox: &Sandbox) -> Self {
        let mut command = sandbox.command(BINARY);
        let command = command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let mut client = Self { replies: BufReader::new(server.stdout.take().unwrap()), server };
        let about = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about});
        client.ask("initialize", hello);
        client.send(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        client
    }

    fn send(&mut self, line: &str) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(
            &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string(),
        );
        let replies = (&mut self.replies).lines().map(|it| serde_json::from_str(&it.unwrap()));
        replies.map(Result::unwrap).find(|reply: &Value| reply["id"] == 1).unwrap()
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value, fails: bool) -> Value {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(reply["result"]["isError"], fails, "{reply:#}");
        reply["result"]["structuredContent"].clone()
    }

    /// A call that the session's hook has announced.
    #[track_caller]
    fn call_from(&mut self, session: &mut Session, tool: &str, arguments: Value) -> Value {
        let mut result = Value::Null;
        session.call(&format!("mcp__rethread__{tool}"), arguments.clone(), |_| {
            result = self.call(tool, arguments, false);
            Ok(json!([]))
        });
        result
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success());
    }
}

fn capsule(objective: &str) -> Value {
    json!({"objective": objective, "next_action": "Quote commas"})
}

#[test]
fn five_tools_say_what_they_may_change() {
    let sandbox = Sandbox::new();
    let tools = Client::start(&sandbox).ask("tools/list", json!({}))["result"]["tools"].take();
    let hints = |tool: &Value| {
        assert!(tool["inputSchema"]["properties"].is_object(), "{tool}");
        let hints = &tool["annotations"];
        json!([tool["name"], hints["readOnlyHint"], hints["destructiveHint"]])
    };
    let expected = json!([
        ["status", true, false],
        ["resume", false, false],
        ["save", false, false],
        ["search", true, false],
        ["done", false, true]
    ]);
    assert_eq!(Value::from_iter(tools.as_array().unwrap().iter().map(hints)), expected);
}

#[test]
fn any_client_saves_resumes_and_finishes() {
    let sandbox = Sandbox::without_git();
    let mut client = Client::start(&sandbox);
    assert_eq!(client.call("resume", json!({}), false)["action"], "no_session");
    assert!(!sandbox.exists(".rethread"));
    let task = client.call("save", capsule("Add CSV export"), false)["task"].take();
    assert_eq!(client.call("save", capsule("Add CSV export"), false)["task"], task);
    assert_eq!(client.call("status", json!({}), false)["tasks"][0]["id"], task);
    let resumed = client.ask("tools/call", json!({"name": "resume", "arguments": {"id": null}}));
    let brief = resumed["result"]["content"][0]["text"].as_str().unwrap();
    assert_holds(brief, &["Add CSV export", "Quote commas"]);
    assert_eq!(resumed["result"].get("structuredContent"), None);
    assert_eq!(client.call("search", json!({"text": "csv"}), false)["hits"][0]["task"], task);
    assert_eq!(client.call("done", json!({}), false)["task"], task);
}

#[test]
fn the_journalled_call_tells_whose_task_is_meant_even_after_a_clear() {
    let sandbox = Sandbox::new();
    let (mut ours, mut other) = (sandbox.session("ours"), sandbox.session("other"));
    let mut client = Client::start(&sandbox);
    other.prompt("Rename the parser");
    other.begin("Bash", json!({"command": "rethread status"}));
    ours.prompt("Add CSV export");
    let first = client.call_from(&mut ours, "save", capsule("Export"))["task"].take();
    ours.stop("Saved.");
    ours.clear("later");
    ours.prompt("Write the changelog");
    let mut new = capsule("Changelog");
    new["new"] = json!(true);
    let second = client.call_from(&mut ours, "save", new)["task"].take();
    let tasks = sandbox.json(&["list"])["tasks"].take();
    let session_of = |id: &Value| {
        tasks.as_array().unwrap().iter().find(|task| task["id"] == *id).unwrap()["session"].clone()
    };
    assert_eq!([session_of(&first), session_of(&second)], ["ours", "later"]);
}

#[test]
fn an_unknown_caller_is_never_given_a_task_by_guess() {
    let sandbox = Sandbox::new();
    let first = sandbox.crash("a", |session| drop(session.prompt("Rename the parser")));
    let mut client = Client::start(&sandbox);
    assert_eq!(client.call("save", capsule("Other work"), true)["candidates"], json!([first]));
    sandbox.crash("b", |session| drop(session.prompt("Speed up the lexer")));
    for tool in ["resume", "done"] {
        assert_eq!(client.call(tool, json!({}), true)["candidates"].as_array().unwrap().len(), 2);
    }
    let tasks = sandbox.json(&["list"])["tasks"].take();
    assert!(tasks.as_array().unwrap().iter().all(|task| task["state"] == "interrupted"));
}

#[test]
fn done_runs_nothing_and_passes_no_approval() {
    let sandbox = Sandbox::new();
    sandbox.sh("printf '#!/bin/sh\\ntouch hooked' > .git/hooks/pre-commit; chmod +x .git/hooks/*");
    let mut client = Client::start(&sandbox);
    for (key, value, cause) in
        [("verify", "touch ran", "touch ran"), ("asks", "Deploy?", "approval")]
    {
        let mut save = capsule(key);
        (save["new"], save[key]) = (json!(true), json!([value]));
        let id = client.call("save", save, false)["task"].take();
        assert_holds(
            client.call("done", json!({"id": id}), true)["error"].as_str().unwrap(),
            &[cause],
        );
    }
    let id = sandbox.crash("a", |session| {
        session.prompt("Add a file");
        session.write("a.txt", "a\n");
    });
    client.call("done", json!({"id": id, "commit": true}), true);
    assert!(client.call("done", json!({"id": id}), false)["commit"].is_null());
    assert!(!sandbox.exists("ran") && !sandbox.exists("hooked"));
}

#[test]
fn bad_input_is_answered_and_the_server_goes_on() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox);
    client.send("{ not json");
    assert!(client.ask("tools/call", json!({"name": "approve"}))["error"].is_object());
    let error = client.call("save", json!({"objective": "x"}), true)["error"].take();
    assert_holds(error.as_str().unwrap(), &["next_action"]);
    client.call("search", json!({"text": " "}), true);
    assert_eq!(client.call("status", json!({}), false)["tasks"], json!([]));
}

#[test]
#[ignore = "needs the official client under ORACLE_MODULES"]
fn the_official_typescript_client_lists_and_calls_the_tools() {
    let sandbox = Sandbox::new();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/mcp_client.cjs");
    let mut node = sandbox.command("node");
    node.env("PATH", std::env::var("PATH").unwrap());
    node.env("NODE_PATH", std::env::var("ORACLE_MODULES").unwrap()).args([script, BINARY]);
    finish(&mut node, "").success();
    assert_eq!(sandbox.json(&["list", "--all"])["tasks"][0]["state"], "done");
}
