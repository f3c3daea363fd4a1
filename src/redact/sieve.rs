//! Finds the places where a secret may start, by four bytes at a time in a compiled-in table.

use super::{commands, labels, names, pairs, private_keys, providers, urls};

pub const PROVIDER: u8 = 1;
pub const PRIVATE_KEY: u8 = 1 << 1;
pub const URL: u8 = 1 << 2;
pub const NAME: u8 = 1 << 3;
pub const COMMAND: u8 = 1 << 4;
pub const LABEL: u8 = 1 << 5;
pub const PAIR: u8 = 1 << 6;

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
    macro_rules! mark {
        ($kind:expr, $rows:expr $(, $field:tt)?) => {
            let mut row = 0;
            while row < $rows.len() {
                let start = $rows[row]$(.$field)?.as_bytes();
                let slot = slot(fold(start));
                table.kinds[slot] |= $kind;
                table.fourths[slot] |= if start.len() > 3 { bit(start[3]) } else { u16::MAX };
                row += 1;
            }
        };
    }
    mark!(PROVIDER, providers::RULES, prefix);
    mark!(PRIVATE_KEY, private_keys::STARTS);
    mark!(URL, urls::MARKS);
    mark!(NAME, names::STEMS);
    mark!(COMMAND, commands::RULES, program);
    mark!(LABEL, labels::WORDS, back);
    mark!(PAIR, pairs::MARKS);
    table
};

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
