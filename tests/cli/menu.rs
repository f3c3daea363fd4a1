//! The menu and the other questions, in a real terminal.

use std::os::unix::fs::PermissionsExt;

use rexpect::session::{Options, PtySession, spawn_with_options};
use serde_json::json;

use crate::support::{Sandbox, assert_holds, assert_lacks, finish};

const DOWN: &str = "\x1b[B";
const UP: &str = "\x1b[A";

struct Window(PtySession);

impl Window {
    /// Runs a shell line, and then prints its exit code.
    fn open(project: &Sandbox, columns: u16, line: &str) -> Self {
        let mut command = project.command("sh");
        // Keys that come early wait to be read as they are, so no test depends on timing.
        let script =
            format!("stty cols {columns} rows 40 -icanon -isig; {line}; echo \"[exit $?]\"");
        command.args(["-c", &script]).env("TERM", "xterm");
        Self(spawn_with_options(command, Options::new().timeout_ms(Some(120_000))).unwrap())
    }

    /// All that was shown up to and with `text`, with its styles.
    #[track_caller]
    fn raw_until(&mut self, text: &str) -> String {
        // The reader hands each byte over as one character.
        let bytes: Vec<u8> = self.0.exp_string(text).unwrap().chars().map(|it| it as u8).collect();
        String::from_utf8(bytes).unwrap() + text
    }

    #[track_caller]
    fn until(&mut self, text: &str) -> String {
        console::strip_ansi_codes(&self.raw_until(text)).replace('\r', "")
    }

    /// Presses `keys` once `text` is shown.
    #[track_caller]
    fn answer(&mut self, text: &str, keys: &str) -> String {
        let shown = self.until(text);
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        shown
    }
}

fn crash(project: &Sandbox, name: &str, request: &str) {
    let mut session = project.session(name);
    let transcript = project.home.join(format!("{name}.jsonl"));
    std::fs::write(&transcript, "").unwrap();
    session.hook("SessionStart", json!({"source": "startup", "transcript_path": transcript}));
    session.prompt(request);
    let todos = [("Parse", "completed"), ("Export", "pending")]
        .map(|(content, status)| json!({"content": content, "status": status}));
    session.call("TodoWrite", json!({"todos": todos}), |_| Ok(json!({"newTodos": todos})));
    session.write(&format!("{name}.py"), "one\ntwo\n");
}

/// Puts a program on the path that prints how it was started.
pub fn install(project: &Sandbox, host: &str) {
    let program = project.home.join("bin").join(host);
    std::fs::write(&program, format!("#!/bin/sh\necho \"{host} opened with $*\"\n")).unwrap();
    std::fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
}

fn crashed() -> Sandbox {
    let project = Sandbox::new();
    crash(&project, "export", "Write the exporter.");
    project
}

#[test]
fn review_asks_again_and_ctrl_c_changes_nothing() {
    let project = crashed();
    project.sh("echo x >> README.md && git commit -qam 'Explain more'");
    let before = project.task();
    let mut window = Window::open(&project, 80, "rethread");
    assert_holds(
        &window.answer("Esc leaves", "2"),
        &[
            "crashed",
            "Last action: Write export.py",
            "Write the exporter.",
            "50%",
            "█",
            "Explain more",
            "[4] Discard",
        ],
    );
    assert_holds(&window.answer("What do you want", "\x03"), &["Timeline", "export.py  +2 -0"]);
    window.until("[exit 130]");
    assert_eq!(project.task(), before);
}

#[test]
fn only_yes_in_the_language_shown_consents() {
    let refusals = ["stop", "s", "sim", "okay no", "maybe", ""].map(|it| ("en", it, false));
    let others =
        [("pt", "y", false), ("pt", "sair", false), ("pt", "Sim", true), ("en", "yes", true)];
    for (language, answer, erases) in refusals.into_iter().chain(others) {
        let project = Sandbox::new();
        let saved = project.json(&["save", "--new", "--objective", "Export", "--next", "Begin"]);
        let line = format!("RETHREAD_LANG={language} rethread forget {}", saved["task"]);
        let mut window = Window::open(&project, 80, &line);
        window.answer("/N]", &format!("{answer}\r"));
        window.until("[exit 0]");
        assert_eq!(project.json(&["list"])["tasks"] == serde_json::json!([]), erases, "{answer}");
    }
}

#[test]
fn arrows_reach_restart_which_previews_and_can_be_declined() {
    let project = crashed();
    let mut window = Window::open(&project, 80, "rethread");
    window.answer("Esc leaves", &format!("{DOWN}{DOWN}\r"));
    assert_holds(&window.answer("[y/N]", "n\r"), &["Removed", "export.py"]);
    window.until("What do you want");
    assert!(project.exists("export.py"));
    window.answer("Esc leaves", &format!("{UP}{UP}\r"));
    window.answer("[y/N]", "y\r");
    assert_holds(&window.until("[exit 0]"), &["Restarting task"]);
    assert!(!project.exists("export.py"));
}

#[test]
fn continue_offers_to_reopen_the_hosts_own_conversation() {
    for (key, reopens) in [("1", false), ("2", true)] {
        let project = crashed();
        install(&project, "claude");
        let mut window = Window::open(&project, 80, "rethread");
        window.answer("Esc leaves", "1");
        window.answer("Reopen the earlier Claude Code conversation", key);
        window.until("opened with");
        let arguments = window.until("[exit 0]");
        assert_holds(&arguments, &["[rethread] Resume task"]);
        assert_eq!(arguments.contains("--resume export"), reopens, "{arguments}");
    }
}

#[test]
fn in_portuguese_a_story_has_the_labels_of_its_format() {
    let project = Sandbox::from_example("aiox");
    let mut window = Window::open(&project, 80, "LANG=pt_BR.UTF-8 rethread");
    let labels = [
        "⚠️ Possível crash detectado!",
        "Última atualização:",
        "Última ação:",
        "Fase: development",
        "🔄 Sessão anterior detectada!",
        "Epic: Library loans: due dates",
        "Progresso: 1 de 3 stories completas",
        "Último story: 4.9",
        "Fase quando pausou: development",
        "O que você quer fazer?",
        "[1] Continuar de onde parou",
        "[2] Revisar o que foi feito",
        "[3] Recomeçar story 4.9 do zero",
        "[4] Iniciar novo épico (descarta sessão)",
    ];
    assert_holds(&window.answer("Esc sai", "2"), &labels);
    let review = [
        "📊 Resumo do Progresso:",
        "Progresso: 33%",
        "Stories completas: 4.8",
        "Stories pendentes: 4.9, 4.10",
    ];
    assert_holds(&window.answer("Esc sai", "3"), &review);
    window.answer("[s/N]", "n\r");
    window.answer("Esc sai", "4");
    assert_holds(&window.until("[exit 0]"), &["Sessão descartada. Pronto para novo épico."]);
}

#[test]
fn nothing_overflows_a_narrow_window_and_no_color_means_none() {
    let project = Sandbox::new();
    crash(&project, "a-file-with-quite-a-long-name", &"导出所有的数据 \x1b[31m🙂 ".repeat(9));
    for (columns, language) in [(80, "en"), (36, "en"), (36, "pt")] {
        let mut window = Window::open(
            &project,
            columns,
            &format!("NO_COLOR=1 RETHREAD_LANG={language} rethread"),
        );
        let mut shown = window.raw_until("[4]");
        assert_lacks(&shown, &["\x1b"]);
        window.answer("Esc", "23\x03");
        shown += &window.until("[exit 130]");
        for line in shown.lines() {
            assert!(console::measure_text_width(line) <= columns.into(), "{line:?} in:\n{shown}");
        }
    }
    assert_holds(&Window::open(&project, 80, "rethread").raw_until("[4]"), &["\x1b[1m"]);
}

#[test]
fn an_agent_with_a_terminal_is_never_left_at_a_question() {
    let project = crashed();
    assert_holds(
        &Window::open(&project, 80, "CLAUDECODE=1 rethread").until("[exit 0]"),
        &["interrupted"],
    );
}

#[test]
fn a_damaged_file_is_offered_for_discarding() {
    let project = Sandbox::from_example("aiox");
    project.write("docs/stories/.session-state.yaml", "a: [b\n");
    let mut window = Window::open(&project, 80, "rethread");
    assert_holds(&window.answer("[y/N]", "y\r"), &[".session-state.yaml:1"]);
    window.until("[exit 0]");
    assert_eq!(project.sh("cat docs/stories/.session-state.yaml.discarded.*"), "a: [b\n");
}

#[test]
fn done_asks_before_a_check_and_before_committing_the_users_edits() {
    let project = Sandbox::new();
    project.sh("echo mine >> README.md");
    let mut session = project.session("first");
    session.prompt("Write the exporter.");
    session.edit("README.md", "Project", "Exporter");
    session.write("app", "new\n");
    session.shell("rethread save --objective Export --next Finish --verify 'touch .git/ran'");
    session.kill();
    let mut window = Window::open(&project, 80, &["rethread done --commit"; 3].join(";"));
    assert_holds(&window.answer("[y/N]", "n\r"), &["touch .git/ran"]);
    window.until("stays open");
    assert!(!project.exists(".git/ran"));
    window.answer("[y/N]", "y\r");
    assert_holds(&window.answer("[y/N]", "n\r"), &["README.md"]);
    window.until("no commit was made");
    window.answer("[y/N]", "y\r");
    window.until("[exit 0]");
    assert_eq!(
        project.sh("git show --name-only --format=; git status --short"),
        "README.md\napp\n"
    );
}

#[test]
fn help_and_errors_follow_the_language_but_briefs_and_json_do_not() {
    let project = crashed();
    let run = |arguments: &[&str]| {
        finish(project.command("rethread").env("LC_ALL", "pt_BR.UTF-8").args(arguments), "")
    };
    for arguments in [&["--help"][..], &["resume", "-h"], &["help", "restore"]] {
        let help = run(arguments).success();
        assert_holds(&help, &["Uso: rethread", "Opções", "Exemplo:", "Mostra a ajuda"]);
        assert_lacks(&help, &["Usage", "Options", "possible values", "default", " the "]);
    }
    let mistake = run(&["resume", "--choice", "bogus"]);
    assert_eq!(mistake.code, 2);
    assert_holds(&mistake.stderr, &["valor inválido", "bogus", "review"]);
    assert_holds(&run(&["status"]).success(), &["Tarefa:", "interrompida"]);
    assert_holds(&run(&["resume", "--json"]).success(), &["Continuing task", "The conversation"]);
}

#[test]
fn at_a_rate_limit_enter_twice_opens_another_agent() {
    let project = Sandbox::new();
    let mut session = project.session("first");
    session.prompt("Write the exporter.");
    session.write("export.py", "one\n");
    let clock =
        (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(3)).strftime("%I:%M%p %H:%M");
    let clock = clock.to_string();
    let (said, shown) = clock.split_once(' ').unwrap();
    let message = format!("You've hit your limit · resets {said} (UTC)");
    session.hook("StopFailure", json!({"error": "rate_limit", "last_assistant_message": message}));
    ["claude", "codex"].iter().for_each(|host| install(&project, host));
    let mut window = Window::open(&project, 80, "TZ=UTC rethread");
    window.answer("Esc leaves", "\r");
    let ways = window.answer("Esc leaves", "\r");
    assert_holds(&ways, &["> [1] In a fresh Codex", "Claude Code session (limited until", shown]);
    assert_holds(&window.until("[exit 0]"), &["codex opened", "[rethread] Resume task"]);
}

#[test]
fn arguments_after_two_dashes_reach_the_host_before_its_prompt() {
    let project = crashed();
    install(&project, "claude");
    let opened = project.ok(&["resume", "--", "--model", "small"]);
    assert!(opened.find("--model small").unwrap() < opened.find("-- [rethread]").unwrap());
    assert_eq!(project.run(&["resume", "--print", "--", "--model", "small"]).code, 2);
}
