//! OpenCode's SQLite file, opened so that nothing is written to it or beside it.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rusqlite::Connection;

use crate::system::files::{Stamp, resolve};
use crate::system::sqlite;

struct Opened {
    path: PathBuf,
    stamps: [Option<Stamp>; 3],
    connection: Rc<Connection>,
}

thread_local! {
    /// Opening costs far more than asking about one session, and we ask about all in a row.
    static LAST: RefCell<Option<Opened>> = const { RefCell::new(None) };
}

/// None if there is no such file.
pub fn open(path: &Path) -> rusqlite::Result<Option<Rc<Connection>>> {
    let Some(path) = Some(resolve(path)).filter(|path| path.is_file()) else {
        return Ok(None);
    };
    let stamps = stamps(&path);
    let is_current = |last: &Opened| last.path == path && last.stamps == stamps;
    let opened = match LAST.take().filter(is_current) {
        Some(last) => last,
        None => {
            let connection = Rc::new(connect(&path, stamps[1].is_some(), stamps[2].is_some())?);
            Opened { path, stamps, connection }
        }
    };
    let connection = opened.connection.clone();
    LAST.set(Some(opened));
    Ok(Some(connection))
}

/// Those of the database, its log and the log's index.
pub fn stamps(path: &Path) -> [Option<Stamp>; 3] {
    ["", "-wal", "-shm"].map(|suffix| {
        let mut name = path.as_os_str().to_owned();
        name.push(suffix);
        Stamp::of(Path::new(&name))
    })
}

/// A plain read-only connection would create the log and its index, or mark its place in them.
fn connect(path: &Path, has_log: bool, has_index: bool) -> rusqlite::Result<Connection> {
    let mode = match (has_log, has_index) {
        (true, true) => "readonly_shm=1",
        (true, false) => sqlite::WITHOUT_LOCKS,
        (false, _) => "immutable=1",
    };
    let connection = sqlite::open_read_only(path, mode)?;
    if has_log && !has_index {
        // The index is then built in memory.
        connection.pragma_update(None, "locking_mode", "exclusive")?;
    }
    Ok(connection)
}
