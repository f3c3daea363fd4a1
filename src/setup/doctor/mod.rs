//! Finding out whether recording works, and what to do where it does not.

mod wiring;

use std::path::Path;

use indicatif::HumanBytes;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::error::{Error, Result};
use crate::model::phrase::Phrase;
use crate::model::status::Problem;
use crate::record::Reach;
use crate::store::{STORE_CEILING, Store};
use crate::system::env::Env;
use crate::system::executable::own_binary;
use crate::system::preferences::Mode;
use crate::workspace::Workspace;
use crate::{hosts, load, phrase};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Checkup {
    /// No check found a problem.
    pub ok: bool,
    pub checks: Vec<Diagnosis>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Diagnosis {
    pub topic: Topic,
    pub health: Health,
    pub host: Option<&'static str>,
    pub message: Phrase,
    pub fix: Option<Phrase>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Unwired,
    /// The executable that hooks name.
    Binary,
    /// The trial with a sample event.
    Hook,
    /// Entries that are missing, out of date or unreadable.
    Wiring,
    /// Something that only the user can do in the host, such as trusting the hooks.
    Step,
    Worktree,
    Doubled,
    /// A recent failure in a hook.
    Fault,
    Store,
    Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Fine,
    /// Worth knowing, and perhaps meant.
    Note,
    Problem,
}

/// Tries each wired hook in a scratch project, and looks over the settings and the store.
pub fn doctor(workspace: &Workspace) -> Result<Checkup> {
    let mut checks = wiring::examine(workspace, &own_binary(&workspace.env)?);
    checks.extend(examine_preferences(&workspace.env));
    checks.extend(examine_store(workspace));
    Ok(Checkup { ok: checks.iter().all(|it| it.health != Health::Problem), checks })
}

fn examine_preferences(env: &Env) -> Vec<Diagnosis> {
    let preferences = env.preferences();
    let file = env.preferences_file().unwrap_or_default();
    let file = file.display();
    let unknown = preferences.agent.as_deref().and_then(|name| hosts::find(name).err());
    let wrong = |error: &Error| {
        let fix = phrase!("Correct {file}.", "Corrija {file}.");
        Diagnosis::problem(Topic::Settings, (*error.message).clone(), fix)
    };
    let off = (env.mode() == Mode::Off).then(|| {
        let message = phrase!(
            "The mode is `off`, so nothing is recorded.",
            "O modo é `off`, então nada é registrado."
        );
        let fix = phrase!(
            "Unset RETHREAD_MODE, or change `mode` in {file}.",
            "Remova RETHREAD_MODE, ou altere `mode` em {file}."
        );
        Diagnosis::problem(Topic::Settings, message, fix)
    });
    preferences.mistakes.iter().chain(&unknown).map(wrong).chain(off).collect()
}

fn examine_store(workspace: &Workspace) -> Vec<Diagnosis> {
    if !workspace.may_record() {
        let message = phrase!(
            "This folder is not in a git repository and has no store, so hooks record nothing here.",
            "Esta pasta não está em um repositório git e não tem armazenamento, então os hooks nada registram aqui."
        );
        let fix =
            phrase!("Run `git init` or `rethread init`.", "Rode `git init` ou `rethread init`.");
        return vec![Diagnosis::problem(Topic::Store, message, fix)];
    }
    let is_writable =
        if workspace.store.exists() { workspace.store.lock().map(drop) } else { Ok(()) };
    let mut board = match is_writable.and_then(|()| load::board(workspace, Reach::Journals)) {
        Ok(board) => board,
        Err(error) => return vec![Diagnosis::of_error(Topic::Store, &error)],
    };
    for denial in workspace.store.denied_files(true).into_iter().map(|path| workspace.denial(path))
    {
        board.problems.retain(|problem| problem.path != denial.path);
        board.problems.push(denial);
    }
    let mut found = Vec::from_iter(board.problems.iter().map(|it| diagnose(workspace, it)));
    let store = &workspace.store;
    found.extend(store.damaged_blobs().iter().map(|path| diagnose_copy(store, path)));
    if found.is_empty() {
        let count = board.capsules.len();
        found.push(Diagnosis::fine(
            Topic::Store,
            phrase!(
                "The store is sound, with {count} task(s) and no recent hook error.",
                "O armazenamento está íntegro, com {count} tarefa(s) e nenhum erro recente de hook."
            ),
        ));
    }
    let (size, ceiling) = (HumanBytes(store.size()), HumanBytes(STORE_CEILING));
    let message = phrase!(
        "The store holds {size}, and its ceiling is {ceiling}.",
        "O armazenamento ocupa {size}, e seu teto é {ceiling}."
    );
    found.push(Diagnosis::fine(Topic::Store, message));
    found
}

fn diagnose_copy(store: &Store, file: &Path) -> Diagnosis {
    let path = quoted(file);
    let message = phrase!(
        "A kept copy of a file is damaged, so that version cannot be brought back.",
        "A cópia guardada de um arquivo está danificada, e essa versão não pode ser recuperada."
    );
    let fix = match file == store.pack_path() {
        true => phrase!(
            "Other copies are in the same file. Restore what you need, then run `rm {path}`.",
            "Há outras cópias no mesmo arquivo. Restaure o que precisar e depois rode `rm {path}`."
        ),
        false => phrase!("Run `rm {path}`.", "Rode `rm {path}`."),
    };
    Diagnosis::problem(Topic::Store, message, fix)
}

fn diagnose(workspace: &Workspace, problem: &Problem) -> Diagnosis {
    let (path, file) = (&problem.path, workspace.repo.root.join(&problem.path));
    let message = phrase!("{path}:", "{path}:").then(&problem.message);
    if file.starts_with(workspace.store.folder()) && crate::system::access::is_denied(&file) {
        let file = quoted(&file);
        let fix = phrase!(
            "Take it back: `sudo chown -R \"$USER\" {file}`.",
            "Tome-o de volta: `sudo chown -R \"$USER\" {file}`."
        );
        return Diagnosis::problem(Topic::Store, message, fix);
    }
    if file == workspace.store.fault_log() {
        let file = quoted(&file);
        let fix = phrase!(
            "Mend the cause, then clear the log: `rm {file}`.",
            "Corrija a causa e depois limpe o registro: `rm {file}`."
        );
        return Diagnosis::problem(Topic::Fault, message, fix);
    }
    let path = quoted(Path::new(path));
    let fix = match problem.unreadable {
        true => phrase!(
            "Repair the file, or set it aside: `rethread discard {path}`.",
            "Conserte o arquivo, ou ponha-o de lado: `rethread discard {path}`."
        ),
        false => phrase!(
            "Repair or delete that part of the file. The rest is still read.",
            "Conserte ou apague essa parte do arquivo. O restante continua sendo lido."
        ),
    };
    Diagnosis::problem(Topic::Store, message, fix)
}

impl Diagnosis {
    fn fine(topic: Topic, message: Phrase) -> Self {
        Self { topic, health: Health::Fine, host: None, message, fix: None }
    }

    fn note(topic: Topic, message: Phrase, fix: Phrase) -> Self {
        Self { health: Health::Note, fix: Some(fix), ..Self::fine(topic, message) }
    }

    fn problem(topic: Topic, message: Phrase, fix: Phrase) -> Self {
        Self { health: Health::Problem, ..Self::note(topic, message, fix) }
    }

    fn of_error(topic: Topic, error: &Error) -> Self {
        let fix = error.hint.as_deref().cloned().unwrap_or_else(|| {
            phrase!(
                "Check that file and its permissions.",
                "Confira esse arquivo e suas permissões."
            )
        });
        Self::problem(topic, (*error.message).clone(), fix)
    }

    fn is_note(&self) -> bool {
        self.health == Health::Note
    }
}

/// `path` as one word of a shell command.
fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}
