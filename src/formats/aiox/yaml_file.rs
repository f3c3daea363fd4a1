//! One of AIOX's YAML files: loaded as far as it goes, edited, or set aside.

use serde_json::Value;

use super::lookup::Lookup;
use super::rewrite::rewrite;
use super::yaml::{self, Damage};
use crate::formats::{Site, Writing, state_files};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::outline::Outline;
use crate::model::status::{Problem, Trust};
use crate::model::text::{Text, one_line, quoted};
use crate::phrase;
use crate::system::files::FileEdit;

/// What stands between a discarded file's name and the time of the discard, in milliseconds.
pub const DISCARDED: &str = ".discarded.";

/// Editing takes more than linear time, so larger files are refused. Real files are a hundredth of
/// this size.
const EDIT_LIMIT: usize = 256 * 1024;
/// The time grows with the square of the number of lines or values, however short they are.
const PARTS_LIMIT: usize = 5000;

pub struct StateFile {
    pub path: String,
    /// Of a damaged file, what the lines above the damage hold.
    pub root: Value,
    text: String,
    /// How much of the text `root` comes from.
    intact: usize,
    damage: Option<Damage>,
}

impl StateFile {
    pub fn new(path: &str, text: String) -> Self {
        let (intact, root, damage) = match yaml::parse(&text) {
            Ok(root) => (text.len(), root, None),
            Err(damage) => {
                let (above, root) = yaml::salvage(&text, &damage);
                (above.len(), root, Some(damage))
            }
        };
        Self { path: path.to_owned(), root, text, intact, damage }
    }

    /// The file if it is there and `usable`. Whatever is wrong with it goes to `problems`.
    pub fn load(
        site: &Site,
        path: &str,
        usable: fn(&Self) -> bool,
        problems: &mut Vec<Problem>,
    ) -> Option<Self> {
        let report = |error: &Error| state_files::unreadable(site.root, path, error);
        let text =
            state_files::read(site.root, path).inspect_err(|error| problems.push(report(error)));
        let file = Self::new(path, text.ok()??);
        let usable = usable(&file);
        if !usable || file.damage.is_some() {
            problems.push(Problem { unreadable: !usable, ..report(&file.fault()) });
        }
        usable.then_some(file)
    }

    pub fn require(site: &Site, path: &str) -> Result<Self> {
        Ok(Self::new(path, state_files::require(site.root, path)?))
    }

    /// Why the file is of no use, or only of some.
    pub fn fault(&self) -> Error {
        let (line, detail) = match &self.damage {
            Some(damage) => (damage.line, one_line(&Text::short(&damage.detail), 120)),
            None if self.root.is_null() => (1, "it is empty".to_owned()),
            None => (1, "it names no epic or story in the way AIOX does".to_owned()),
        };
        state_files::damaged(&self.path, line, &detail)
    }

    /// Lowers the task's trust if the file is damaged or lacks the `missing` fields.
    pub fn warn_of_faults(&self, task: &mut Outline, missing: &[&str]) {
        let (path, names) = (&self.path, missing.join(", "));
        let damaged = self.damage.as_ref().map(|Damage { line, .. }| {
            phrase!(
                "{path} is damaged at line {line}; only what is above it was read.",
                "{path} está danificado na linha {line}; só o que vem antes dela foi lido."
            )
        });
        let lacking = (!missing.is_empty())
            .then(|| phrase!("{path} lacks {names}.", "Em {path} faltam: {names}."));
        let Some(fault) = damaged.into_iter().chain(lacking).reduce(|a, b| a.then(&b)) else {
            return;
        };
        let kept = [
            ("epic", "épico", task.parent.as_deref().map(quoted)),
            ("story", "story", task.position.as_deref().map(quoted)),
            ("phase", "fase", task.phase.as_deref().map(quoted)),
            ("progress", "progresso", task.progress.map(|p| format!("{}/{}", p.done, p.total))),
            ("time", "horário", task.saved_at.map(|time| time.to_string())),
        ];
        let kept = kept.into_iter().filter_map(|(english, portuguese, value)| {
            value.map(|value| (format!("{english} {value}"), format!("{portuguese} {value}")))
        });
        let (english, portuguese): (Vec<_>, Vec<_>) = kept.unzip();
        let (english, portuguese) = (english.join(", "), portuguese.join(", "));
        task.trust = task.trust.max(Trust::Partial);
        task.warnings
            .push(fault.then(&phrase!("Recovered: {english}.", "Recuperado: {portuguese}.")));
    }

    /// Warns of a time that is there but is no date, or could be two.
    pub fn check_time(&self, task: &mut Outline, value: &Value) {
        if let Some(spelled) = value.word().filter(|_| value.time().is_none()) {
            let (path, spelled) = (&self.path, quoted(&Text::short(&spelled)));
            task.trust = task.trust.max(Trust::Partial);
            task.warnings.push(phrase!(
                "The time {spelled} in {path} is not one clear date; write it as 2026-06-01T12:00:00Z.",
                "O horário {spelled} em {path} não é uma data clara; escreva-o como 2026-06-01T12:00:00Z."
            ));
        }
    }

    /// The edit that makes the file hold `root`. A half-written last line is dropped; damage higher
    /// up is refused, as the lines below it would be lost.
    pub fn edit_to(&self, site: &Site, root: &Value) -> Result<Writing> {
        let (intact, rest) = self.text.split_at(self.intact);
        if rest.trim().contains('\n') {
            return Err(self.fault());
        }
        let (path, limit) = (&self.path, EDIT_LIMIT >> 10);
        let parts =
            intact.lines().flat_map(|line| line.split('\r')).count().max(count_values(&self.root));
        if intact.len() > EDIT_LIMIT || parts > PARTS_LIMIT {
            let message = phrase!(
                "{path} is over the limit for an edit: {limit} KiB, or {PARTS_LIMIT} lines or values",
                "{path} passa do limite para edição: {limit} KiB, ou {PARTS_LIMIT} linhas ou valores"
            );
            return Err(Error::new(ErrorKind::TooLarge, message).hint(phrase!(
                "Remove old phase results or notes from it.",
                "Remova dele resultados de fase ou notas antigas."
            )));
        }
        let text = rewrite(intact, root).ok_or_else(|| {
            let message = phrase!(
                "{path} cannot be edited without changing other values in it",
                "não é possível editar {path} sem alterar outros valores"
            );
            Error::new(ErrorKind::Refused, message).hint(phrase!(
                "Write out its anchors, aliases and tags as plain values, then try again.",
                "Troque as âncoras, os aliases e as tags por valores simples e tente de novo."
            ))
        })?;
        let edit = FileEdit::write(state_files::locate(site.root, path)?, text);
        Ok(Writing { edits: vec![edit], ..Writing::default() })
    }

    /// Renames the file, as AIOX does to discard it.
    pub fn set_aside(&self, site: &Site) -> Result<Writing> {
        let name = |millis| format!("{}{DISCARDED}{millis}", self.path);
        let mut millis = site.now.0 / 1000;
        while site.root.join(name(millis)).symlink_metadata().is_ok() {
            millis += 1;
        }
        let edits = vec![
            FileEdit::write(state_files::locate(site.root, &name(millis))?, self.text.as_str()),
            FileEdit::remove(state_files::locate(site.root, &self.path)?),
        ];
        Ok(Writing { edits, ..Writing::default() })
    }
}

fn count_values(value: &Value) -> usize {
    let children = value.items().iter().chain(value.entries().map(|(_, child)| child));
    1 + children.map(count_values).sum::<usize>()
}
