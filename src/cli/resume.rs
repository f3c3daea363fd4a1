//! `resume`: the four choices, with or without a terminal.

use std::path::PathBuf;

use rethread::deliver::TakeUp;
use rethread::find::{Choice, Outcome};
use rethread::load::{self, Fit};
use rethread::model::error::{Error, ErrorKind, Result};
use rethread::model::status::Problem;
use rethread::resume::output::{Details, Resumed};
use rethread::workspace::Workspace;
use rethread::{actions, phrase};

use super::args::TaskWords;
use super::board_until_exit;
use super::choices::Choices;
use super::terminal::Terminal;
use super::{menu, vocabulary};

#[derive(clap::Args, Default)]
pub struct Arguments {
    #[command(flatten)]
    pub task: TaskWords,
    /// Restart from before the Nth request, as `log` numbers them
    #[arg(long, value_name = "N")]
    pub from: Option<usize>,
    /// On restart, also revert the doubtful changes in this file or folder; repeatable
    #[arg(long, value_name = "PATH")]
    pub include: Vec<PathBuf>,
    /// The agent CLI to open; by default the task's last
    #[arg(long, value_name = "HOST")]
    pub agent: Option<String>,
    /// Reopen the agent's own conversation instead of starting a fresh one
    #[arg(long, conflicts_with = "print")]
    pub reopen: bool,
    /// Print the brief instead of opening an agent
    #[arg(long)]
    pub print: bool,
    /// Have the agent say exactly this, once it has taken a real step
    #[arg(long, value_name = "FORMAT", allow_hyphen_values = true)]
    pub ack: Option<String>,
    /// Take the task from a session that is still running it
    #[arg(long)]
    pub take_over: bool,
    /// More arguments for the agent CLI
    #[arg(last = true, value_name = "HOST ARGS", conflicts_with = "print")]
    pub host_arguments: Vec<String>,
}

impl Arguments {
    pub fn take_up(&self) -> TakeUp {
        TakeUp { take_over: self.take_over, ack: self.ack.clone() }
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Chosen {
    #[value(alias = "1")]
    Continue,
    #[value(alias = "2")]
    Review,
    #[value(alias = "3")]
    Restart,
    #[value(alias = "4")]
    Discard,
}

pub fn run(
    workspace: &Workspace,
    terminal: &Terminal,
    choice: Option<Chosen>,
    arguments: &Arguments,
) -> Result<()> {
    let for_restart = arguments.from.is_some() || !arguments.include.is_empty();
    let chosen = choice.unwrap_or(if for_restart { Chosen::Restart } else { Chosen::Continue });
    if for_restart && chosen != Chosen::Restart {
        let message = phrase!(
            "--from and --include go with `restart`",
            "--from e --include são para `restart`"
        );
        return Err(Error::new(ErrorKind::Usage, message));
    }
    let (board, text) = (board_until_exit(workspace)?, arguments.task.text());
    let name = text.as_deref();
    let meant = name.map(|name| load::task_meant(workspace, &board, name));
    let fit = match &meant {
        None => Some(load::best_fit(&workspace.repo, &board)),
        Some(Err(Error { kind: ErrorKind::Ambiguous { candidates }, .. })) => {
            let named = |id| board.capsules.iter().find(|capsule| capsule.id() == id);
            Some(Fit::Several(candidates.iter().filter_map(named).collect()))
        }
        Some(_) => None,
    };
    let nothing_fits = matches!(fit, Some(Fit::None));
    let is_meant =
        |problem: &&Problem| problem.unreadable && (nothing_fits || name == Some(&problem.path));
    match board.problems.iter().find(is_meant) {
        Some(damaged) if chosen == Chosen::Discard => {
            return discard_damaged(workspace, terminal, damaged);
        }
        Some(_) => return Err(board.nothing_to_resume()),
        None if nothing_fits => {
            let outcome = Outcome::no_session();
            let details = Details::default();
            terminal.report(
                &Resumed { outcome: &outcome, problems: &board.problems, details },
                || {
                    terminal.problems(&board.problems);
                    terminal.say(outcome.message.clone());
                },
            );
            return Ok(());
        }
        None => {}
    }
    for problem in board.problems.iter().filter(|_| !terminal.json) {
        terminal.remark(phrase!("warning:", "aviso:").then(&vocabulary::problem(problem)));
    }
    let capsule = match fit {
        Some(Fit::Several(capsules)) if terminal.is_interactive() => {
            match menu::pick(workspace, terminal, &capsules)? {
                Some(capsule) => std::borrow::Cow::Borrowed(capsule),
                None => return Ok(()),
            }
        }
        _ => meant.unwrap_or_else(|| load::select(workspace, &board, None))?,
    };
    let choices = Choices { workspace, terminal, board: &board, capsule: &capsule };
    match chosen {
        Chosen::Continue => choices.carry_on(arguments),
        Chosen::Review => choices.review(),
        Chosen::Restart => choices.restart(arguments).map(drop),
        Chosen::Discard => choices.discard(arguments),
    }
}

pub fn discard_damaged(
    workspace: &Workspace,
    terminal: &Terminal,
    damaged: &Problem,
) -> Result<()> {
    let archive = actions::discard_damaged(workspace, damaged)?;
    let archive = archive.strip_prefix(&workspace.repo.root).unwrap_or(&archive).display();
    let message = phrase!(
        "The damaged file is kept as {archive}.",
        "O arquivo danificado foi guardado como {archive}."
    );
    let outcome =
        &Outcome { action: Choice::Discard, message: message.clone(), ..Outcome::no_session() };
    terminal.report(&Resumed { outcome, problems: &[], details: Details::default() }, || {
        terminal.say(message)
    });
    Ok(())
}
