//! Finds the places where a secret may start, by four bytes at a time in a compiled-in table.

use super::scan::each;
use super::{commands, labels, names, pairs, private_keys, providers, urls};

pub const PREFIX: u8 = 1;
pub const PRIVATE_KEY: u8 = 1 << 1;
pub const URL: u8 = 1 << 2;
pub const NAME: u8 = 1 << 3;
pub const COMMAND: u8 = 1 << 4;
pub const LABEL: u8 = 1 << 5;
pub const PAIR: u8 = 1 << 6;
pub const MARK: u8 = 1 << 7;

const BITS: u32 = 14;
const CASE_BITS: u32 = 0x0020_2020;

/// By the slot of three bytes.
struct Table {
    /// A bit for each byte that may come next.
    fourths: [u16; 1 << BITS],
    kinds: [u8; 1 << BITS],
}

static TABLE: Table = {
    let mut table = Table { fourths: [0; 1 << BITS], kinds: [0; 1 << BITS] };
    each!(row in providers::PREFIXED => each!(it in row.1 => table.mark(PREFIX, it.as_bytes())));
    each!(row in providers::MARKED => each!(it in row.1 => table.mark(MARK, it.as_bytes())));
    each!(start in private_keys::STARTS => table.mark(PRIVATE_KEY, start.as_bytes()));
    each!(mark in urls::MARKS => table.mark(URL, mark.as_bytes()));
    each!(stem in names::STEMS => table.mark(NAME, stem.as_bytes()));
    each!(rule in commands::RULES => table.mark(COMMAND, rule.program.as_bytes()));
    each!(word in labels::WORDS => table.mark(LABEL, word.back.as_bytes()));
    each!(mark in pairs::MARKS => table.mark(PAIR, mark.as_bytes()));
    table
};

impl Table {
    const fn mark(&mut self, kind: u8, start: &[u8]) {
        // A start of two bytes is marked with every third.
        let (mut third, last) = if start.len() > 2 { (start[2], start[2]) } else { (b'+', b'_') };
        while third <= last {
            let slot = slot(fold(&[start[0], start[1], third]));
            self.kinds[slot] |= kind;
            self.fourths[slot] |= if start.len() > 3 { bit(start[3]) } else { u16::MAX };
            third += 1;
        }
    }
}

/// The first three of `bytes` as a number that ignores letter case.
pub const fn fold(bytes: &[u8]) -> u32 {
    u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]) | CASE_BITS
}

/// A collision costs a scanner's quick look and nothing else.
const fn slot(folded: u32) -> usize {
    (folded.wrapping_mul(0x9E37_79B1) >> (32 - BITS)) as usize
}

/// The low bits of a letter are the same in both cases.
const fn bit(byte: u8) -> u16 {
    1 << (byte % 16)
}

/// The first place at or after `from` that a scanner wants to see, and which scanners do.
pub fn next(text: &[u8], from: usize) -> Option<(usize, u8)> {
    let rest = text.get(from..)?;
    let is_wanted = |bytes: &[u8; 4]| {
        // The same as `fold`, in one load.
        let folded = u32::from_le_bytes(*bytes) & 0x00ff_ffff | CASE_BITS;
        TABLE.fourths[slot(folded)] & bit(bytes[3]) != 0
    };
    // The last three bytes have no fourth.
    let offset = rest.array_windows().position(is_wanted).or(rest.len().checked_sub(3))?;
    Some((from + offset, TABLE.kinds[slot(fold(&rest[offset..]))]))
}
