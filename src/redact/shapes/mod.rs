//! Tests that tell a secret from a placeholder, code, a path or plain words, by the value alone.

pub mod passwords;
pub mod prefixes;
pub mod randomness;

use self::prefixes::split_prefix;
use self::randomness::may_be_generated;
use super::MASK;
use super::slices::{
    SAMPLE_BYTES, contains, head, is_base64_byte, is_one_of, is_slug_byte, is_word_byte, leading,
};

#[rustfmt::skip]
const STAND_INS: &[&str] = &[
    "null", "none", "nil", "undefined", "true", "false", "yes", "no", "on", "off", "empty", "unset",
    "required", "optional", "string", "str", "todo", "tbd", "n/a", "password", "passwd", "pass",
    "pwd", "senha", "token", "bearer", "basic", "hidden", "masked", "include", "same-origin",
];

#[rustfmt::skip]
const STAND_IN_WORDS: &[&str] = &[
    "your", "example", "placeholder", "redacted", "here", "insert", "replace", "sua", "seu", "aqui",
];

/// Whether `value` is a placeholder, a location or a sentence, and so is no secret.
pub fn is_ordinary(value: &str) -> bool {
    is_placeholder(value) || is_location(value) || is_sentence(value)
}

/// Whether `value` only marks where a secret goes or says where it comes from.
pub fn is_placeholder(value: &str) -> bool {
    let value = head(value, SAMPLE_BYTES);
    let is_wrapped = |open, close| value.starts_with(open) && value.ends_with(close);
    let is_variable =
        value.strip_prefix('\\').unwrap_or(value).strip_prefix('$').is_some_and(|name| {
            let word = leading(name, is_word_byte);
            let is_name = word.len() <= 1 || is_words(word) || !has(word, u8::is_ascii_lowercase);
            is_name && !name.starts_with("2") || name == "2"
        });
    !value.chars().any(char::is_alphanumeric)
        || is_variable
        || [MASK, "${", "$(", "{{", "#{", "%(", "<%", "***", "...", "…", "-----"]
            .iter()
            .any(|mark| value.contains(mark))
        || [('{', '}'), ('[', ']'), ('(', ')'), ('%', '%'), ('<', '>')]
            .iter()
            .any(|&(open, close)| is_wrapped(open, close))
        || value.strip_prefix(['<', '{']).is_some_and(is_words)
        || matches!(value.as_bytes(), [b'%', _] | [b'%', b's' | b'v', b':' | b'\\' | b'%', ..])
        || is_one_of(value, STAND_INS)
        || is_filler(value)
        || (is_words(value) && value.split(['-', '_', ' ']).any(|w| is_one_of(w, STAND_IN_WORDS)))
}

/// Whether `value` is padded the way documentation writes a token.
pub fn is_filler(value: &str) -> bool {
    let is_repeat = |bytes: &[u8; 6]| [b"xxxxxx", b"XXXXXX"].contains(&bytes);
    value.as_bytes().array_windows().any(is_repeat)
        || value.bytes().all(|b| matches!(b, b'x' | b'X' | b'0' | b'-'))
        || value.ends_with("EXAMPLE")
        || value.ends_with("EXAMPLEKEY")
}

pub fn has(value: &str, test: fn(&u8) -> bool) -> bool {
    value.as_bytes().iter().any(test)
}

pub fn is_hex(value: &str) -> bool {
    value.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-')
}

/// A count, a version, a time or a port mapping.
pub fn is_number(value: &str) -> bool {
    const TYPES: [&str; 11] =
        ["u16", "u32", "u64", "i16", "i32", "i64", "usize", "ULL", "ull", "UL", "L"];
    let value = TYPES.iter().find_map(|kind| value.strip_suffix(kind)).unwrap_or(value);
    let value = value.trim_end_matches('_');
    let digits = value.strip_prefix("0x").filter(|hex| hex.len() <= 16 && is_hex(hex));
    digits.is_some() || value.bytes().all(|b| b.is_ascii_digit() || b".:-_,/%^~".contains(&b))
}

/// Technical terms that are usually followed by digits, as in `sha256`.
#[rustfmt::skip]
pub const NUMBERED_WORDS: &[&str] = &[
    "sha", "md", "base", "utf", "aes", "rsa", "argon", "pbkdf", "oauth", "hs", "rs", "es", "ed", "x",
    "u", "i", "f", "v", "s", "p", "b", "int", "uint", "float", "pkcs", "ipv", "http", "tls", "arg",
];

/// Whether `value` reads as words, in any case style, and not as a password or a generated token.
pub fn is_words(value: &str) -> bool {
    let is_padded = value.len() >= 12 && value.ends_with("==") && value.bytes().all(is_base64_byte);
    !is_padded
        && value.split(|c: char| !c.is_alphanumeric()).all(|part| {
            let (letters, rest) = part.split_at(part.find(char::is_numeric).unwrap_or(part.len()));
            let (number, tail) = rest.split_at(leading(rest, |b| b.is_ascii_digit()).len());
            // A type's name may go on after its number, as `Uint8Array` and `Ed25519Key` do.
            let is_type =
                letters.len() > 1 && tail.len() >= 3 && tail.starts_with(char::is_uppercase);
            number.len() <= 5
                && (number.is_empty() || letters.is_empty() || is_one_of(letters, NUMBERED_WORDS))
                && (tail.is_empty() || is_type && !has(tail, u8::is_ascii_digit))
                && [letters, tail].iter().all(|it| it.len() < 12 || !may_be_generated(it))
        })
}

/// Whether `value` is long, and changes often between digits, capitals and small letters. This is a
/// loose test for a value that already has a telling name; `randomness` has the strict ones.
pub fn is_random(value: &str) -> bool {
    let is_token_byte = |b: u8| is_slug_byte(b) || b"+/=.~%:|,".contains(&b);
    if value.len() < 16 || !value.bytes().all(is_token_byte) || is_filler(value) {
        return false;
    }
    let class = |b: &u8| (b.is_ascii_digit(), b.is_ascii_uppercase());
    let pairs =
        value.as_bytes().array_windows().filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    // A capital that opens a word is no change.
    let changes = pairs.filter(|[a, b]| {
        class(a) != class(b) && !(a.is_ascii_uppercase() && b.is_ascii_lowercase())
    });
    let changes = changes.count();
    let is_type_name = value.ends_with("Token") || value.ends_with("Key");
    changes >= 3 && changes * 8 >= value.len().min(64) && !is_words(value) && !is_type_name
}

/// Whether `value` is random, and not in the way of a hash, a UUID or a map's key.
pub fn is_key(value: &str) -> bool {
    is_random(value) && !is_hex(split_prefix(value).1) && !value.contains([':', '.'])
}

/// Whether `value` has what people add to a word to make a password of it.
pub fn is_decorated_word(value: &str) -> bool {
    let has_symbol = value
        .trim_start_matches(['!', '*', '&', '@', '#'])
        .contains(['!', '@', '#', '$', '%', '^', '*', '&', '+']);
    value.len() >= 5
        && value.chars().any(char::is_alphabetic)
        && (has_symbol || has_loose_number(value) || !is_words(value))
}

/// Whether a number is tacked on to a word, as in `tulip-88`, and not as in `aes-256` or `key2`.
pub fn has_loose_number(value: &str) -> bool {
    let parts = || value.split(['_', '-', '.']);
    parts().zip(parts().skip(1)).any(|(word, number)| {
        let is_word = word.len() >= 4 && word.bytes().all(|b| b.is_ascii_alphabetic());
        is_word
            && !is_one_of(word, NUMBERED_WORDS)
            && number.len() >= 2
            && number.bytes().all(|b| b.is_ascii_digit())
    })
}

/// A path, a file's name or an address: where a secret is, not the secret.
pub fn is_location(value: &str) -> bool {
    const EXTENSIONS: &[&str] = &[
        "pem", "key", "json", "txt", "yaml", "yml", "toml", "env", "p12", "rs", "py", "js", "ts",
        "go",
    ];
    let file = value.split(':').next().unwrap_or(value);
    value.contains("://")
        // An account or a contract on a blockchain.
        || value.strip_prefix("0x").is_some_and(|hex| hex.len() == 40 && is_hex(hex))
        || ["./", "../", "~/", "arn:", "env:", "file:", "vault:"]
            .iter()
            .any(|start| value.starts_with(start))
        || value.get(1..3) == Some(":\\")
        || (value.contains('/')
            && !is_random(value)
            && value.bytes().all(|b| is_slug_byte(b) || b"/.".contains(&b))
            && (value.starts_with('/') || is_words(value)))
        || file.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

/// An e-mail address or a `user@host`.
pub fn is_address(text: &str) -> bool {
    text.split_once('@')
        .is_some_and(|(_, host)| host.contains('.') || host.starts_with("localhost"))
}

/// Whether unquoted `value` is an expression or a type: `next()`, `env["X"]`, `self.pw2`, `&buf`.
pub fn is_code(value: &str) -> bool {
    if value.bytes().all(is_base64_byte) && is_random(value) {
        return false;
    }
    let value = value.trim_start_matches(['&', '*', '!', '@', ':', '(', '-', '+', '.']);
    let name = leading(value, is_word_byte);
    let rest = &value[name.len()..];
    if name.is_empty() {
        return rest.starts_with(['[', '{', '<', '|', '>', '=', '/', '\\']);
    }
    if name.starts_with(|c: char| c.is_ascii_digit())
        || (is_random(name) && !rest.starts_with("()"))
    {
        return false;
    }
    let is_member = ["?.", "!.", ".", "->", "::"].iter().any(|dot| {
        rest.strip_prefix(dot).is_some_and(|member| {
            let first = leading(member, is_word_byte);
            let is_plain = member.bytes().all(|b| is_word_byte(b) || b".:?!".contains(&b));
            let is_name = !first.is_empty() && !is_random(first);
            (is_name
                && (is_plain || member.contains(['(', '[', '<']))
                && (is_words(name) || is_words(first)))
                || member.starts_with('<')
        })
    });
    let is_call = rest.trim_start_matches('!').starts_with(['(', '[', '{', '<'])
        && (is_words(name) || name.contains('_') || rest.ends_with([')', ']', '>', '(', '[', '{']));
    is_member
        || is_call
        || (name.contains('_')
            && rest.is_empty()
            && !has_loose_number(name)
            && name.split('_').all(is_identifier_part))
}

/// A word with at most a small number after it, as in `key2`.
pub fn is_identifier_part(part: &str) -> bool {
    is_words(part.strip_suffix(|c: char| c.is_ascii_digit()).unwrap_or(part))
        && !part.ends_with("123")
}

/// Whether `value` is a message or a label, as opposed to a passphrase.
pub fn is_sentence(value: &str) -> bool {
    #[rustfmt::skip]
    const GLUE: &[&str] = &[
        "is", "the", "a", "to", "be", "not", "must", "or", "of", "for", "invalid", "de", "não", "é",
    ];
    value.contains(' ')
        && (value.starts_with([' ', ',', ')', ';'])
            || value.ends_with(' ')
            || (is_words(value)
                && (value.starts_with(char::is_uppercase)
                    || mentions_secret(value)
                    || value.split(' ').any(|word| is_one_of(word, GLUE)))))
}

/// Whether `value` has a word for a secret in it, as the name of a variable or a field does.
pub fn mentions_secret(value: &str) -> bool {
    ["pass", "pwd", "secret", "token", "key", "cred", "senha"]
        .iter()
        .any(|word| contains(value, word))
}
