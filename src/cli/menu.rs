//! Bare `rethread`: where unfinished work stands, and a menu of what to do with it.

use console::style;
use rethread::deliver::Candidate;
use rethread::find::{Choice, Listing, Outcome};
use rethread::load::{self, Board, Scope};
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
use super::resume::{self, Arguments};
use super::terminal::{Terminal, fitted, local_time};
use super::{board_until_exit, status};

/// How many tasks the picker shows.
const LIKELIEST: usize = 5;

pub fn run(workspace: &Workspace, terminal: &Terminal) -> Result<()> {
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
        _ => pick(workspace, terminal, &board, &waiting)?,
    };
    picked.map_or(Ok(()), |capsule| {
        offer_choices(&Choices { workspace, terminal, board: &board, capsule })
    })
}

/// Lets the user pick one of `waiting`. Returns None if they discarded tasks instead.
pub fn pick<'a>(
    workspace: &Workspace,
    terminal: &Terminal,
    board: &Board,
    waiting: &[&'a Capsule],
) -> Result<Option<&'a Capsule>> {
    let rows: Vec<_> =
        waiting.iter().map(|capsule| terminal.task_row(capsule, board.now)).collect();
    let mut options: Vec<_> = rows.iter().take(LIKELIEST).cloned().collect();
    options
        .push(terminal.words(phrase!("Discard several at once…", "Descartar várias de uma vez…")));
    let count = waiting.len();
    let question = match count {
        ..=LIKELIEST => phrase!(
            "{count} tasks are unfinished. Which one?",
            "{count} tarefas estão inacabadas. Qual delas?"
        ),
        _ => phrase!(
            "{count} tasks are unfinished; `rethread list` shows them all. Which one?",
            "{count} tarefas estão inacabadas; `rethread list` mostra todas. Qual delas?"
        ),
    };
    let picked = terminal.choose(question, &options);
    if picked + 1 < options.len() {
        return Ok(Some(waiting[picked]));
    }
    let ticked = terminal.choose_many(
        phrase!(
            "Discard which? Your files stay as they are.",
            "Descartar quais? Seus arquivos ficam como estão."
        ),
        &rows,
    );
    for &index in &ticked {
        actions::discard(workspace, waiting[index].task.id.as_str(), false)?;
        terminal.line(format!("  {}", fitted(&rows[index], terminal.width() - 3)));
    }
    terminal.say(match ticked.len() {
        0 => phrase!("Nothing was discarded.", "Nada foi descartado."),
        1 => phrase!(
            "Discarded 1 task. `rethread undo` brings it back.",
            "1 tarefa descartada. `rethread undo` a traz de volta."
        ),
        count => phrase!(
            "Discarded {count} tasks. `rethread undo` brings them back one by one.",
            "{count} tarefas descartadas. `rethread undo` as traz de volta uma a uma."
        ),
    });
    Ok(None)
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
