//! Bare `rethread`: where unfinished work stands, and a menu of what to do with it.

use std::path::Path;

use console::style;
use rethread::deliver::Candidate;
use rethread::find::{self, Choice, Coverage, Listing, Outcome, Projects, Row, Words};
use rethread::load::{self, Scope};
use rethread::model::capsule::Capsule;
use rethread::model::error::Result;
use rethread::model::id::JournalId;
use rethread::model::phrase::Phrase;
use rethread::model::status::State;
use rethread::model::time::Time;
use rethread::resume::output::Overview;
use rethread::workspace::Workspace;
use rethread::{actions, deliver, phrase};

use super::choices::Choices;
use super::picker::{Picked, Picker};
use super::resume::{self, Arguments};
use super::terminal::{Terminal, local_time};
use super::{board_until_exit, status};

/// How many tasks the question before a discard names.
const MOST_NAMED: usize = 15;

pub fn run(workspace: &Workspace, terminal: &Terminal, all_projects: bool) -> Result<()> {
    let covers_all = all_projects || find::is_outside_project(workspace);
    if terminal.is_interactive() {
        let coverage = if covers_all { Coverage::AllProjects } else { Coverage::ThisProject };
        match Picker::reading(workspace, coverage).run(terminal)? {
            Picked::Open(row) => return open(workspace, terminal, &row),
            Picked::Discard(rows) => return discard(workspace, terminal, &rows),
            Picked::Nothing => {}
        }
    }
    if covers_all {
        status::of_all(terminal, &Projects::find(&workspace.env));
        return Ok(());
    }
    let board = board_until_exit(workspace)?;
    let current = load::in_scope(workspace, &board, Scope::Current);
    let waiting = load::with_work_left(workspace, &board);
    let is_damaged = board.has_unreadable_state();
    if !terminal.is_interactive() || waiting.is_empty() && !is_damaged {
        let action = (waiting.is_empty() && !is_damaged).then_some(Choice::NoSession);
        let report = Overview { listing: Listing::of(&board, &current), action };
        terminal.report(&report, || {
            if waiting.is_empty() && !current.is_empty() && !is_damaged {
                terminal.line(terminal.words(Outcome::no_session().message) + "\n");
            }
            status::show(terminal, &board, &current);
        });
        return Ok(());
    }
    terminal.problems(&board.problems);
    for damaged in board.problems.iter().filter(|problem| problem.unreadable) {
        let question = phrase!(
            "Discard {}? It is kept under another name.",
            "Descartar {}? Ele é mantido com outro nome.",
            damaged.path
        );
        if terminal.confirm(question) {
            resume::discard_damaged(workspace, terminal, damaged)?;
        }
    }
    let picked = match waiting[..] {
        [] => None,
        [only] => Some(only),
        _ => pick(workspace, terminal, &waiting)?,
    };
    picked.map_or(Ok(()), |capsule| {
        offer_choices(&Choices { workspace, terminal, board: &board, capsule })
    })
}

/// Lets the user pick one of `capsules`. Returns None if they discarded tasks instead.
pub fn pick<'a>(
    workspace: &Workspace,
    terminal: &Terminal,
    capsules: &[&'a Capsule],
) -> Result<Option<&'a Capsule>> {
    let rows = capsules.iter().map(|it| Row { words: Words::of(it), ..Row::of(it) }).collect();
    match Picker::among(workspace, rows).run(terminal)? {
        Picked::Open(row) => Ok(capsules.iter().copied().find(|it| *it.id() == row.id)),
        Picked::Discard(rows) => discard(workspace, terminal, &rows).map(|()| None),
        Picked::Nothing => Ok(None),
    }
}

/// The project of `row`. In this one, what the user asks for stays relative to where they are.
fn workspace_of(here: &Workspace, row: &Row) -> Result<Workspace> {
    match Path::new(&row.project) {
        folder if folder == here.repo.root => Ok(here.clone()),
        folder => Workspace::open(folder, here.env.clone()),
    }
}

fn open(here: &Workspace, terminal: &Terminal, row: &Row) -> Result<()> {
    let workspace = &workspace_of(here, row)?;
    let board = board_until_exit(workspace)?;
    let capsule = load::task_named(workspace, &board, row.id.as_str())?;
    if workspace.repo != here.repo {
        terminal.field(phrase!("Project:", "Projeto:"), &row.project);
    }
    terminal.problems(&board.problems);
    offer_choices(&Choices { workspace, terminal, board: &board, capsule: &capsule })
}

fn discard(here: &Workspace, terminal: &Terminal, rows: &[Row]) -> Result<()> {
    let titles: Vec<_> = rows.iter().map(|row| format!("{}  {}", row.id, row.title)).collect();
    terminal.some_rows(&titles, MOST_NAMED);
    let count = rows.len();
    let question = phrase!(
        "Discard {count} task(s)? Your files stay as they are.",
        "Descartar {count} tarefa(s)? Seus arquivos ficam como estão."
    );
    if !terminal.confirm(question) {
        terminal.say(phrase!("Nothing was discarded.", "Nada foi descartado."));
        return Ok(());
    }
    // A task that cannot be discarded, such as one that is running, does not hold up the others.
    let discard = |row: &Row| actions::discard(&workspace_of(here, row)?, row.id.as_str(), false);
    let mut failures: Vec<_> = rows.iter().map(discard).filter_map(Result::err).collect();
    let count = count - failures.len();
    if count > 0 {
        terminal.say(phrase!(
            "Discarded {count} task(s). In a task's project, `rethread undo` brings back one at a time.",
            "{count} tarefa(s) descartada(s). No projeto de cada uma, `rethread undo` traz de volta uma por vez."
        ));
    }
    let last = failures.pop();
    failures.iter().for_each(|failure| terminal.fail(failure));
    last.map_or(Ok(()), Err)
}

fn offer_choices(choices: &Choices) -> Result<()> {
    let &Choices { workspace, terminal, board, capsule } = choices;
    let is_planned = capsule.state() == State::Planned;
    terminal.crash_notice(capsule, board.now);
    let title = match is_planned {
        true => phrase!(
            "The plan's next task has not been begun.",
            "A próxima tarefa do plano ainda não começou."
        ),
        false => {
            phrase!("🔄 There is an earlier session to resume.", "🔄 Sessão anterior detectada!")
        }
    };
    terminal.line(format!("{}\n", style(terminal.paragraph(title)).bold()));
    terminal.summary(capsule, board.now);
    terminal.drift(&load::ground(workspace, board, capsule));
    let (unit, name) = capsule.designation();
    let (english, portuguese) = (&unit.english, &unit.portuguese);
    let options = [
        match is_planned {
            true => phrase!("Continue: start it from its plan", "Continuar: começar pelo plano"),
            false => phrase!("Continue where it stopped", "Continuar de onde parou"),
        },
        phrase!("Review what was done", "Revisar o que foi feito"),
        phrase!("Restart {english} {name} from scratch", "Recomeçar {portuguese} {name} do zero"),
        phrase!("Discard it and start something new", "Iniciar novo épico (descarta sessão)"),
    ];
    let options = options.map(|option| terminal.words(option));
    loop {
        terminal.line("");
        match terminal
            .choose(phrase!("What do you want to do?", "O que você quer fazer?"), &options)
        {
            0 => return carry_on(choices),
            1 => choices.review()?,
            2 if choices.restart(&Arguments::default())? => return after_restart(choices),
            2 => {}
            _ => return choices.discard(&Arguments::default()),
        }
    }
}

/// One answer to "Continue how?".
enum Way {
    Fresh(Candidate),
    Reopen(Candidate),
    Print,
}

fn carry_on(choices: &Choices) -> Result<()> {
    let &Choices { workspace, terminal, board, capsule } = choices;
    let conversation = deliver::last_conversation(board, capsule).map(JournalId::host);
    let mut ways = Vec::new();
    for candidate in deliver::candidates(&workspace.env, board, capsule) {
        ways.push(Way::Fresh(candidate));
        ways.extend(
            (conversation == Some(candidate.host.name())).then_some(Way::Reopen(candidate)),
        );
    }
    let picked = match ways[..] {
        [] => return choices.carry_on(&Arguments::default()),
        [Way::Fresh(only)] if !only.is_limited => 0,
        _ => {
            ways.push(Way::Print);
            let options: Vec<_> =
                ways.iter().map(|it| terminal.words(it.label(board.now))).collect();
            terminal.choose(phrase!("Continue how?", "Continuar como?"), &options)
        }
    };
    let mut arguments = Arguments::default();
    match ways[picked] {
        Way::Fresh(it) | Way::Reopen(it) => arguments.agent = Some(it.host.name().to_owned()),
        Way::Print => arguments.print = true,
    }
    arguments.reopen = matches!(ways[picked], Way::Reopen(_));
    choices.carry_on(&arguments)
}

impl Way {
    fn label(&self, now: Time) -> Phrase {
        let (Self::Fresh(candidate) | Self::Reopen(candidate)) = self else {
            return phrase!("Just print the brief", "Apenas mostrar o resumo");
        };
        let host = candidate.host.title();
        let label = match self {
            Self::Reopen(_) => phrase!(
                "Reopen the earlier {host} conversation",
                "Reabrir a conversa anterior do {host}"
            ),
            _ if candidate.is_limited => {
                phrase!("In a fresh {host} session", "Em uma nova sessão do {host}")
            }
            _ => phrase!(
                "In a fresh {host} session, from the brief",
                "Em uma nova sessão do {host}, a partir do resumo"
            ),
        };
        match candidate.resets_at {
            Some(at) => {
                let is_today = local_time(at, "%F") == local_time(now, "%F");
                let when = local_time(at, if is_today { "%H:%M" } else { "%F %H:%M" });
                label.then(&phrase!("(limited until {when})", "(limite até {when})"))
            }
            None if candidate.is_limited => label.then(&phrase!("(at its limit)", "(no limite)")),
            None => label,
        }
    }
}

fn after_restart(choices: &Choices) -> Result<()> {
    let host = deliver::host_for(&choices.workspace.env, choices.capsule, None)
        .ok()
        .map(|host| host.title());
    let wanted = |host: &&str| {
        !choices.terminal.yes
            && choices
                .terminal
                .confirm(phrase!("Open {host} on it now?", "Abrir o {host} nela agora?"))
    };
    if host.filter(wanted).is_none() {
        return Ok(());
    }
    let board = rethread::write::recovered_board(choices.workspace)?;
    let capsule = load::task_named(choices.workspace, &board, choices.capsule.task.id.as_str())?;
    Choices { board: &board, capsule: &capsule, ..*choices }.carry_on(&Arguments::default())
}
