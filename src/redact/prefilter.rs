//! Finds the offsets at which some rule may match, so that the rules need not read every byte.
//!
//! Every hook is a new process that masks a few short texts, so the table of the rules' opening
//! bytes is built by the compiler, where a matcher would have to be built again on each start.

use super::names;
use super::prose::labels;
use super::slices::each;
use super::syntax::{commands, private_keys, providers, urls};
use super::unlabelled::logins;

/// The rules that an offset may concern, one bit each.
pub const PREFIX: u8 = 1;
pub const PRIVATE_KEY: u8 = 1 << 1;
pub const URL: u8 = 1 << 2;
pub const NAME: u8 = 1 << 3;
pub const COMMAND: u8 = 1 << 4;
pub const LABEL: u8 = 1 << 5;
pub const LOGIN: u8 = 1 << 6;
pub const INFIX: u8 = 1 << 7;

const BITS: u32 = 14;
const CASE_BITS: u32 = 0x0020_2020;

/// Both arrays are indexed by a hash of three bytes.
struct Table {
    /// Which fourth bytes may follow, as the bits that [`bit`] gives.
    next_bytes: [u16; 1 << BITS],
    kinds: [u8; 1 << BITS],
}

static TABLE: Table = {
    let mut table = Table { next_bytes: [0; 1 << BITS], kinds: [0; 1 << BITS] };
    each!(row in providers::PREFIXED => each!(it in row.1 => table.mark(PREFIX, it.as_bytes())));
    each!(row in providers::MARKED => each!(it in row.1 => table.mark(INFIX, it.as_bytes())));
    each!(start in private_keys::STARTS => table.mark(PRIVATE_KEY, start.as_bytes()));
    each!(mark in urls::MARKS => table.mark(URL, mark.as_bytes()));
    each!(stem in names::STEMS => table.mark(NAME, stem.as_bytes()));
    each!(rule in commands::RULES => table.mark(COMMAND, rule.program.as_bytes()));
    each!(word in labels::LABEL_WORDS => table.mark(LABEL, word.back.as_bytes()));
    each!(mark in logins::MARKS => table.mark(LOGIN, mark.as_bytes()));
    table
};

impl Table {
    const fn mark(&mut self, kind: u8, start: &[u8]) {
        // A start of only two bytes is entered once for each third byte that may follow it.
        let (mut third, last) = if start.len() > 2 { (start[2], start[2]) } else { (b'+', b'_') };
        while third <= last {
            let slot = slot(fold(&[start[0], start[1], third]));
            self.kinds[slot] |= kind;
            self.next_bytes[slot] |= if start.len() > 3 { bit(start[3]) } else { u16::MAX };
            third += 1;
        }
    }
}

/// The first three of `bytes` as a number that ignores letter case.
pub const fn fold(bytes: &[u8]) -> u32 {
    u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]) | CASE_BITS
}

/// A collision does no harm, because each rule checks the text for itself.
const fn slot(folded: u32) -> usize {
    (folded.wrapping_mul(0x9E37_79B1) >> (32 - BITS)) as usize
}

/// Uses the low four bits of the byte, which are the same in both letter cases.
const fn bit(byte: u8) -> u16 {
    1 << (byte % 16)
}

/// The first offset at or after `from` that some rule should look at, and the bits of those rules.
pub fn next(text: &[u8], from: usize) -> Option<(usize, u8)> {
    let rest = text.get(from..)?;
    let is_wanted = |bytes: &[u8; 4]| {
        // This equals `fold(bytes)`, but reads the bytes at once.
        let folded = u32::from_le_bytes(*bytes) & 0x00ff_ffff | CASE_BITS;
        TABLE.next_bytes[slot(folded)] & bit(bytes[3]) != 0
    };
    // The last three bytes have no fourth to test, so they are always offered.
    let offset = rest.array_windows().position(is_wanted).or(rest.len().checked_sub(3))?;
    Some((from + offset, TABLE.kinds[slot(fold(&rest[offset..]))]))
}
