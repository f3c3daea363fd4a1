//! `gsd.db`, read without writing, locking or creating any file.

use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, Row};

use super::units::Unit;
use crate::formats::dates;
use crate::formats::gsd::expected_files;
use crate::formats::gsd::markup;
use crate::formats::gsd::state_tree::{Entry, Folder, StateTree};
use crate::model::outline::Note;
use crate::model::text::one_line;
use crate::model::time::Time;
use crate::phrase;
use crate::system::sqlite;

const CLOSED: [&str; 6] =
    ["complete", "done", "skipped", "closed", "cancelled", "blocker-accepted"];

/// A pause that GSD keeps in its database.
pub struct Checkpoint {
    /// The milestone, slice or task that it is about, in lower case.
    pub scope: String,
    pub saved_at: Option<Time>,
    pub next_action: String,
    pub notes: Vec<Note>,
}

/// A database that has task rows, and so is the source of truth, or that cannot be read.
pub struct Database<'a> {
    tree: &'a StateTree<'a>,
    path: String,
    connection: Option<Connection>,
}

impl<'a> Database<'a> {
    pub fn of(tree: &'a StateTree<'a>, state: &Folder) -> Option<Self> {
        let file = state.get("gsd.db")?;
        let mut database = Self { tree, path: file.path.clone(), connection: None };
        let size = |file: &Entry| {
            tree.absolute(&file.path).metadata().ok().filter(|m| m.is_file()).map(|m| m.len())
        };
        if !tree.may_read(file) || size(file).is_none() {
            return Some(database);
        }
        let has_log =
            state.get("gsd.db-wal").is_some_and(|log| tree.may_read(log) && size(log) > Some(0));
        match connect(&tree.absolute(&file.path), has_log) {
            Ok(connection) => database.connection = Some(connection?),
            Err(error) => database.report(&error),
        }
        Some(database)
    }

    pub fn milestones(&self) -> Vec<Unit> {
        self.units("SELECT * FROM milestones", &[])
    }

    pub fn slices(&self, milestone: &str) -> Vec<Unit> {
        self.units("SELECT * FROM slices WHERE milestone_id = ?", &[milestone])
    }

    pub fn tasks(&self, milestone: &str, slice: &str) -> Vec<Unit> {
        self.units(
            "SELECT * FROM tasks WHERE milestone_id = ? AND slice_id = ?",
            &[milestone, slice],
        )
    }

    /// The latest checkpoint of the work `name`, or of the slice or milestone that it is part of.
    pub fn checkpoint(&self, name: &str) -> Option<Checkpoint> {
        let query = "SELECT * FROM workflow_work_checkpoints
            WHERE instr('continue:' || lower(?) || '/', scope_key || '/') = 1
            ORDER BY created_at DESC, sequence DESC LIMIT 1";
        let checkpoint = |row: &Row| {
            let text = |column| row.get::<_, String>(column).unwrap_or_default();
            let notes = [
                ("Unresolved", "unresolved_summary"),
                ("Context", "confirmed_context"),
                ("Evidence", "evidence_summary"),
            ];
            Ok(Checkpoint {
                scope: text("scope_key").replacen("continue:", "", 1),
                saved_at: dates::parse(&text("created_at")),
                next_action: text("suggested_next_action"),
                notes: notes
                    .iter()
                    .filter_map(|(label, it)| markup::note(label, &text(it)))
                    .collect(),
            })
        };
        // Older databases have no such table.
        self.connection.as_ref()?.query_row(query, [name], checkpoint).ok()
    }

    fn units(&self, query: &str, keys: &[&str]) -> Vec<Unit> {
        let Some(connection) = &self.connection else { return Vec::new() };
        let rows = connection.prepare(query).and_then(|mut statement| {
            statement.query_map(rusqlite::params_from_iter(keys), |row| Ok(unit(row)))?.collect()
        });
        let mut rows: Vec<(i64, Unit)> =
            rows.map_err(|error| self.report(&error)).unwrap_or_default();
        // Ids become parts of paths, so one that could lead elsewhere is dropped.
        rows.retain(|(_, unit)| {
            !unit.id.is_empty() && unit.id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        });
        rows.sort_by(|a, b| (a.0, &a.1.id).cmp(&(b.0, &b.1.id)));
        rows.into_iter().map(|(_, unit)| unit).collect()
    }

    fn report(&self, error: &rusqlite::Error) {
        let cause = one_line(&error.to_string(), 200);
        let message = phrase!(
            "cannot be read ({cause}), so the Markdown files are used instead",
            "não pôde ser lido ({cause}); os arquivos Markdown são usados no lugar"
        );
        self.tree.unusable(&self.path, message);
    }
}

/// None if it has no task rows.
fn connect(path: &Path, has_log: bool) -> rusqlite::Result<Option<Connection>> {
    // A plain read-only connection creates `-wal` and `-shm` files. `immutable` does not, but
    // ignores the log; exclusive mode with no locks reads the log and indexes it in memory.
    let options = if has_log { sqlite::WITHOUT_LOCKS } else { "immutable=1" };
    let connection = sqlite::open_read_only(path, options)?;
    // The file is not trusted, and a view in it could run for ever.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    connection.pragma_update(None, "locking_mode", "exclusive")?;
    let any = |query| connection.prepare(query)?.exists([]);
    let has_tasks =
        any("SELECT 1 FROM sqlite_master WHERE name = 'tasks'")? && any("SELECT 1 FROM tasks")?;
    Ok(has_tasks.then_some(connection))
}

/// Columns come and go with the schema's version, so each is optional.
fn unit(row: &Row) -> (i64, Unit) {
    let text = |column| row.get::<_, String>(column).unwrap_or_default();
    let list = |column| serde_json::from_str::<Vec<String>>(&text(column)).unwrap_or_default();
    let status = text("status");
    let paths = ["expected_output", "files"]
        .map(|column| expected_files::in_list(&list(column).join("\n")));
    let unit = Unit {
        is_done: CLOSED.contains(&status.as_str()),
        is_shelved: ["parked", "deferred"].contains(&status.as_str()),
        depends: [list("depends"), list("depends_on")].concat(),
        description: text("description"),
        files: paths.into_iter().find(|paths| !paths.is_empty()).unwrap_or_default(),
        verify: text("verify"),
        ..Unit::titled(&text("id"), &text("title"))
    };
    (row.get("sequence").unwrap_or(0), unit)
}
