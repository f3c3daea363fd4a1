//! A content as a tree of chunks. Versions of a file share every subtree that did not change, and
//! none is built on another, so each can be read or dropped by itself.

use std::collections::HashMap;

use fastcdc::v2020::FastCDC;
use rusqlite::{Connection, OptionalExtension, Result};
use sha2::{Digest, Sha256};

use super::codec::{compress, decompress};

pub const SCHEMA: &str = "CREATE TABLE chunks \
    (hash BLOB NOT NULL UNIQUE, is_list INTEGER NOT NULL, data BLOB NOT NULL)";

/// A change costs about one chunk, so they are smaller than a database's page.
const USUAL_CHUNK: usize = 1024;
/// How many hashes a list usually holds.
const USUAL_LIST: u8 = 16;

pub type Hash = [u8; 16];

/// A piece of a content, or a list of the hashes of the chunks below it.
struct Chunk {
    is_list: bool,
    data: Vec<u8>,
}

impl Chunk {
    fn children(&self) -> &[Hash] {
        if self.is_list { self.data.as_chunks().0 } else { &[] }
    }
}

/// Stores the chunks of `content` that are missing or damaged, and returns the root of its tree.
pub fn write(database: &Connection, content: &[u8]) -> Result<Hash> {
    let pieces = FastCDC::new(content, USUAL_CHUNK / 4, USUAL_CHUNK, USUAL_CHUNK * 4);
    let mut level: Vec<_> = pieces
        .map(|piece| insert(database, false, &content[piece.offset..][..piece.length]))
        .collect::<Result<_>>()?;
    while level.len() > 1 {
        level = lists(&level)
            .map(|list| insert(database, true, list.as_flattened()))
            .collect::<Result<_>>()?;
    }
    level.pop().map_or_else(|| insert(database, false, &[]), Ok)
}

/// Cuts where the hashes themselves say, so that an insertion moves no later cut.
fn lists(hashes: &[Hash]) -> impl Iterator<Item = &[Hash]> {
    let mut length = 0;
    hashes.split_inclusive(move |hash| {
        length += 1;
        // The bounds are for a content that repeats one chunk, which would cut always or never.
        let is_last = length > 1 && hash[0] % USUAL_LIST == 0 || length == 4 * USUAL_LIST;
        if is_last {
            length = 0;
        }
        is_last
    })
}

/// None if a chunk under `root` is missing or damaged.
pub fn read(database: &Connection, root: Hash) -> Result<Option<Vec<u8>>> {
    let (mut content, mut pending) = (Vec::new(), vec![root]);
    while let Some(hash) = pending.pop() {
        let Some(chunk) = load(database, hash)? else { return Ok(None) };
        pending.extend(chunk.children().iter().rev());
        if !chunk.is_list {
            content.extend(chunk.data);
        }
    }
    Ok(Some(content))
}

/// How many roots and lists name each chunk that is in use.
pub struct Uses(HashMap<Hash, usize>);

impl Uses {
    pub fn count(database: &Connection, roots: Vec<Hash>) -> Result<Self> {
        let (mut uses, mut pending) = (HashMap::new(), roots);
        while let Some(hash) = pending.pop() {
            let count = uses.entry(hash).or_insert(0);
            *count += 1;
            if *count == 1 {
                pending.extend(children(database, hash)?);
            }
        }
        Ok(Self(uses))
    }

    /// Gives up one use of `root`, and deletes the chunks that nothing else uses.
    pub fn release(&mut self, database: &Connection, root: Hash) -> Result<()> {
        let mut pending = vec![root];
        while let Some(hash) = pending.pop() {
            let Some(count) = self.0.get_mut(&hash) else { continue };
            *count -= 1;
            if *count == 0 {
                self.0.remove(&hash);
                pending.extend(children(database, hash)?);
                delete(database, hash)?;
            }
        }
        Ok(())
    }

    /// Deletes the chunks that are not in use. Releasing a tree misses those under a damaged list.
    pub fn delete_unused(&self, database: &Connection) -> Result<()> {
        let mut all = database.prepare("SELECT hash FROM chunks")?;
        let all: Vec<Hash> = all.query_map([], |row| row.get(0))?.collect::<Result<_>>()?;
        let mut unused = all.into_iter().filter(|hash| !self.0.contains_key(hash));
        unused.try_for_each(|hash| delete(database, hash))
    }

    /// Whether every chunk in use is there and holds what its hash says.
    pub fn are_whole(&self, database: &Connection) -> bool {
        self.0.keys().all(|hash| matches!(load(database, *hash), Ok(Some(_))))
    }
}

fn insert(database: &Connection, is_list: bool, data: &[u8]) -> Result<Hash> {
    let hash = hash_of(is_list, data);
    let sql = "INSERT INTO chunks VALUES (?1, ?2, ?3) \
        ON CONFLICT DO UPDATE SET is_list = ?2, data = ?3 WHERE is_list != ?2 OR data != ?3";
    database.prepare_cached(sql)?.execute((hash, is_list, compress(data)))?;
    Ok(hash)
}

fn delete(database: &Connection, hash: Hash) -> Result<()> {
    database.prepare_cached("DELETE FROM chunks WHERE hash = ?")?.execute([hash]).map(drop)
}

fn load(database: &Connection, hash: Hash) -> Result<Option<Chunk>> {
    select(database, "SELECT is_list, data FROM chunks WHERE hash = ?", hash)
}

fn children(database: &Connection, hash: Hash) -> Result<Vec<Hash>> {
    let sql = "SELECT is_list, data FROM chunks WHERE hash = ? AND is_list";
    Ok(select(database, sql, hash)?.map_or_else(Vec::new, |list| list.children().to_vec()))
}

fn select(database: &Connection, sql: &str, hash: Hash) -> Result<Option<Chunk>> {
    let row: Option<(bool, Vec<u8>)> =
        database.prepare_cached(sql)?.query_row([hash], |row| row.try_into()).optional()?;
    let chunk = row.and_then(|(is_list, data)| Some(Chunk { is_list, data: decompress(&data)? }));
    Ok(chunk.filter(|chunk| hash_of(chunk.is_list, &chunk.data) == hash))
}

fn hash_of(is_list: bool, data: &[u8]) -> Hash {
    let digest = Sha256::new().chain_update([u8::from(is_list)]).chain_update(data).finalize();
    std::array::from_fn(|index| digest[index])
}
