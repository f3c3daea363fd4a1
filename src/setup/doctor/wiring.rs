//! Whether each host will call us, and whether the call is then recorded.

use std::fs;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use super::{Diagnosis, Topic, quoted};
use crate::git::Repo;
use crate::hosts::{HOSTS, Host, Installed, Installer, Wiring};
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::phrase::Phrase;
use crate::model::text::{Text, one_line};
use crate::phrase;
use crate::store::Store;
use crate::system::env::Env;
use crate::system::executable::{
    self, HookCopy, Installation, as_shell_word, is_node_launcher, on_path,
};
use crate::system::files::resolve;
use crate::system::program;
use crate::workspace::Workspace;

struct Examination<'a> {
    workspace: &'a Workspace,
    host: &'static Host,
    wiring: Wiring<'a>,
}

/// `binary` is our own executable.
pub fn examine(workspace: &Workspace, binary: &Path) -> Vec<Diagnosis> {
    let wiring =
        Wiring { root: &workspace.repo.root, binary, user_wide: false, env: &workspace.env };
    let mut all = Vec::new();
    for &host in HOSTS {
        let found = Examination { workspace, host, wiring }.diagnoses();
        all.extend(found.into_iter().map(|it| Diagnosis { host: Some(host.name()), ..it }));
    }
    if all.iter().all(Diagnosis::is_note) {
        let message = phrase!(
            "No agent CLI is wired here, so nothing is recorded.",
            "Nenhum agente está conectado aqui, então nada é registrado."
        );
        let fix = fix_by_running(&format!("{} init", mending_command(&workspace.env)));
        all = vec![Diagnosis::problem(Topic::Unwired, message, fix)];
    }
    all
}

impl Examination<'_> {
    fn diagnoses(&self) -> Vec<Diagnosis> {
        let mut installed = self.host.installed(&self.wiring);
        // In the home folder itself, the project's settings are the user's.
        installed.dedup_by(|a, b| a.file == b.file && a.binary == b.binary);
        let mut all = self.unwired_worktrees();
        if installed.is_empty() && all.is_empty() {
            all.extend(self.unwired());
        }
        for hooks in &installed {
            all.push(self.try_hooks(hooks));
            all.extend(self.what_init_would_do(hooks));
        }
        all.extend(self.doubled(&installed));
        all
    }

    fn unwired(&self) -> Option<Diagnosis> {
        let (title, by) = (self.host.title(), Installer::Project(self.wiring.root.to_owned()));
        let is_installed = self.host.is_on_path(&self.workspace.env);
        (is_installed || self.workspace.store.has_flag(self.host.name())).then_some(())?;
        // Hooks in a file that no longer parses are not found, and the host skips them too.
        Some(match self.host.wire(&self.wiring) {
            Err(error) => Diagnosis::of_error(Topic::Wiring, &error),
            Ok(_) if !is_installed => return None,
            Ok(_) => {
                let message = phrase!(
                    "{title} is installed, but not wired here.",
                    "{title} está instalado, mas não conectado aqui."
                );
                Diagnosis::note(Topic::Unwired, message, fix_by_running(&self.command("init", &by)))
            }
        })
    }

    /// Reports the worktrees that lack the wiring which another worktree of the repository has.
    fn unwired_worktrees(&self) -> Vec<Diagnosis> {
        let is_wired = |tree: &Repo| {
            !self.host.installed(&Wiring { root: &tree.root, ..self.wiring }).is_empty()
        };
        let (wired, unwired): (Vec<_>, Vec<_>) =
            self.workspace.repo.worktrees().into_iter().partition(is_wired);
        let diagnosis = |tree: Repo| {
            let (title, root) = (self.host.title(), tree.root.display());
            let message = phrase!(
                "{title} is not wired in the worktree {root}.",
                "{title} não está conectado na worktree {root}."
            );
            let command = self.command("init", &Installer::Project(tree.root));
            Diagnosis::problem(Topic::Worktree, message, fix_by_running(&command))
        };
        unwired.into_iter().filter(|_| !wired.is_empty()).map(diagnosis).collect()
    }

    /// A clone can bring settings that name any program, so only this very executable is run.
    fn try_hooks(&self, hooks: &Installed) -> Diagnosis {
        let (title, file) = (self.host.title(), self.shown(&hooks.file));
        let named = hooks.binary.as_ref().map(|binary| self.wiring.root.join(binary));
        let fail = |message| Diagnosis::problem(Topic::Binary, message, self.rewire(hooks));
        let Some(binary) = named.or_else(|| on_path(self.wiring.env)) else {
            let message = phrase!(
                "{title}'s hooks in {file} look for rethread on PATH, and it is not there.",
                "Os hooks do {title} em {file} procuram o rethread no PATH, e ele não está lá."
            );
            let folder = self.wiring.binary.parent().unwrap_or(self.wiring.binary).display();
            let fix = phrase!("Add {folder} to PATH.", "Acrescente {folder} ao PATH.");
            return Diagnosis::problem(Topic::Binary, message, fix);
        };
        let shown = binary.display();
        if !binary.exists() {
            return fail(phrase!(
                "{title}'s hooks in {file} call {shown}, which has moved or is gone.",
                "Os hooks do {title} em {file} chamam {shown}, que foi movido ou não existe mais."
            ));
        }
        if is_node_launcher(&binary) {
            let message = phrase!(
                "{title}'s hooks in {file} call {shown}, which starts Node for each event.",
                "Os hooks do {title} em {file} chamam {shown}, que inicia o Node a cada evento."
            );
            let command = self.command("init", &Installer::User);
            let fix = phrase!(
                "Take those entries out, and run `{command}`.",
                "Remova essas entradas e rode `{command}`."
            );
            return Diagnosis::problem(Topic::Binary, message, fix);
        }
        let copy = HookCopy::at(&binary, self.wiring.env).filter(|it| it.binary() == binary);
        if let Some(copy) = copy.as_ref().filter(|copy| !copy.is_this_build()) {
            let (version, ours) = (copy.version().unwrap_or("?".into()), env!("CARGO_PKG_VERSION"));
            let message = phrase!(
                "{title}'s hooks in {file} call {shown}, a copy of version {version} that differs from this rethread {ours}.",
                "Os hooks do {title} em {file} chamam {shown}, uma cópia da versão {version} que difere deste rethread {ours}."
            );
            return fail(message);
        }
        if copy.is_none() && resolve(&binary) != resolve(self.wiring.binary) {
            return fail(phrase!(
                "{title}'s hooks in {file} call {shown}, which is not this rethread and was not run.",
                "Os hooks do {title} em {file} chamam {shown}, que não é este rethread e não foi executado."
            ));
        }
        match self.send_sample(&binary) {
            Ok(()) => Diagnosis::fine(
                Topic::Hook,
                phrase!(
                    "{title}'s hook in {file} recorded a sample event.",
                    "O hook do {title} em {file} registrou um evento de teste."
                ),
            ),
            Err(error) => {
                let message = phrase!(
                    "{title}'s hook failed its test:",
                    "O hook do {title} falhou no teste:"
                );
                let fix = phrase!(
                    "Check that the temporary folder can be written, then install rethread again.",
                    "Confira se é possível gravar na pasta temporária e reinstale o rethread."
                );
                Diagnosis::problem(Topic::Hook, message.then(&error.message), fix)
            }
        }
    }

    /// Runs the hook in a scratch project, with no variable that could lead it to the real one.
    fn send_sample(&self, binary: &Path) -> Result<()> {
        let scratch = tempfile::tempdir().at(&std::env::temp_dir())?;
        let (folder, name) = (scratch.path(), self.host.name());
        let prepare = || {
            // The search for the project must end here, whatever the folder lies in.
            fs::create_dir(folder.join(".git"))?;
            fs::write(folder.join(".git/HEAD"), "ref: refs/heads/main\n")?;
            let mut input = tempfile::tempfile()?;
            input.write_all(self.host.sample_event(&folder.to_string_lossy()).as_bytes())?;
            input.rewind().map(|()| input)
        };
        let input = prepare().at(folder)?;
        let store = Store::open(Repo::discover(folder).store_folder())?;
        store.set_flag(name, true)?;
        let mut hook = Command::new(binary);
        hook.args(["hook", name]).current_dir(folder).stdin(input);
        program::empty_environment(&mut hook, self.wiring.env);
        let output = hook.output().at(binary)?;
        if output.status.success() && output.stderr.is_empty() && !store.journals()?.is_empty() {
            return Ok(());
        }
        let said = one_line(&Text::short(&String::from_utf8_lossy(&output.stderr)), 300);
        let status = output.status;
        let message = phrase!("it ended with {status}. {said}", "terminou com {status}. {said}");
        Err(Error::new(ErrorKind::Host, message))
    }

    /// Entries that are missing or out of date, and the steps that only the user can take.
    fn what_init_would_do(&self, hooks: &Installed) -> Vec<Diagnosis> {
        let binary = hooks.binary.as_deref().unwrap_or(self.wiring.binary);
        let wiring = match &hooks.by {
            Installer::Project(root) => Wiring { root, binary, ..self.wiring },
            Installer::User => Wiring { user_wide: true, binary, ..self.wiring },
            Installer::Other => return Vec::new(),
        };
        let wired = match self.host.wire(&wiring) {
            Ok(wired) => wired,
            Err(error) => return vec![Diagnosis::of_error(Topic::Wiring, &error)],
        };
        let title = self.host.title();
        let step = |step| {
            let message =
                phrase!("{title} needs a step from you.", "{title} precisa de um passo seu.");
            Diagnosis::problem(Topic::Step, message, step)
        };
        let files =
            Vec::from_iter(wired.edits.iter().map(|edit| self.shown(&edit.path))).join(", ");
        let stale = (!files.is_empty()).then(|| {
            let message = phrase!(
                "{title}'s wiring is incomplete or out of date in {files}.",
                "A conexão do {title} está incompleta ou desatualizada em {files}."
            );
            Diagnosis::problem(Topic::Wiring, message, self.rewire(hooks))
        });
        stale.into_iter().chain(wired.steps_left.into_iter().map(step)).collect()
    }

    fn doubled(&self, installed: &[Installed]) -> Option<Diagnosis> {
        let [first, second, ..] = installed else { return None };
        let (title, one, other) =
            (self.host.title(), self.shown(&first.file), self.shown(&second.file));
        let message = phrase!(
            "{title} is wired twice, in {one} and in {other}, so each hook may run twice.",
            "{title} está conectado duas vezes, em {one} e em {other}, então cada hook pode rodar em dobro."
        );
        let fix = match first.by {
            Installer::Other => self.rewire(first),
            _ => fix_by_running(&self.command("uninstall", &first.by)),
        };
        Some(Diagnosis::problem(Topic::Doubled, message, fix))
    }

    fn rewire(&self, hooks: &Installed) -> Phrase {
        let file = self.shown(&hooks.file);
        match hooks.by {
            Installer::Other => {
                phrase!(
                    "Correct or remove that entry in {file}.",
                    "Corrija ou remova essa entrada em {file}."
                )
            }
            _ => fix_by_running(&self.command("init", &hooks.by)),
        }
    }

    fn command(&self, verb: &str, by: &Installer) -> String {
        let place = match by {
            Installer::Project(root) if root != self.wiring.root => format!(" -C {}", quoted(root)),
            Installer::User => " --user".to_owned(),
            _ => String::new(),
        };
        format!("{} {verb} --host {}{place}", mending_command(self.wiring.env), self.host.name())
    }

    fn shown(&self, path: &Path) -> String {
        path.strip_prefix(self.wiring.root).unwrap_or(path).display().to_string()
    }
}

/// How to run this very executable. The copy that hooks run could not mend itself.
fn mending_command(env: &Env) -> String {
    let borrowed = match Installation::of_this_process(env) {
        Ok(Installation::Borrowed(path)) if on_path(env).is_none() => as_shell_word(&path),
        _ => None,
    };
    borrowed.unwrap_or_else(|| executable::command(env))
}

fn fix_by_running(command: &str) -> Phrase {
    phrase!("Run `{command}`.", "Rode `{command}`.")
}
