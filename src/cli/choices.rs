//! Continue, review, restart and discard, as both the menu and `resume` carry them out.

use std::path::Path;

use rethread::actions::{self, Kept, Restart, RestartPlan};
use rethread::deliver::{self, LaunchRequest};
use rethread::find::{Choice, Outcome, TaskReport};
use rethread::hosts::Capacity;
use rethread::load::{self, Board};
use rethread::model::capsule::Capsule;
use rethread::model::error::{AtPath, Error, ErrorKind, Result};
use rethread::model::text::one_line;
use rethread::phrase;
use rethread::resume::output::{Details, LineCounts, Resumed};
use rethread::system::program;
use rethread::workspace::Workspace;

use super::board_until_exit;
use super::resume::Arguments;
use super::terminal::Terminal;
use super::vocabulary;

/// One task, and what is needed to act on it.
pub struct Choices<'a> {
    pub workspace: &'a Workspace,
    pub terminal: &'a Terminal,
    pub board: &'a Board,
    pub capsule: &'a Capsule,
}

impl Choices<'_> {
    fn name(&self) -> &str {
        self.capsule.task.id.as_str()
    }

    fn report(&self, outcome: &Outcome, details: Details, show: impl FnOnce()) {
        self.terminal.report(&Resumed { outcome, problems: &self.board.problems, details }, show);
    }

    /// An agent's host cuts long output, so an agent gets a first part that says where the rest is.
    fn printable(&self, brief: &str) -> String {
        let capacity = if self.workspace.is_asked_by_agent() {
            Capacity::COMMAND_OUTPUT
        } else {
            Capacity::UNLIMITED
        };
        deliver::brief_as_result(self.workspace, brief, capacity, self.board.caller.as_ref())
            .concat()
    }

    pub fn carry_on(&self, arguments: &Arguments) -> Result<()> {
        let Self { workspace, terminal, capsule, .. } = self;
        let mut prints = arguments.print || terminal.json || workspace.is_asked_by_agent();
        if let (false, None, Err(missing)) =
            (prints, &arguments.agent, deliver::host_for(&workspace.env, capsule, None))
        {
            terminal.remark((*missing.message).clone().then(&phrase!(
                "- here is the brief to give an agent:",
                "- eis o resumo para dar a um agente:"
            )));
            prints = true;
        }
        if prints {
            let taken = deliver::take_up(workspace, self.name(), &arguments.take_up())?;
            let outcome = Outcome::of(Choice::Continue, capsule, Some(taken.brief.clone()));
            let details = Details { drift: Some(&taken.drift), ..Details::default() };
            self.report(&outcome, details, || terminal.text(&self.printable(&taken.brief)));
            return Ok(());
        }
        let request = LaunchRequest {
            take_up: arguments.take_up(),
            host: arguments.agent.clone(),
            reopen: arguments.reopen,
            arguments: arguments.host_arguments.clone(),
        };
        let mut launched = deliver::launch(workspace, self.name(), &request)?;
        terminal.remark(Outcome::of(Choice::Continue, capsule, None).message);
        if !launched.hooked {
            terminal.remark(phrase!(
                "This agent is not wired, so the guard is off and proof comes from its transcript. `rethread init` wires it.",
                "Este agente não está conectado, então a proteção fica desligada e a prova vem do histórico. `rethread init` o conecta."
            ));
        }
        let status = program::run_instead(&mut launched.command);
        std::process::exit(
            status.at(Path::new(launched.command.get_program()))?.code().unwrap_or(1),
        )
    }

    pub fn review(&self) -> Result<()> {
        let Self { workspace, terminal, board, capsule } = self;
        let (timeline, drift) = (
            load::timeline(&workspace.store, board, capsule)?,
            load::ground(workspace, board, capsule),
        );
        let diffs = load::diff(workspace, capsule, &drift);
        let files: Vec<_> = diffs
            .iter()
            .map(|it| LineCounts { path: &it.path, added: it.added, removed: it.removed })
            .collect();
        let details = Details {
            summary: Some(TaskReport::from(*capsule)),
            timeline: Some(&timeline),
            files: Some(files),
            drift: Some(&drift),
            restart: None,
        };
        self.report(&Outcome::of(Choice::Review, capsule, None), details, || {
            terminal.review(capsule, &timeline, &diffs)
        });
        Ok(())
    }

    /// Restarts the task, and says whether the user went through with it.
    pub fn restart(&self, arguments: &Arguments) -> Result<bool> {
        let Self { workspace, terminal, capsule, .. } = self;
        let request = Restart {
            from: arguments.from,
            include: arguments.include.clone(),
            take_over: arguments.take_over,
        };
        let Some(plan) = self.restart_if_agreed(&request)? else { return Ok(false) };
        let wants_brief = arguments.print || workspace.is_asked_by_agent();
        let report = |brief: Option<String>| {
            let outcome = Outcome::of(Choice::Restart, capsule, brief);
            self.report(&outcome, Details { restart: Some(&plan), ..Details::default() }, || {
                terminal.say(match arguments.from {
                    Some(number) => phrase!(
                        "Restarting from request {number}",
                        "Recomeçando a partir do pedido {number}"
                    ),
                    None => outcome.message.clone(),
                });
                outcome
                    .brief
                    .iter()
                    .for_each(|brief| terminal.text(&format!("\n{}", self.printable(brief))));
            });
        };
        if wants_brief {
            report(Some(deliver::take_up(workspace, self.name(), &arguments.take_up())?.brief));
        } else if terminal.json {
            let board = board_until_exit(workspace)?;
            let restarted = load::task_named(workspace, &board, self.name())?;
            report(Some(deliver::resume_brief(
                workspace,
                &board,
                &restarted,
                &load::ground(workspace, &board, &restarted),
            )));
        } else {
            report(None);
            if arguments.agent.is_some() {
                let board = board_until_exit(workspace)?;
                let restarted = load::task_named(workspace, &board, self.name())?;
                Choices { board: &board, capsule: &restarted, ..*self }.carry_on(arguments)?;
            }
        }
        Ok(true)
    }

    /// Shows the plan and carries it out. None if the user says no.
    fn restart_if_agreed(&self, request: &Restart) -> Result<Option<RestartPlan>> {
        let Self { workspace, terminal, board, capsule } = self;
        let plan = match terminal.yes {
            true => actions::restart_unseen(workspace, self.name(), request)?,
            false => actions::plan_restart(workspace, board, capsule, request)?,
        };
        if !terminal.json {
            self.preview(&plan, request);
        }
        if terminal.yes {
            return Ok(Some(plan));
        }
        if terminal.is_interactive() && !plan.doubtful.is_empty() {
            return self.settle_doubts(request, plan);
        }
        let needs_consent = plan.changes_files() || terminal.is_interactive();
        if needs_consent
            && !terminal.confirm(phrase!(
                "Restart? `rethread undo` takes it back.",
                "Recomeçar? `rethread undo` desfaz."
            ))
        {
            if terminal.is_interactive() {
                return Ok(None);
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
        actions::restart(workspace, self.name(), request, &plan).map(|()| Some(plan))
    }

    /// One question both confirms the restart and says whose the doubtful changes are.
    fn settle_doubts(&self, request: &Restart, plan: RestartPlan) -> Result<Option<RestartPlan>> {
        let Self { workspace, terminal, board, capsule } = self;
        let options = [
            phrase!(
                "Restart, and leave the doubtful changes",
                "Recomeçar, e manter as mudanças duvidosas"
            ),
            phrase!("Restart, and take them back too", "Recomeçar, e revertê-las também"),
            phrase!("Do nothing", "Não fazer nada"),
        ];
        let question = phrase!(
            "Restart? `rethread undo` takes it back.",
            "Recomeçar? `rethread undo` desfaz."
        );
        let (mut request, root) = (request.clone(), workspace.tree_of(&capsule.task).root);
        let plan = match terminal.choose(question, &options.map(|it| terminal.words(it))) {
            0 => plan,
            1 => {
                request.include.extend(plan.doubtful.iter().map(|it| it.path.under(&root)));
                actions::plan_restart(workspace, board, capsule, &request)?
            }
            _ => return Ok(None),
        };
        actions::restart(workspace, self.name(), &request, &plan).map(|()| Some(plan))
    }

    /// The command that also takes back the doubtful changes, with the flags that were given.
    fn command_with_doubtful(&self, request: &Restart) -> String {
        let from = request.from.map(|number| format!(" --from {number}")).unwrap_or_default();
        let take_over = if request.take_over { " --take-over" } else { "" };
        let paths = request.include.iter().filter_map(|it| shlex::try_quote(it.to_str()?).ok());
        let included: String = paths.map(|path| format!(" --include={path}")).collect();
        let id = self.capsule.id();
        format!("rethread restart {id}{from}{take_over}{included} --include")
    }

    fn preview(&self, plan: &RestartPlan, request: &Restart) {
        let terminal = self.terminal;
        let kept = plan
            .kept
            .iter()
            .filter(|(_, why)| !matches!(why, Kept::Uncertain | Kept::InPart))
            .map(|(path, why)| format!("{path} ({})", terminal.words(vocabulary::kept(*why))));
        let commits =
            plan.commits.iter().map(|commit| format!("{} {}", commit.short_id(), commit.subject));
        terminal.say(phrase!(
            "A restart resets the task's progress. Your requests and rules stay.",
            "Recomeçar zera o progresso da tarefa. Seus pedidos e regras permanecem."
        ));
        for (heading, rows) in [
            (
                phrase!("Put back as they were:", "Voltam a ser como eram:"),
                plan.reverted.iter().map(ToString::to_string).collect::<Vec<_>>(),
            ),
            (
                phrase!("Removed, as the task made them:", "Removidos, pois a tarefa os criou:"),
                plan.removed.iter().map(ToString::to_string).collect::<Vec<_>>(),
            ),
            (phrase!("Left alone:", "Mantidos como estão:"), kept.collect()),
            (
                phrase!(
                    "Doubtful changes, which may not be the task's:",
                    "Mudanças duvidosas, que talvez não sejam da tarefa:"
                ),
                plan.doubtful.iter().map(ToString::to_string).collect(),
            ),
            (phrase!("Commits that stay:", "Commits que permanecem:"), commits.collect()),
        ] {
            if !rows.is_empty() {
                terminal.heading(heading);
                terminal.some_rows(&rows, usize::MAX);
            }
        }
        let is_asked = terminal.is_interactive() && !terminal.yes;
        if !plan.doubtful.is_empty() && !is_asked {
            let command = self.command_with_doubtful(request);
            terminal.say(phrase!(
                "They stay. To take them back too, name a file, a folder or `.`: {command} PATH",
                "Elas permanecem. Para revertê-las também, indique um arquivo, uma pasta ou `.`: {command} CAMINHO"
            ));
        }
        if !plan.changes_files() && plan.doubtful.is_empty() {
            terminal.say(phrase!("No file will change.", "Nenhum arquivo será alterado."));
        }
        terminal.line("");
    }

    pub fn discard(&self, arguments: &Arguments) -> Result<()> {
        actions::discard(self.workspace, self.name(), arguments.take_over)?;
        let outcome = Outcome::of(Choice::Discard, self.capsule, None);
        self.report(&outcome, Details::default(), || {
            let title = one_line(self.capsule.title().map_or("", |it| it), 100);
            self.terminal.text(&format!("{}  {title}", self.capsule.id()));
            self.terminal.say(outcome.message.clone());
            self.terminal.say(phrase!(
                "Your files are untouched. `rethread undo` brings the task back.",
                "Seus arquivos estão intactos. `rethread undo` traz a tarefa de volta."
            ));
        });
        Ok(())
    }
}
