//! GSD 1's own code reads what we write. `ORACLE_MODULES` names the `node_modules` that holds it.

use std::process::Command;

use serde_json::{Value, json};

use super::*;

fn node(project: &Project, arguments: &[&str]) -> Value {
    let mut node = Command::new(Env::current().which("node").expect("node is installed"));
    node.args(arguments).current_dir(&project.root).env_clear();
    let output = node.env("HOME", project.scratch.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
#[ignore = "needs node and get-shit-done-cc under ORACLE_MODULES"]
fn gsd_1_reads_our_handoff_and_summary() {
    let modules = Env::current().path("ORACLE_MODULES").expect("ORACLE_MODULES is set");
    let bin = files::resolve(&modules.join("get-shit-done-cc/get-shit-done/bin"));
    let [tools, library] =
        ["gsd-tools.cjs", "lib/frontmatter.cjs"].map(|name| bin.join(name).display().to_string());
    let project = Project::planning();
    let gsd = |arguments: &[&str]| node(&project, &[&[tools.as_str()], arguments].concat());
    let frontmatter = |path: &str| {
        let script = "const [, library, path] = process.argv;
            const text = require('fs').readFileSync(path, 'utf8');
            console.log(JSON.stringify(require(library).extractFrontmatter(text)))";
        node(&project, &["-e", script, &library, path])
    };

    for from_nothing in [false, true] {
        if from_nothing {
            project.update(Update::Restarted);
        }
        project.save(&unruly());
        project.fail(UNRULY, UNRULY);
        let note = frontmatter(NOTE);
        let read = ["phase", "plan", "status", "last_updated"].map(|key| note[key].clone());
        assert_eq!(read, ["01-convert", "02", "in_progress", "2026-07-01T12:00:00.000Z"]);
        assert_eq!(gsd(&["phase-plan-index", "01"])["incomplete"], json!(["01-02"]));
    }

    project.finish(&format!("Convert to Celsius\n{UNRULY}"));
    assert_eq!(gsd(&["phase-plan-index", "01"])["incomplete"], json!([]));
    assert_eq!(gsd(&["roadmap", "analyze"])["total_summaries"], 2);
    let path = format!("{PHASE}/01-02-SUMMARY.md");
    let summary = gsd(&["summary-extract", &path]);
    assert_eq!(summary["one_liner"], "Convert to Celsius");
    assert_eq!(summary["requirements_completed"], json!(["CONV-02"]));
    let front = frontmatter(&path);
    assert_eq!(front["key-files"]["modified"], json!(["check.sh"]));
    assert_eq!(front["key-decisions"], json!(["ties: 'alphabetical'"]));
}
