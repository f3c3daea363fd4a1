//! What is taken from plans: slices, tasks, expected files and commands.

use super::*;
use crate::formats::gsd::expected_files;
use crate::formats::gsd::verify_commands;

#[test]
fn every_roadmap_form_gives_the_same_active_slice() {
    let roadmaps = [
        "## Slices\n- [x] **S01: A | B**\n- [ ] **S02: B** depends:[S03]\n- [ ] **S03: Third** `depends:[S01]`\n",
        "## Slice Overview\n| ID | Slice | Depends | Done | After this |\n|--|--|--|--|--|\n| S01 | A | — | ✅ | a |\n\
         | S02 | B | S01..S03 | ⬜ | b |\n| S03 | Third | — | ⬜ | a complete flow |\n",
        "### ✅ S01: A\n### Slice S02 — B\n**Depends on:** S03\n### S03: Third\n",
    ];
    for roadmap in roadmaps {
        let project = Project::empty();
        project.put(ROADMAP, roadmap);
        let task = project.task();
        assert_eq!(
            (task.id.as_str(), task.objective.as_deref()),
            ("gsd:M001/S03", Some("Third")),
            "{roadmap}"
        );
    }
}

#[test]
fn only_commands_are_taken_for_checks() {
    let project = Project::empty();
    let cases: [(&str, &[&str]); 16] = [
        ("npm test && npm run build", &["npm test && npm run build"]),
        ("`cargo test` passes; `Config::load` is covered by `src/a.rs`", &["cargo test"]),
        ("- `./gradlew test --tests \"a and b\"`", &["./gradlew test --tests \"a and b\""]),
        ("```bash\n# unit\npytest \\\n-q\n```", &["pytest  -q"]),
        ("```sh\ncd web\nnpm test\n```", &["set -e\ncd web\nnpm test"]),
        ("cd /elsewhere/project && go test ./...", &["go test ./..."]),
        ("cd web && CI=1 npm test", &["cd web && CI=1 npm test"]),
        ("`grep -q done notes.txt` exits 0", &["grep -q done notes.txt"]),
        ("cd ../other && make", &[]),
        ("make sure that the page loads", &[]),
        ("cargo build succeeds with exit code 0.", &[]),
        ("Open the app and press -v", &[]),
        ("`npm run dev` boots", &[]),
        ("`grep -r print src` returns nothing", &[]),
        ("`pytest <file>`", &[]),
        ("```json\nmake\n```", &[]),
    ];
    for (text, expected) in cases {
        assert_eq!(texts(&verify_commands::in_text(&project.site(), text)), expected, "{text}");
    }
    assert!(verify_commands::in_script(&project.site(), "echo \"Checked by a person\"").is_empty());
}

#[test]
fn only_paths_are_taken_for_expected_files() {
    let list = "- `src/a.rs` — exports `a.b`\n- `One passing spec.`\n- `src/*.rs`\n- `Updated src/c.rs`\n\
        - `docs\\User Guide.md`\n- `docs/User Guide.md - new`\n- b.txt (new), Makefile\n- N/A";
    assert_eq!(
        expected_files::in_list(list),
        ["src/a.rs", "docs/User Guide.md", "b.txt", "Makefile"]
    );
}

#[test]
fn a_check_may_go_on_below_its_label() {
    let project = Project::milestones();
    project.change(
        SLICE_PLAN,
        "`sh check.sh` passes",
        "\n    - `sh a.sh`\n  - Done when: `make x`",
    );
    assert_eq!(texts(&project.task().verify), ["sh a.sh", "sh check.sh"]);
}
