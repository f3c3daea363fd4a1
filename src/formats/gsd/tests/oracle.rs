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

#[test]
#[ignore = "needs node and @opengsd/gsd-core under ORACLE_MODULES"]
fn the_next_plan_is_the_one_that_gsd_would_run() {
    let modules = Env::current().path("ORACLE_MODULES").expect("ORACLE_MODULES is set");
    let tools = files::resolve(&modules.join("@opengsd/gsd-core/gsd-core/bin/gsd-tools.cjs"));
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..60 {
        let (folder, phase) = [("03-work", "03"), ("GSD-02-01-work", "02-01")][round % 2];
        let project = Project::empty();
        project.put(".planning/ROADMAP.md", format!("### Phase {phase}: Work\n"));
        // A plan depends only on those before it in this order, so there is no cycle.
        let mut order = [1, 2, 3, 4, 5];
        random.shuffle(&mut order);
        let fronts = [1, 2, 3, 4, 5].map(|number| {
            let before = order.iter().take_while(|other| **other != number);
            let depends = before.filter(|_| random.bool()).map(|it| format!("\"{phase}-0{it}\""));
            let depends = depends.collect::<Vec<_>>().join(", ");
            let status = if random.u8(..6) == 0 { "superseded" } else { "ready" };
            format!("depends_on: [{depends}]\nstatus: {status}")
        });
        let summaries = [None, None, Some(""), Some("status: blocked"), Some("status: halted")];
        let plans = fronts.each_ref().map(|it| (it.as_str(), summaries[random.usize(..5)]));
        project.put_phase(folder, phase, &plans);

        let index = node(&project, &[tools.to_str().unwrap(), "phase-plan-index", phase]);
        let list = |key: &str| index[key].as_array().unwrap_or_else(|| panic!("{index}"));
        let runnable = list("plans").iter().filter(|plan| list("runnable").contains(&plan["id"]));
        let first = runnable.min_by_key(|plan| plan["wave"].as_u64());
        let stuck = (!list("incomplete").is_empty()).then_some(phase);
        let expected = first.and_then(|plan| plan["id"].as_str()).or(stuck);
        let task = project.read().tasks.pop();
        assert_eq!(task.as_ref().and_then(|it| it.position.as_deref()), expected, "{plans:?}");
        if let Some(progress) = task.and_then(|it| it.progress) {
            let counts = [progress.total, progress.total - progress.done].map(|it| it as usize);
            assert_eq!(counts, [list("plans").len(), list("incomplete").len()], "{plans:?}");
        }
    }
}
