//! `demo`: a scripted agent is killed, and its successor takes over. Only the agent is scripted;
//! the hook, the store, the kill and the brief are real.

mod agent;
mod script;

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use agent::Agent;
use console::style;
use rethread::model::error::{AtPath, Result};
use rethread::model::phrase::Phrase;
use rethread::system::env::Env;
use rethread::system::files::resolve;
use rethread::system::program;
use rethread::workspace::Workspace;
use rethread::{phrase, write};
use script::SCRIPT;

use super::terminal::Terminal;

pub use agent::play_agent;
const FILES: [(&str, &str); 3] =
    [("orders.txt", "1|Lamp|20\n2|Desk, oak|150\n"), SCRIPT.migration, ("README.md", "# Shop\n")];

/// A scratch project and home, with none of the user's settings in reach.
struct Scratch {
    home: PathBuf,
    root: PathBuf,
    binary: PathBuf,
}

pub fn run(terminal: &Terminal) -> Result<()> {
    let folder = tempfile::tempdir().at(&std::env::temp_dir())?;
    let home = resolve(folder.path());
    let scratch = Scratch {
        root: home.join("shop"),
        home,
        binary: std::env::current_exe().at(Path::new("rethread"))?,
    };
    scratch.set_up()?;
    let (export, kill) = (SCRIPT.export.0, SCRIPT.kill);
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
        "2. Its process ({pid}) is killed with {kill} in the middle of that command",
        "2. Seu processo ({pid}) é morto com {kill} no meio desse comando"
    ));
    scratch.show_status(terminal)?;

    act(phrase!(
        "3. A colleague's commit lands, and someone edits {export}",
        "3. Chega o commit de um colega, e alguém edita {export}"
    ));
    scratch.append("README.md", "Prices are in cents.\n")?;
    scratch.git(&["commit", "-qam", "Store prices in cents"])?;
    scratch.append(export, SCRIPT.comment)?;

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
        "6. The new agent tries to write {export} afresh, without reading it",
        "6. O novo agente tenta reescrever {export} sem lê-lo"
    ));
    terminal.text(&successor.write(export, "echo TODO\n")?);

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
    scratch.append("notes.txt", "Ask about refunds.\n")?;
    terminal.text(&successor.tidy_up()?);

    act(phrase!(
        "9. `rethread restore` brings back your note and the agent's work",
        "9. `rethread restore` traz de volta a sua nota e o trabalho do agente"
    ));
    let restore = scratch.command(&scratch.binary).args(["restore", "--yes"]).output();
    terminal.text(&String::from_utf8_lossy(&restore.at(&scratch.binary)?.stdout));
    let notes = scratch.root.join("notes.txt");
    notes.metadata().at(&notes)?;
    scratch.succeed(&mut scratch.confined(program::own_shell(&SCRIPT.command_for(SCRIPT.test))))?;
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
        program::empty_environment(&mut command, &Env::current());
        command.env("HOME", &self.home).env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&self.root);
        command
    }

    fn git(&self, arguments: &[&str]) -> Result<()> {
        self.succeed(self.command("git").args(arguments))
    }

    fn succeed(&self, command: &mut Command) -> Result<()> {
        let output = command.output().at(Path::new(command.get_program()))?;
        let complaint = std::io::Error::other(String::from_utf8_lossy(&output.stderr).into_owned());
        if output.status.success() { Ok(()) } else { Err(complaint).at(&self.root) }
    }

    fn append(&self, name: &str, line: &str) -> Result<()> {
        let path = self.root.join(name);
        let file = File::options().append(true).create(true).open(&path);
        file.and_then(|mut file| file.write_all(line.as_bytes())).at(&path)
    }

    fn set_up(&self) -> Result<()> {
        std::fs::create_dir(&self.root).at(&self.root)?;
        for (name, content) in FILES {
            std::fs::write(self.root.join(name), content).at(&self.root)?;
        }
        self.git(&["init", "-qb", "main"])?;
        self.git(&["config", "user.name", "Colleague"])?;
        self.git(&["config", "user.email", "colleague@example.com"])?;
        self.git(&["add", "."])?;
        self.git(&["commit", "-qm", "Open the shop"])
    }

    /// Shows what the agent does, and kills it once it says that its long command has begun.
    fn run_agent_until_mid_command(&self, terminal: &Terminal) -> Result<u32> {
        let mut command = self.command(&self.binary);
        command.args(["demo", "--as-agent"]).stdin(Stdio::piped()).stdout(Stdio::piped());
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
