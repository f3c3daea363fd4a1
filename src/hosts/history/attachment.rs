//! Images and documents that come with a prompt. Transcripts hold them in base64.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::hosts::Report;

/// The keys under which hosts put a file's base64, or a `data:` URL.
const DATA_KEYS: [&[u8]; 3] = [br#""data":""#, br#""base64":""#, br#""image_url":""#];
/// Marks data that was left in its transcript, as `@START+LENGTH`. Base64 never has this character.
const LEFT_AT: char = '@';
/// A longer run of data is not loaded. No host sends an image of that size to a model.
const LONGEST_DATA: u64 = 24 * 1024 * 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    /// Such as `png`. An agent's read tool goes by it.
    pub extension: String,
    /// The base64, or its place as [`without_data`] writes it.
    pub(in crate::hosts) data: String,
}

impl Attachment {
    /// None if the data is damaged. `transcript` is the file that it was found in.
    pub fn content(&self, transcript: &Path) -> Option<Vec<u8>> {
        let Some(place) = self.data.strip_prefix(LEFT_AT) else {
            return BASE64_STANDARD.decode(&self.data).ok();
        };
        let (start, length) = place.split_once('+')?;
        let length = length.parse().ok().filter(|length| *length <= LONGEST_DATA)?;
        let mut file = super::file::open(transcript).ok()??;
        file.seek(SeekFrom::Start(start.parse().ok()?)).ok()?;
        let mut content = Vec::with_capacity(length as usize / 4 * 3 + 1);
        let mut decoder = base64::read::DecoderReader::new(file.take(length), &BASE64_STANDARD);
        decoder.read_to_end(&mut content).ok().map(|_| content)
    }
}

/// The report of a file with a media type such as `image/png`.
pub fn of(media_type: &str, data: &str) -> Option<Report> {
    let extension = match media_type.split(['/', '+']).nth(1)? {
        "plain" => "txt",
        name if name.len() <= 4 && name.bytes().all(|it| it.is_ascii_alphanumeric()) => name,
        _ => "bin",
    };
    let (extension, data) = (extension.to_owned(), data.to_owned());
    (!data.is_empty()).then_some(Report::Attachment(Attachment { extension, data }))
}

pub fn of_url(url: &str) -> Option<Report> {
    let (media_type, data) = url.strip_prefix("data:")?.split_once(";base64,")?;
    of(media_type, data)
}

/// The record that lies in `range` of a transcript, with the data of each file replaced by its
/// place. None if even that is longer than `limit`.
pub fn without_data(
    mut file: &File,
    range: Range<u64>,
    limit: usize,
) -> io::Result<Option<Vec<u8>>> {
    file.seek(SeekFrom::Start(range.start))?;
    let mut source = BufReader::new(file.take(range.end - range.start));
    let (mut record, mut position) = (Vec::new(), range.start);
    loop {
        let allowed = (limit + 1).saturating_sub(record.len()) as u64;
        let count = source.by_ref().take(allowed).read_until(b'"', &mut record)?;
        if count == 0 {
            return Ok((record.len() <= limit).then_some(record));
        }
        position += count as u64;
        if DATA_KEYS.iter().any(|key| record.ends_with(key)) {
            if record.ends_with(br#"_url":""#) {
                position += source.by_ref().take(64).read_until(b',', &mut record)? as u64;
            }
            let with_quote = source.skip_until(b'"')? as u64;
            record
                .extend(format!("{LEFT_AT}{position}+{}\"", with_quote.saturating_sub(1)).bytes());
            position += with_quote;
        }
    }
}
