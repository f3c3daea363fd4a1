//! Reading a journal's lines in bounded memory.

use std::io::{self, BufRead, Read};

/// A longer line is damage. The longest record that we write lists the changes that a look found.
pub(super) const LONGEST_LINE: u64 = 32 * 1024 * 1024;
/// What is read in place of a line past the limit.
const TOO_LONG: &[u8] = b"(a line past the limit)\n";

/// Puts the next line, with its end, in `line`. Returns its length in the file, which is 0 at the
/// end.
pub(super) fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<u64> {
    line.clear();
    let mut length = reader.by_ref().take(LONGEST_LINE).read_until(b'\n', line)? as u64;
    if length == LONGEST_LINE && !line.ends_with(b"\n") {
        length += reader.skip_until(b'\n')? as u64;
        *line = TOO_LONG.to_vec();
    }
    Ok(length)
}

/// Whether `line` begins as our records do, for as far as it goes.
pub(super) fn begins_as_record(line: &[u8]) -> bool {
    const OPENING: &[u8] = b"{\"seq\":";
    line.starts_with(OPENING) || OPENING.starts_with(line)
}

/// Hands `visit` each line, without its end.
pub(super) fn each_line(file: impl Read, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    let (mut reader, mut line) = (io::BufReader::new(file), Vec::new());
    while read_line(&mut reader, &mut line)? > 0 {
        visit(line.strip_suffix(b"\n").unwrap_or(&line));
    }
    Ok(())
}

/// Hands `visit` many whole lines at a time.
pub(super) fn each_block(file: impl Read, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    let (mut reader, mut split_line) = (io::BufReader::with_capacity(64 * 1024, file), Vec::new());
    while let block @ [_, ..] = reader.fill_buf()? {
        if let Some(end) = memchr::memrchr(b'\n', block) {
            visit(&block[..=end]);
            reader.consume(end + 1);
        } else {
            read_line(&mut reader, &mut split_line)?;
            visit(&split_line);
        }
    }
    Ok(())
}
