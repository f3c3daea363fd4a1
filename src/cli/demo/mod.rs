//! `demo`: a scripted agent is killed, and its successor takes over. Only the agent is scripted;
//! the hook, the store, the kill and the brief are real.

mod agent;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use agent::Agent;
use console::style;
use rethread::model::error::{AtPath, Result};
use rethread::model::phrase::Phrase;
use rethread::system::env::Env;
use rethread::system::program;
use rethread::workspace::Workspace;
use rethread::{phrase, write};

use super::terminal::Terminal;

pub use agent::play_agent;
const FILES: [(&str, &str); 3] = [
    ("orders.txt", "1|Lamp|20\n2|Desk, oak|150\n"),
    (
        "migrate.sh",
        "echo 'ALTER TABLE orders ADD exported' >> schema.sql\necho started\nsleep 60\n",
    ),
    ("README.md", "# Shop\n"),
];

/// A scratch project and home, with none of the user's settings in reach.
struct Scratch {
    home: PathBuf,
    root: PathBuf,
    binary: PathBuf,
}

pub fn run(terminal: &Terminal) -> Result<()> {
    let folder = tempfile::tempdir().at(&std::env::temp_dir())?;
    let home = folder.path().to_owned();
    let scratch = Scratch {
        root: home.join("shop"),
        home,
        binary: std::env::current_exe().at(Path::new("rethread"))?,
    };
    scratch.set_up()?;
    let act =
        |title: Phrase| terminal.line(format!("\n{}", style(terminal.words(title)).cyan().bold()));
    terminal.say(phrase!(
        "The agent in this demo is scripted. The hook, the store, the kill and the brief\nare real, in a scratch repository that is removed afterwards.",
        "O agente desta demonstração segue um roteiro. O hook, o armazenamento, o kill e\no resumo são reais, em um repositório temporário que depois é removido."
    ));

    act(phrase!(
        "1. An agent works, and saves nothing on purpose",
        "1. Um agente trabalha e não salva nada de propósito"
    ));
    let pid = scratch.run_agent_until_mid_command(terminal)?;
    act(phrase!(
        "2. Its process ({pid}) is killed with SIGKILL in the middle of that command",
        "2. Seu processo ({pid}) é morto com SIGKILL no meio desse comando"
    ));
    scratch.show_status(terminal)?;

    act(phrase!(
        "3. A colleague's commit lands, and someone edits export.sh",
        "3. Chega o commit de um colega, e alguém edita export.sh"
    ));
    scratch.shell("echo 'Prices are in cents.' >> README.md && git commit -qam 'Store prices in cents' && echo '# Keep the column order.' >> export.sh")?;

    act(phrase!(
        "4. A new session opens, and the user types \"continue\". The model is sent:",
        "4. Abre-se uma nova sessão, e o usuário digita \"continue\". O modelo recebe:"
    ));
    let mut successor = Agent::start("second", &scratch)?;
    terminal.text(&successor.prompt("continue")?);

    act(phrase!(
        "5. A brief proves nothing, so the task is only loaded",
        "5. Um resumo não prova nada, então a tarefa está apenas carregada"
    ));
    scratch.show_status(terminal)?;

    act(phrase!(
        "6. The new agent tries to write export.sh afresh, without reading it",
        "6. O novo agente tenta reescrever export.sh sem lê-lo"
    ));
    terminal.text(&successor.write("export.sh", "echo TODO\n")?);

    act(phrase!(
        "7. It reads the file and fixes the failing test. Now it has acted",
        "7. Ele lê o arquivo e corrige o teste que falha. Agora ele agiu"
    ));
    successor.fix_the_test()?;
    scratch.show_status(terminal)?;

    act(phrase!(
        "8. You save a note. The agent tidies up with `git clean -fd`, and you are told:",
        "8. Você salva uma nota. O agente faz limpeza com `git clean -fd`, e você é avisado:"
    ));
    successor.prompt("Tidy up.")?;
    scratch.shell("echo 'Ask about refunds.' > notes.txt")?;
    terminal.text(&successor.tidy_up()?);

    act(phrase!(
        "9. `rethread restore` brings back your note and the agent's work",
        "9. `rethread restore` traz de volta a sua nota e o trabalho do agente"
    ));
    let restore = scratch.command(&scratch.binary).args(["restore", "--yes"]).output();
    terminal.text(&String::from_utf8_lossy(&restore.at(&scratch.binary)?.stdout));
    scratch.shell("test -s notes.txt && sh test_export.sh")?;
    scratch.await_chores()?;
    terminal.say(phrase!(
        "\nTo have this in your own project: rethread init",
        "\nPara ter isto no seu projeto: rethread init"
    ));
    Ok(())
}

impl Scratch {
    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        self.confined(Command::new(program))
    }

    /// `command`, run in the demo's project and with none of the user's environment.
    fn confined(&self, mut command: Command) -> Command {
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", &self.home).env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&self.root);
        command
    }

    fn shell(&self, script: &str) -> Result<()> {
        let output = self.confined(program::shell(script)).output().at(&self.root)?;
        let complaint = std::io::Error::other(String::from_utf8_lossy(&output.stderr).into_owned());
        if output.status.success() { Ok(()) } else { Err(complaint).at(&self.root) }
    }

    fn set_up(&self) -> Result<()> {
        std::fs::create_dir(&self.root).at(&self.root)?;
        for (name, content) in FILES {
            std::fs::write(self.root.join(name), content).at(&self.root)?;
        }
        self.shell("git init -qb main && git config user.name Colleague && git config user.email colleague@example.com && git add . && git commit -qm 'Open the shop'")
    }

    /// Shows what the agent does, and kills it once it says that its long command has begun.
    fn run_agent_until_mid_command(&self, terminal: &Terminal) -> Result<u32> {
        let mut command = self.command(&self.binary);
        command.args(["demo", "--as-agent"]).stdout(Stdio::piped());
        let mut agent = program::spawn_apart(&mut command).at(&self.binary)?;
        let lines = agent
            .stdout
            .take()
            .into_iter()
            .flat_map(|output| BufReader::new(output).lines().map_while(std::io::Result::ok));
        lines
            .take_while(|line| line != "started")
            .for_each(|line| terminal.text(&format!("   {line}")));
        program::kill_group(&agent).and_then(|()| agent.wait()).at(&self.binary)?;
        Ok(agent.id())
    }

    /// A look that is still under way would write into the scratch folder as it is removed.
    fn await_chores(&self) -> Result<Workspace> {
        let workspace = Workspace::open(&self.root, Env::of(&[]))?;
        for session in workspace.store.journals()?.keys() {
            workspace.store.await_chores(session, Duration::from_secs(5));
        }
        Ok(workspace)
    }

    fn show_status(&self, terminal: &Terminal) -> Result<()> {
        let workspace = self.await_chores()?;
        let board = write::recovered_board(&workspace)?;
        board.capsules.iter().for_each(|capsule| terminal.summary(capsule, board.now));
        Ok(())
    }
}
