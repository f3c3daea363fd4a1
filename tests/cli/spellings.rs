//! A file is one file, by whichever of its names a host reaches it.

use serde_json::json;

use crate::support::{Sandbox, assert_holds};

/// `/tmp` and `/var` are such links on macOS, and hosts report either side of them.
#[test]
fn a_project_behind_a_link_is_the_same_project() {
    let project = Sandbox::new();
    project.sh("ln -s . ../link");
    let linked = project.beside("link").join("project");
    let mut first = project.session_in("first", &linked);
    first.prompt("Write the exporter.");
    first.write("a.py", "earlier work\n");
    first.shell(&format!("echo more > {}/b.py", linked.display()));
    first.kill();
    let files = project.json(&["show"])["drift"]["files"].clone();
    assert_eq!(json!([files[0]["path"], files[1]["path"]]), json!(["a.py", "b.py"]));
    let mut second = project.session("second");
    second.prompt("Write an importer.");
    assert_holds(&second.write("a.py", "new\n").refusal, &["a.py", "Read it first"]);
    second.move_to(&linked);
    assert_holds(&second.write("b.py", "new\n").refusal, &["b.py", "Read it first"]);
}

#[cfg(target_os = "macos")]
#[test]
fn the_guard_knows_a_file_in_another_case_and_with_its_accents_written_otherwise() {
    let project = Sandbox::new();
    let mut first = project.session("first");
    first.prompt("Write the exporter.");
    first.write("Export.py", "earlier work\n");
    first.write("ac\u{327}a\u{303}o.py", "earlier work\n");
    first.kill();
    assert_eq!(project.json(&["show"])["drift"]["other_files"], json!([]));
    let mut second = project.session("second");
    second.prompt("Write an importer.");
    assert_holds(&second.write("export.PY", "new\n").refusal, &["Export.py", "Read it first"]);
    assert_holds(&second.write("ação.py", "new\n").refusal, &["ação.py", "Read it first"]);
}
