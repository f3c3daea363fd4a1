//! `resume`: the four choices, with or without a terminal.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use rethread::model::capsule::Capsule;
use rethread::model::error::{AtPath, Error, ErrorKind, Result};
use rethread::model::status::Problem;
use rethread::model::text::one_line;
use rethread::phrase;
use rethread::resume::{
    Board, Choice, Fit, LaunchRequest, Outcome, Project, Restart, RestartPlan, TakeUp, TaskReport,
};
use serde_json::{Value, json};

use super::args::TaskName;
use super::terminal::Terminal;
use super::vocabulary;

#[derive(clap::Args, Default)]
pub struct Arguments {
    #[command(flatten)]
    task: TaskName,
    /// What to do with the task; by default, continue
    #[arg(long, value_enum, ignore_case = true)]
    choice: Option<Chosen>,
    /// Restart from before the Nth request, as `log` numbers them
    #[arg(long, value_name = "N")]
    from: Option<usize>,
    /// On restart, also revert this uncertain file; repeatable
    #[arg(long, value_name = "PATH")]
    include: Vec<PathBuf>,
    /// The agent CLI to open; by default the task's last
    #[arg(long, value_name = "HOST")]
    agent: Option<String>,
    /// Reopen the agent's own conversation instead of starting a fresh one
    #[arg(long, conflicts_with = "print")]
    pub reopen: bool,
    /// Print the brief instead of opening an agent
    #[arg(long)]
    pub print: bool,
    /// Have the agent say exactly this, once it has taken a real step
    #[arg(long, value_name = "FORMAT", allow_hyphen_values = true)]
    ack: Option<String>,
    /// Take the task from a session that is still running it
    #[arg(long)]
    take_over: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Chosen {
    #[value(alias = "1")]
    Continue,
    #[value(alias = "2")]
    Review,
    #[value(alias = "3")]
    Restart,
    #[value(alias = "4")]
    Discard,
}

/// One task, and what is needed to act on it.
pub struct Choices<'a> {
    pub project: &'a Project,
    pub terminal: &'a Terminal,
    pub board: &'a Board,
    pub capsule: &'a Capsule,
}

pub fn run(project: &Project, terminal: &Terminal, arguments: &Arguments) -> Result<()> {
    let for_restart = arguments.from.is_some() || !arguments.include.is_empty();
    let chosen =
        arguments.choice.unwrap_or(if for_restart { Chosen::Restart } else { Chosen::Continue });
    if for_restart && chosen != Chosen::Restart {
        let message = phrase!(
            "--from and --include go with --choice restart",
            "--from e --include são para --choice restart"
        );
        return Err(Error::new(ErrorKind::Usage, message));
    }
    let (board, name) = (project.board()?, arguments.task.id.as_deref());
    let nothing_fits = name.is_none() && matches!(project.best_fit(&board), Fit::None);
    let is_meant =
        |problem: &&Problem| problem.unreadable && (nothing_fits || name == Some(&problem.path));
    match board.problems.iter().find(is_meant) {
        Some(damaged) if chosen == Chosen::Discard => {
            return discard_damaged(project, terminal, damaged);
        }
        None if nothing_fits => {
            let outcome = Outcome::no_session();
            terminal.report(&outcome, || {
                terminal.problems(&board.problems);
                terminal.say(outcome.message.clone());
            });
            return Ok(());
        }
        _ => {}
    }
    let capsule = project.select(&board, name)?;
    let choices = Choices { project, terminal, board: &board, capsule: &capsule };
    match chosen {
        Chosen::Continue => choices.carry_on(arguments),
        Chosen::Review => choices.review(),
        Chosen::Restart => choices.restart(arguments).map(drop),
        Chosen::Discard => choices.discard(arguments),
    }
}

pub fn discard_damaged(project: &Project, terminal: &Terminal, damaged: &Problem) -> Result<()> {
    let archive = project.discard_damaged(damaged)?;
    let archive = archive.strip_prefix(&project.repo.root).unwrap_or(&archive).display();
    let message = phrase!(
        "The damaged file is kept as {archive}.",
        "O arquivo danificado foi guardado como {archive}."
    );
    terminal.report(
        &Outcome { action: Choice::Discard, message: message.clone(), ..Outcome::no_session() },
        || terminal.say(message),
    );
    Ok(())
}

impl Arguments {
    fn take_up(&self) -> TakeUp {
        TakeUp { take_over: self.take_over, ack: self.ack.clone() }
    }
}

impl Choices<'_> {
    fn name(&self) -> &str {
        self.capsule.task.id.as_str()
    }

    /// Prints the outcome with the keys of `more` added to its JSON.
    fn report(&self, outcome: &Outcome, more: Value, show: impl FnOnce()) {
        let mut all = json!(outcome);
        if let (Some(all), Value::Object(more)) = (all.as_object_mut(), more) {
            all.extend(more);
        }
        self.terminal.report(&all, show);
    }

    pub fn carry_on(&self, arguments: &Arguments) -> Result<()> {
        let Self { project, terminal, capsule, .. } = self;
        let mut prints = arguments.print || terminal.json || project.is_asked_by_agent();
        if let (false, None, Err(missing)) =
            (prints, &arguments.agent, project.host_for(capsule, None))
        {
            terminal.remark((*missing.message).clone().then(&phrase!(
                "- here is the brief to give an agent:",
                "- eis o resumo para dar a um agente:"
            )));
            prints = true;
        }
        if prints {
            let taken = project.take_up(self.name(), &arguments.take_up())?;
            let outcome = Outcome::of(Choice::Continue, capsule, Some(taken.brief.clone()));
            self.report(&outcome, json!({"drift": taken.drift}), || terminal.text(&taken.brief));
            return Ok(());
        }
        let request = LaunchRequest {
            take_up: arguments.take_up(),
            host: arguments.agent.clone(),
            reopen: arguments.reopen,
        };
        let mut launched = project.launch(self.name(), &request)?;
        terminal.remark(Outcome::of(Choice::Continue, capsule, None).message);
        if !launched.hooked {
            terminal.remark(phrase!(
                "This agent is not wired, so the guard is off and proof comes from its transcript. `rethread init` wires it.",
                "Este agente não está conectado, então a proteção fica desligada e a prova vem do histórico. `rethread init` o conecta."
            ));
        }
        Err(launched.command.exec()).at(Path::new(launched.command.get_program()))
    }

    pub fn review(&self) -> Result<()> {
        let Self { project, terminal, board, capsule } = self;
        let (timeline, drift) = (project.timeline(board, capsule)?, project.ground(board, capsule));
        let diffs = project.diff(capsule, &drift);
        let files: Vec<_> = diffs
            .iter()
            .map(|it| json!({"path": it.path, "added": it.added, "removed": it.removed}))
            .collect();
        let more = json!({"summary": TaskReport::from(*capsule), "timeline": timeline, "files": files, "drift": drift});
        self.report(&Outcome::of(Choice::Review, capsule, None), more, || {
            terminal.review(capsule, &timeline, &diffs)
        });
        Ok(())
    }

    /// Whether the user went through with it.
    pub fn restart(&self, arguments: &Arguments) -> Result<bool> {
        let Self { project, terminal, board, capsule } = self;
        let request = Restart {
            from: arguments.from,
            include: arguments.include.clone(),
            take_over: arguments.take_over,
        };
        let plan = project.plan_restart(board, capsule, &request)?;
        if !terminal.json {
            self.preview(&plan);
        }
        let needs_consent = plan.changes_files() || terminal.is_interactive();
        if needs_consent
            && !terminal.confirm(phrase!(
                "Restart? `rethread undo` takes it back.",
                "Recomeçar? `rethread undo` desfaz."
            ))
        {
            if terminal.is_interactive() {
                return Ok(false);
            }
            let files = [plan.reverted, plan.removed].concat().join(", ");
            let message = phrase!(
                "nothing was done, as a restart would change files: {files}",
                "nada foi feito, pois recomeçar alteraria arquivos: {files}"
            );
            return Err(Error::new(ErrorKind::NeedsConsent, message).hint(phrase!(
                "Add --yes to go ahead; `rethread undo` takes it back.",
                "Acrescente --yes para prosseguir; `rethread undo` desfaz."
            )));
        }
        project.restart(self.name(), &request, &plan)?;
        let board = project.board()?;
        let restarted = project.find(&board, self.name())?;
        let wants_brief = arguments.print || project.is_asked_by_agent();
        let brief = match wants_brief {
            true => project.take_up(self.name(), &arguments.take_up())?.brief,
            false => project.brief(&board, &restarted, &project.ground(&board, &restarted)),
        };
        let outcome = Outcome::of(Choice::Restart, capsule, Some(brief.clone()));
        self.report(&outcome, json!({"restart": plan}), || {
            terminal.say(match arguments.from {
                Some(number) => phrase!(
                    "Restarting from request {number}",
                    "Recomeçando a partir do pedido {number}"
                ),
                None => outcome.message.clone(),
            });
            if wants_brief {
                terminal.text(&format!("\n{brief}"));
            }
        });
        if arguments.agent.is_some() && !wants_brief && !terminal.json {
            Choices { board: &board, capsule: &restarted, ..*self }.carry_on(arguments)?;
        }
        Ok(true)
    }

    fn preview(&self, plan: &RestartPlan) {
        let terminal = self.terminal;
        let kept = plan
            .kept
            .iter()
            .map(|(path, why)| format!("{path} ({})", terminal.words(vocabulary::kept(*why))));
        let commits =
            plan.commits.iter().map(|commit| format!("{} {}", commit.short_id(), commit.subject));
        terminal.say(phrase!(
            "A restart resets the task's progress. Your requests and rules stay.",
            "Recomeçar zera o progresso da tarefa. Seus pedidos e regras permanecem."
        ));
        for (heading, rows) in [
            (phrase!("Put back as they were:", "Voltam a ser como eram:"), plan.reverted.clone()),
            (
                phrase!("Removed, as the task made them:", "Removidos, pois a tarefa os criou:"),
                plan.removed.clone(),
            ),
            (phrase!("Left alone:", "Mantidos como estão:"), kept.collect()),
            (phrase!("Commits that stay:", "Commits que permanecem:"), commits.collect()),
        ] {
            if !rows.is_empty() {
                terminal.heading(heading);
                rows.iter().for_each(|row| terminal.line(format!("  {}", one_line(row, 500))));
            }
        }
        terminal.line("");
    }

    pub fn discard(&self, arguments: &Arguments) -> Result<()> {
        self.project.discard(self.name(), arguments.take_over)?;
        let outcome = Outcome::of(Choice::Discard, self.capsule, None);
        self.terminal.report(&outcome, || {
            self.terminal.say(outcome.message.clone());
            self.terminal.say(phrase!(
                "Your files are untouched. `rethread undo` brings the task back.",
                "Seus arquivos estão intactos. `rethread undo` traz a tarefa de volta."
            ));
        });
        Ok(())
    }
}
