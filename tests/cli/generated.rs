//! Files that are generated from the code and checked in. `UPDATE=1` rewrites them.

use std::fs;
use std::path::Path;

use rethread::resume::{self, output};
use rethread::{actions, find, setup};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use crate::support::Sandbox;

#[track_caller]
fn assert_current(name: &str, content: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    if std::env::var_os("UPDATE").is_some() {
        fs::write(&path, content).unwrap();
    }
    let is_current = fs::read_to_string(path).is_ok_and(|stored| stored == content);
    assert!(is_current, "{name} is out of date: UPDATE=1 cargo test --test cli generated");
}

fn schema<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
}

#[test]
fn the_schemas_are_those_of_the_output_types() {
    for (name, schema) in [
        ("approve", schema::<output::Answered>()),
        ("diff", schema::<output::Changes>()),
        ("doctor", schema::<setup::Checkup>()),
        ("done", schema::<resume::Finished>()),
        ("error", schema::<output::Failure>()),
        ("forget", schema::<actions::Forgotten>()),
        ("gc", schema::<actions::Collected>()),
        ("init", schema::<output::Rewired>()),
        ("log", schema::<output::Log>()),
        ("restore", schema::<output::Restored>()),
        ("resume", schema::<output::Resumed>()),
        ("rethread", schema::<output::Overview>()),
        ("run", schema::<rethread::run::Dated>()),
        ("save", schema::<resume::Saved>()),
        ("search", schema::<find::Found>()),
        ("show", schema::<output::Shown>()),
        ("status", schema::<resume::Listing>()),
        ("sync", schema::<actions::Synced>()),
        ("sync-apply", schema::<output::Applied>()),
        ("sync-dry-run", schema::<actions::SyncPlan>()),
        ("undo", schema::<actions::Undone>()),
    ] {
        assert_current(&format!("schemas/{name}.json"), &format!("{:#}\n", schema.as_value()));
    }
}

#[test]
fn the_command_reference_is_the_help_of_the_binary_and_each_command_has_an_example() {
    let project = Sandbox::new();
    let overview = project.ok(&["-h"]);
    let listed = overview.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names = listed.lines().filter_map(|line| line[2..].split(' ').next());
    let mut page = "# Commands\n\nGenerated from `--help`. Exit codes: 0 fine, 1 error, 2 usage. \
                    [The JSON output](library.md) has schemas.\n"
        .to_owned();
    page += &section("rethread", &overview);
    for name in names.filter(|name| !matches!(*name, "" | "help")) {
        let help = project.ok(&[name, "-h"]);
        let own: Vec<_> =
            help.split("\n\n").filter(|it| !it.starts_with("Common options")).collect();
        page += &section(name, &own.join("\n\n"));
    }
    assert_current("docs/commands.md", &page);
}

fn section(name: &str, help: &str) -> String {
    let (about, rest) = help.split_once("\n\n").unwrap();
    let (usage, example) = rest.split_once("\n\nExample:").expect(name);
    let example = Vec::from_iter(example.split_whitespace()).join(" ");
    format!("\n## {name}\n\n{about}.\n\n```sh\n{example}\n```\n\n```text\n{usage}\n```\n")
}
