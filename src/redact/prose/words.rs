//! Reads a sentence word by word, in scripts with and without spaces.

use crate::redact::slices::{SAMPLE_BYTES, head, is_one_of, is_unspaced_script, skip_blanks};

#[derive(Clone, Copy)]
pub struct ProseWord<'a> {
    /// Without quotes or the punctuation around it. A sign such as `:` or `/` is a word too.
    pub text: &'a str,
    pub is_quoted: bool,
    /// The text after it and its quotes.
    pub rest: &'a str,
}

#[rustfmt::skip]
const QUOTES: &[(char, &str)] = &[
    ('"', "\""), ('\'', "'"), ('`', "`"), ('「', "」"), ('『', "』"), ('“', "”"), ('„', "“”"),
    ('‘', "’"), ('«', "»"), ('【', "】"),
];

/// Punctuation that a password at the end of a clause is not taken to include.
const CLOSERS: [char; 8] = ['.', ',', ':', ';', '?', ')', '*', '\''];

/// Signs and words after which a sentence gives the value.
#[rustfmt::skip]
pub const LINKS: &[&str] = &[
    ":", "：", "=", "＝", "-", "–", "—", "->", "=>", "→", "is", "are", "was", "it's", "to", "be", "é", "era",
    "es", "és", "sería", "est", "c'est", "ist", "lautet", "è", "e'", "jest", "je", "är", "er", "on",
    "este", "adalah", "ialah", "yaitu", "là", "la", "это", "це", "είναι", "هي", "هو", "היא",
];

/// Links that count only after an English or Portuguese name, because other languages use these
/// words otherwise.
pub const NAME_LINKS: &[&str] = &["as", "becomes", "eh", "para", "pra", "será", "ficou", "|"];

/// Links that end a run of text in a script that has no spaces.
pub const UNSPACED_LINKS: &[&str] =
    &["是", "为", "為", "成", "は", "が", "を", "는", "은", "가", "를", "คือ"];

/// Words that may stand between a link and the value: "is now", "ist jetzt".
#[rustfmt::skip]
pub const ADVERBS: &[&str] = &[
    "now", "still", "just", "ahora", "agora", "maintenant", "jetzt", "ora", "nu", "teraz", "теперь",
    "(", "*", "、", "s", "'", "\n", "\r",
];

/// Words after "password" that go on about the password itself. Any other plain word is taken for a
/// noun, as in "the password column".
#[rustfmt::skip]
const CONTINUATIONS: &[&str] = &[
    "for", "from", "with", "that", "which", "you", "they", "there", "here", "has", "had", "should",
    "will", "would", "got", "changed", "became", "remains", "stays", "being", "itself", "again",
    "too", "btw", "used", "value", "below", "today", "and", "nova", "atual", "foi",
];

/// Words before the user of a pair: "log in as".
pub const USER_LEADS: &[&str] =
    &["as", "with", "using", "como", "com", "con", "als", "mit", "jako", "("];

impl<'a> ProseWord<'a> {
    /// The first word in `text`.
    pub fn read(text: &'a str) -> Option<Self> {
        let text = skip_blanks(text);
        let near = head(text, SAMPLE_BYTES);
        let first = near.chars().next()?;
        let inner = &near[first.len_utf8()..];
        if let Some((_, closers)) = QUOTES.iter().find(|(opener, _)| *opener == first)
            && let Some((quoted, closer)) = inner
                .char_indices()
                .find(|&(_, c)| closers.contains(c) || c.is_ascii_whitespace())
                .filter(|(_, c)| !c.is_ascii_whitespace())
        {
            let rest = &text[first.len_utf8() + quoted + closer.len_utf8()..];
            return Some(Self { text: &inner[..quoted], is_quoted: true, rest });
        }
        let is_ideograph = |c: char| is_unspaced_script(c) && (c.is_alphabetic() || c < '\u{1000}');
        let length = if is_ideograph(first) {
            near.find(|c| !is_ideograph(c)).unwrap_or(near.len())
        } else if is_in_word(first) && !CLOSERS.contains(&first) && !"(=/".contains(first) {
            spaced_word(near).len()
        } else {
            first.len_utf8()
        };
        (length + 4 < SAMPLE_BYTES).then(|| Self {
            text: &text[..length],
            is_quoted: false,
            rest: &text[length..],
        })
    }

    pub fn precedes_link(&self) -> bool {
        Self::read(self.rest).is_some_and(|next| is_one_of(next.text, LINKS))
    }

    pub fn is_noun(&self) -> bool {
        let is_plain = self.text.len() > 2 && self.text.bytes().all(|b| b.is_ascii_lowercase());
        is_plain
            && ![LINKS, NAME_LINKS, ADVERBS, CONTINUATIONS]
                .iter()
                .any(|it| is_one_of(self.text, it))
    }

    /// Whether the clause ends after this word, or goes on in a script that has no spaces.
    pub fn ends_clause(&self) -> bool {
        !skip_blanks(self.rest).starts_with(|c: char| c.is_alphanumeric() && !is_unspaced_script(c))
    }
}

pub fn is_in_word(c: char) -> bool {
    match c {
        '"' | '`' => false,
        '!'..='~' => true,
        '\u{0900}'..='\u{0dff}' => c != '।',
        _ => c.is_alphanumeric() && !is_unspaced_script(c),
    }
}

fn spaced_word(text: &str) -> &str {
    let word = &text[..text.find(|c| !is_in_word(c)).unwrap_or(text.len())];
    let word = word.split_once("\\n").filter(|(line, _)| !line.is_empty()).map_or(word, |it| it.0);
    // `ops:X` and `ops/X` are three words each, but an address or a path is one.
    let name = word.split_once([':', '/']).filter(|(name, value)| {
        let is_base64 =
            word.len() >= 20 && name.contains(char::is_uppercase) && !word.contains(':');
        let is_mixed = name.contains(char::is_uppercase) && name.contains(char::is_numeric);
        is_user_name(name) && !value.contains([':', '/']) && !is_base64 && !is_mixed
    });
    name.map_or(word, |(name, _)| name).trim_end_matches(CLOSERS)
}

pub fn is_user_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic)
        && word.chars().all(|c| c.is_alphanumeric() || "._-@+".contains(c))
}
