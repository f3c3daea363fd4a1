//! `sync`.

use rethread::actions::{self, ApplyPlan, SyncPlan, SyncRequest};
use rethread::model::error::{Error, ErrorKind, Result};
use rethread::model::phrase::Phrase;
use rethread::resume::output::Applied;
use rethread::sync::Withheld;
use rethread::workspace::Workspace;
use rethread::{phrase, write};

use super::diff;
use super::terminal::Terminal;

const MOST_ROWS: usize = 30;

#[derive(clap::Args)]
pub struct Arguments {
    /// A remote's name or URL; by default the branch's, or origin
    remote: Option<String>,
    /// Share this task with the remote, now and from now on; repeat it for more
    #[arg(long = "task", value_name = "ID")]
    tasks: Vec<String>,
    /// Share every task that there is now
    #[arg(long)]
    all: bool,
    /// Also send the uncommitted files of open tasks
    #[arg(long)]
    with_changes: bool,
    /// Preview the changes that came with a task, then apply them; contacts no remote
    #[arg(long, value_name = "ID", conflicts_with_all = ["remote", "with_changes", "tasks", "all"])]
    apply: Option<String>,
    /// Only show what would be sent or applied
    #[arg(long)]
    dry_run: bool,
}

pub fn run(workspace: &Workspace, terminal: &Terminal, arguments: Arguments) -> Result<()> {
    if let Some(name) = &arguments.apply {
        return apply(workspace, terminal, name, arguments.dry_run);
    }
    let Arguments { remote, with_changes, tasks, all, .. } = arguments;
    let request = SyncRequest { remote, with_changes, tasks, all };
    if arguments.dry_run {
        let plan = actions::plan_sync(workspace, &request)?;
        terminal.report(&plan, || {
            preview(terminal, &plan);
            not_sent(terminal, plan.kept_back, &plan.withheld);
        });
        return Ok(());
    }
    let synced = actions::sync(workspace, &request, |plan| {
        if !terminal.json {
            preview(terminal, plan);
        }
        terminal.confirm(phrase!("Send this?", "Enviar isto?"))
    })?;
    terminal.report(&synced, || {
        terminal.say(phrase!(
            "Synced with {}: {} task(s) sent, {} received.",
            "Sincronizado com {}: {} tarefa(s) enviada(s), {} recebida(s).",
            synced.remote,
            synced.sent.len(),
            synced.received.len()
        ));
        terminal.ids(phrase!("Received:", "Recebidas:"), &synced.received);
        terminal.ids(
            phrase!("Forgotten elsewhere, so erased:", "Esquecidas em outro lugar, e apagadas:"),
            &synced.forgotten,
        );
        if !synced.received.is_empty() {
            terminal.say(phrase!(
                "`rethread status` lists them, and `rethread resume ID` takes one up.",
                "`rethread status` as lista, e `rethread resume ID` assume uma."
            ));
        }
        let unpushed = phrase!(
            "Push your branch too, or others will lack the commits of:",
            "Faça também o push do seu branch, ou faltarão aos outros os commits de:"
        );
        terminal.ids(unpushed, &synced.unpushed);
        not_sent(terminal, synced.kept_back, &synced.withheld);
        terminal.problems(&synced.problems);
    });
    Ok(())
}

fn preview(terminal: &Terminal, plan: &SyncPlan) {
    terminal.say(phrase!(
        "This sends {} task(s) to {}, under the name \"{}\": requests, replies, commands, errors and file names, with secrets masked.",
        "Isto envia {} tarefa(s) para {}, sob o nome \"{}\": pedidos, respostas, comandos, erros e nomes de arquivos, com segredos mascarados.",
        plan.tasks.len(),
        plan.remote,
        plan.person
    ));
    let rows: Vec<_> = plan.tasks.iter().map(|it| format!("{}  {}", it.id, it.objective)).collect();
    terminal.some_rows(&rows, MOST_ROWS);
    if !plan.files.is_empty() {
        terminal.say(phrase!("It also sends the contents of:", "Também envia o conteúdo de:"));
        terminal.some_rows(&plan.files, usize::MAX);
    }
    terminal.say(phrase!(
        "Everyone who can read the remote can read this, and what later syncs add to these tasks.",
        "Todos que podem ler o remoto podem ler isto, e o que as próximas sincronizações acrescentarem a estas tarefas."
    ));
}

fn apply(workspace: &Workspace, terminal: &Terminal, name: &str, dry_run: bool) -> Result<()> {
    let plan = actions::plan_applying(workspace, &write::recovered_board(workspace)?, name)?;
    if !terminal.json {
        show_changes(terminal, &plan);
    }
    let applies = !dry_run && !plan.files.is_empty();
    if applies && !terminal.confirm(phrase!("Apply these changes?", "Aplicar estas alterações?"))
    {
        let message = phrase!("no file was changed", "nenhum arquivo foi alterado");
        return Err(Error::new(ErrorKind::NeedsConsent, message).hint(phrase!(
            "To apply them, agree in a terminal or add --yes.",
            "Para aplicá-las, confirme em um terminal ou acrescente --yes."
        )));
    }
    if applies {
        actions::apply_shared(workspace, &plan)?;
    }
    let report =
        Applied { task: &plan.task, applied: applies, files: &plan.files, skipped: &plan.skipped };
    terminal.report(&report, || {
        terminal.say(match applies {
            true => phrase!(
                "Changed {} file(s). `rethread undo` takes this back.",
                "{} arquivo(s) alterado(s). `rethread undo` desfaz isto.",
                plan.files.len()
            ),
            false => phrase!("No file was changed.", "Nenhum arquivo foi alterado."),
        });
    });
    Ok(())
}

fn show_changes(terminal: &Terminal, plan: &ApplyPlan) {
    diff::stat(terminal, &plan.files);
    plan.files.iter().filter_map(|it| it.patch.as_deref()).for_each(|it| terminal.text(it));
    reasons(terminal, phrase!("Left as they are:", "Mantidos como estão:"), &plan.skipped);
}

fn not_sent(terminal: &Terminal, tasks: usize, files: &[Withheld]) {
    if tasks > 0 {
        terminal.say(phrase!(
            "{tasks} task(s) kept back, as they are not shared. `rethread sync --task ID` shares one.",
            "{tasks} tarefa(s) retida(s), por não serem compartilhadas. `rethread sync --task ID` compartilha uma."
        ));
    }
    reasons(terminal, phrase!("Not sent:", "Não enviados:"), files);
}

fn reasons(terminal: &Terminal, heading: Phrase, files: &[Withheld]) {
    if !files.is_empty() {
        terminal.heading(heading);
    }
    for Withheld { path, reason } in files {
        terminal.say(phrase!("  {path}:", "  {path}:").then(reason));
    }
}
