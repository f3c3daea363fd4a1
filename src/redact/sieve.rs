//! Finds the places where a secret may start, by three bytes at a time in a compiled-in table.

use super::{commands, names, private_keys, providers, urls};

pub const PROVIDER: u8 = 1;
pub const PRIVATE_KEY: u8 = 1 << 1;
pub const URL: u8 = 1 << 2;
pub const NAME: u8 = 1 << 3;
pub const COMMAND: u8 = 1 << 4;

const BITS: u32 = 13;

static KINDS: [u8; 1 << BITS] = {
    let mut kinds = [0; 1 << BITS];
    macro_rules! mark {
        ($kind:expr, $rows:expr $(, $field:tt)?) => {
            let mut row = 0;
            while row < $rows.len() {
                let start = $rows[row]$(.$field)?.as_bytes();
                kinds[slot(start[0], start[1], start[2])] |= $kind;
                row += 1;
            }
        };
    }
    mark!(PROVIDER, providers::RULES, prefix);
    mark!(PRIVATE_KEY, private_keys::STARTS);
    mark!(URL, urls::MARKS);
    mark!(NAME, names::STEMS);
    mark!(COMMAND, commands::RULES, program);
    kinds
};

/// Ignores letter case. A collision costs a scanner's quick look and nothing else.
const fn slot(a: u8, b: u8, c: u8) -> usize {
    let folded = u32::from_le_bytes([a, b, c, 0]) | 0x0020_2020;
    (folded.wrapping_mul(0x9E37_79B1) >> (32 - BITS)) as usize
}

/// The first place at or after `from` that a scanner wants to see, and which scanners do.
pub fn next(text: &[u8], from: usize) -> Option<(usize, u8)> {
    text.get(from..)?.array_windows().enumerate().find_map(|(offset, &[a, b, c])| {
        let kinds = KINDS[slot(a, b, c)];
        (kinds != 0).then_some((from + offset, kinds))
    })
}
