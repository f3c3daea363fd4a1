//! The store's format: an old store always opens, and a newer one is left alone.

use serde_json::json;

use crate::operations::payload_of;
use crate::support::{BINARY, Sandbox, assert_holds, finish};

#[test]
fn a_newer_store_is_refused_untouched() {
    let project = Sandbox::new();
    project.crash("first", |_| {});
    project.write(".git/rethread/format", "2\n");
    let files = || project.sh("find . -type f -exec cksum {} + | sort");
    let before = files();
    for line in
        ["status", "save --objective A --next B", "resume --choice restart --yes", "gc", "init"]
    {
        let error = project.run(&line.split(' ').collect::<Vec<_>>()).failure();
        assert_holds(&error, &["format 2", "Upgrade"]);
    }
    let payload = payload_of(&project, "second", "UserPromptSubmit", json!({"prompt": "Greet"}));
    assert_eq!(finish(project.command(BINARY).args(["hook", "claude"]), &payload).success(), "");
    assert_eq!(files(), before);
}
