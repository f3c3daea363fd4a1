//! Wiring, unwiring and launching.

use super::*;
use crate::hosts::{Launch, Wiring};
use crate::model::error::Result;

struct Home(tempfile::TempDir);

impl Home {
    fn with(config: &str) -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        put(home.path("config.toml"), config);
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("codex").join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// With no `project`, for all of them.
    fn at<T>(&self, project: Option<&str>, act: impl Fn(Wiring) -> T) -> T {
        let root = self.0.path().join(project.unwrap_or("any"));
        put(root.join(".git/HEAD"), "ref: refs/heads/main\n");
        let env = Env::of(&[("CODEX_HOME", self.path("").to_str().unwrap())]);
        let binary = Path::new("/my \"bin\"/it's/rethread");
        act(Wiring { root: &root, binary, user_wide: project.is_none(), env: &env })
    }

    /// How many files changed, and the steps left.
    fn wire(&self, project: Option<&str>) -> Result<(usize, String)> {
        let wired = self.at(project, |wiring| CODEX.wire(&wiring))?;
        wired.edits.iter().for_each(|edit| edit.apply().unwrap());
        Ok((wired.edits.len(), wired.steps_left.iter().map(|step| &*step.english).collect()))
    }

    fn unwire(&self, project: Option<&str>) {
        let edits = self.at(project, |wiring| CODEX.unwire(&wiring)).unwrap();
        edits.iter().for_each(|edit| edit.apply().unwrap());
    }
}

#[test]
fn a_config_comes_back_byte_for_byte_however_it_was_saved() {
    let plain = "# mine\nmodel = 'x' # this one\n\n[mcp_servers.other]\ncommand = \"o\"\n# end\n";
    let crlf = plain.replace('\n', "\r\n");
    let saved = [
        plain,
        &crlf,
        plain.trim_end(),
        crlf.trim_end(),
        &format!("\u{feff}{plain}\n\n"),
        "",
        "\n",
        "mcp_servers.a.command = 'a'\n",
    ];
    for config in saved {
        let home = Home::with(config);
        assert_eq!((home.wire(Some("a")).unwrap().0, home.wire(Some("a")).unwrap().0), (5, 0));
        let wired = home.read("config.toml");
        assert!(wired.starts_with(config) && !wired.contains("trust"), "{wired}");
        assert!(!config.contains('\r') || !wired.replace("\r\n", "").contains('\n'));
        home.unwire(Some("a"));
        assert_eq!(home.read("config.toml"), config);
        let ours = ["hooks.json", "rethread-projects.json", "skills/rethread/SKILL.md"];
        assert!(ours.iter().all(|name| !home.path(name).exists()));
    }
}

#[test]
fn what_codex_adds_under_our_server_goes_with_it_and_the_rest_stays() {
    let home = Home::with("a = 1\n");
    home.wire(None).unwrap();
    let added =
        "\n# theirs\n[b]\nc = 1\n\n[mcp_servers.rethread.tools.save]\napproval_mode = 'approve'\n";
    put(home.path("config.toml"), home.read("config.toml") + added);
    home.unwire(None);
    assert_eq!(home.read("config.toml"), "a = 1\n\n# theirs\n[b]\nc = 1\n");
}

#[test]
fn a_moved_binary_changes_only_the_command() {
    let home =
        Home::with("[mcp_servers.rethread]\ncommand = '/old/rethread' # ours\nargs = ['mcp']\n");
    home.wire(None).unwrap();
    let config = home.read("config.toml");
    assert!(config.contains("/it's/rethread") && config.ends_with(" # ours\nargs = ['mcp']\n"));
}

#[test]
fn what_is_not_ours_is_left_and_named() {
    for config in ["[mcp_servers.rethread]\ncommand = 'theirs'\n", "mcp_servers = {}\n"] {
        let home = Home::with(config);
        put(home.path("skills/rethread/SKILL.md"), "theirs");
        let (edits, steps) = home.wire(None).unwrap();
        assert!(
            edits == 1 && steps.contains("no room") && steps.contains("$rethread was not added")
        );
        home.unwire(None);
        assert_eq!(
            [home.read("config.toml"), home.read("skills/rethread/SKILL.md")],
            [config, "theirs"]
        );
    }
    let error = Home::with("a = 1\nb = \n").wire(None).unwrap_err();
    assert!(
        error.to_string().contains("config.toml") && error.to_string().contains('2'),
        "{error}"
    );
}

#[test]
fn the_hooks_stay_while_another_project_or_the_user_relies_on_them() {
    let home = Home::with("");
    let counts = || {
        let end = if cfg!(windows) { "\"" } else { " &&" };
        ["hook codex", "hook codex --user"]
            .map(|it| home.read("hooks.json").matches(&format!("{it}{end}")).count())
    };
    assert_eq!((home.wire(Some("a")).unwrap().0, home.wire(Some("b")).unwrap().0), (5, 1));
    home.unwire(Some("a"));
    home.unwire(Some("never wired"));
    assert_eq!(counts(), [10, 0]);
    home.wire(None).unwrap();
    home.wire(Some("b")).unwrap();
    home.unwire(Some("b"));
    assert_eq!(counts(), [0, 10]);
    home.unwire(None);
    assert_eq!(counts(), [0, 0]);
}

#[test]
fn a_launch_passes_the_server_if_it_must_and_never_bypasses_trust() {
    let home = Home::with("");
    let launch = |session| {
        let launched = home.at(Some("a"), |wiring| {
            CODEX.launch(&Launch { wiring, prompt: "-brief", session, options: &[] })
        });
        assert!(!launched.hooked);
        Vec::from_iter(launched.command.get_args().map(|it| it.to_str().unwrap().to_owned()))
    };
    assert_eq!(
        launch(None)[2..],
        ["-c", "mcp_servers.rethread.args=[\"mcp\"]", "-c", &launch(None)[5], "--", "-brief"]
    );
    assert!(home.wire(None).unwrap().1.contains("trust rethread's hooks"));
    assert_eq!(launch(Some("s")), ["resume", "s", "--", "-brief"]);
}
