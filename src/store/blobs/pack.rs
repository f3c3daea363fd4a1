//! The pack: one SQLite database for large copies, and for small ones that are kept many at a time.
//! A copy and its chunks come and go in one transaction, so no crash or sweep can part them.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, OptionalExtension};

use super::chunks::{self, Hash, Uses};
use crate::model::error::{AtPath, Result};
use crate::model::id::BlobId;
use crate::model::time::Time;
use crate::store::{Lock, Store};
use crate::system::access::is_denied;
use crate::system::{self, files};

/// Large pages waste little room between chunks. With `auto_vacuum`, the file shrinks as they go.
const LAYOUT: &str = "PRAGMA page_size = 32768; PRAGMA auto_vacuum = FULL";
const SCHEMA: &str = "CREATE TABLE copies \
    (id TEXT PRIMARY KEY, root BLOB NOT NULL, kept_at INTEGER NOT NULL) WITHOUT ROWID";
const SETTINGS: &str =
    "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON; PRAGMA cache_size = -8192";

pub struct Pack {
    database: Connection,
    path: PathBuf,
    /// Held by a writer. Unlike SQLite's own lock, it counts towards a hook's time for waiting.
    _turn: Option<Lock>,
}

impl Store {
    pub fn pack_path(&self) -> PathBuf {
        self.folder.join("copies.db")
    }

    /// None if nothing was ever packed.
    pub(super) fn read_pack(&self) -> Result<Option<Pack>> {
        let path = self.pack_path();
        if !path.exists() {
            return Ok(None);
        }
        let pack = Pack::open(path, self.patience(), None)?;
        pack.run("BEGIN")?;
        Ok(pack.has_tables()?.then_some(pack))
    }

    /// Begins a change, which is lost unless it is committed.
    pub(super) fn write_pack(&self) -> Result<Pack> {
        let (turn, path) = (self.lock_named("copies")?, self.pack_path());
        if !path.exists() {
            // SQLite would let others read a file that it made.
            self.open_private(&path, files::private().write(true))?;
        }
        let pack = Pack::open(path, self.patience(), Some(turn))?;
        if !pack.has_tables()? {
            let chunks = chunks::SCHEMA;
            pack.run(&format!("{LAYOUT}; BEGIN; {SCHEMA}; {chunks}; COMMIT"))?;
        }
        pack.run("BEGIN IMMEDIATE")?;
        Ok(pack)
    }

    /// Begins to remove copies from the pack, if there is one that we may read.
    pub(super) fn prune_pack(&self) -> Result<Option<Pruning>> {
        if !self.pack_path().exists() || is_denied(&self.pack_path()) {
            return Ok(None);
        }
        let pack = self.write_pack()?;
        Ok(Some(Pruning { uses: pack.uses()?, pack }))
    }
}

impl Pack {
    fn open(path: PathBuf, patience: Duration, turn: Option<Lock>) -> Result<Self> {
        // Even a reader asks to write, since it may have to roll back what a killed writer began.
        let database = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_WRITE);
        let pack = Self { database: at(database, &path)?, path, _turn: turn };
        pack.ask(|database| database.busy_timeout(patience))?;
        pack.run(SETTINGS)?;
        Ok(pack)
    }

    pub fn put(&self, id: &BlobId, content: &[u8]) -> Result<()> {
        self.ask(|database| {
            let row = (id.as_str(), chunks::write(database, content)?, system::now().0);
            database.prepare_cached("REPLACE INTO copies VALUES (?, ?, ?)")?.execute(row).map(drop)
        })
    }

    pub fn commit(&self) -> Result<()> {
        self.run("COMMIT")
    }

    pub fn content(&self, id: &BlobId) -> Result<Option<Vec<u8>>> {
        let Some(root) = self.root(id)? else { return Ok(None) };
        self.ask(|database| chunks::read(database, root))
    }

    pub fn root(&self, id: &BlobId) -> Result<Option<Hash>> {
        let sql = "SELECT root FROM copies WHERE id = ?";
        self.ask(|database| database.query_row(sql, [id.as_str()], |row| row.get(0)).optional())
    }

    pub fn is_whole(&self) -> bool {
        self.uses().is_ok_and(|uses| uses.are_whole(&self.database))
    }

    fn uses(&self) -> Result<Uses> {
        let roots = self.column("SELECT root FROM copies")?;
        self.ask(|database| Uses::count(database, roots))
    }

    fn has_tables(&self) -> Result<bool> {
        self.ask(|database| database.table_exists(None::<&str>, "copies"))
    }

    fn column<T: rusqlite::types::FromSql>(&self, sql: &str) -> Result<Vec<T>> {
        self.ask(|database| database.prepare(sql)?.query_map([], |row| row.get(0))?.collect())
    }

    fn run(&self, sql: &str) -> Result<()> {
        self.ask(|database| database.execute_batch(sql))
    }

    fn ask<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        at(query(&self.database), &self.path)
    }
}

/// A change of the pack that only removes.
pub struct Pruning {
    pack: Pack,
    uses: Uses,
}

impl Pruning {
    pub fn names(&self) -> Result<Vec<String>> {
        self.pack.column("SELECT id FROM copies")
    }

    /// Removes the copy `name` unless it was kept since `cutoff`, and says whether it did.
    pub fn remove(&mut self, name: &str, cutoff: Time) -> Result<bool> {
        self.pack.ask(|database| {
            let sql = "DELETE FROM copies WHERE id = ? AND kept_at < ? RETURNING root";
            let root = database.prepare_cached(sql)?.query_row((name, cutoff.0), |row| row.get(0));
            let Some(root) = root.optional()? else { return Ok(false) };
            self.uses.release(database, root).map(|()| true)
        })
    }

    /// How many bytes the file will be shorter once this is committed, at least.
    pub fn bytes_freed(&self) -> Result<u64> {
        let sql = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size";
        Ok(self.pack.column::<i64>(sql)?.into_iter().map(i64::unsigned_abs).sum())
    }

    pub fn commit(&self) -> Result<()> {
        self.pack.ask(|database| self.uses.delete_unused(database))?;
        self.pack.commit()
    }

    /// Writes the file anew, after a commit. Deleting overwrites a chunk where it lies, but not
    /// where it lay before SQLite moved it.
    pub fn scrub(self) -> Result<()> {
        self.pack.run("VACUUM")
    }
}

fn at<T>(result: rusqlite::Result<T>, path: &Path) -> Result<T> {
    result.map_err(io::Error::other).at(path)
}
