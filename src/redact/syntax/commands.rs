//! Passwords that well-known programs take through short flags, or none.

use std::iter::successors;

use crate::redact::shapes::passwords::{Likeness, is_numbered_phrase, likeness};
use crate::redact::slices::{
    SAMPLE_BYTES, Span, head, is_slug_byte, is_word_byte, leading, skip_blanks, span_of,
    starts_word,
};
use crate::redact::value::Value;
use crate::redact::{names, shapes};

pub struct Rule {
    /// How the program's name starts, so that `mysql` covers `mysqldump`.
    pub program: &'static str,
    flags: &'static [&'static str],
    takes: Takes,
}

/// How a program is given its secret.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Password,
    /// Only with no space after the flag: in `mysql -p shop`, the word is a database.
    AttachedPassword,
    /// A value that counts only if it looks like a password, because the flag has other uses or the
    /// program's name occurs in prose.
    LikelyPassword,
    /// `user:password`
    Login,
    Cookies,
    /// The last word that it prints, if that goes to a program that reads a password or into a file
    /// named for one.
    Piped,
    /// Each `name=value`, since the command stores secrets.
    NamedValues,
    /// A password among its operands, which only its shape tells from the others.
    Anywhere,
    /// With `-b`, the operand after a file and a user.
    AfterFileAndUser,
}

/// What shows that a program reads a password from its input.
const READS_PASSWORD: &[&str] = &[
    "--password-stdin",
    "--passphrase-fd",
    "--with-token",
    "gh secret set",
    "secret put",
    "sudo -S",
    "chpasswd",
    "kinit",
];

const fn rule(program: &'static str, flags: &'static [&'static str], takes: Takes) -> Rule {
    Rule { program, flags, takes }
}

pub const RULES: &[Rule] = &[
    rule("curl", &["-u", "-U", "--user", "--proxy-user"], Takes::Login),
    rule("curl", &["-b", "--cookie"], Takes::Cookies),
    rule("http", &["-a", "--auth"], Takes::Login),
    rule("mysql", &["-p"], Takes::AttachedPassword),
    rule("mariadb", &["-p"], Takes::AttachedPassword),
    rule("mongo", &["-p"], Takes::Password),
    rule("sshpass", &["-p"], Takes::Password),
    rule("redis-cli", &["-a"], Takes::Password),
    rule("sqlcmd", &["-P"], Takes::Password),
    rule("ldap", &["-w"], Takes::Password),
    rule("docker login", &["-p"], Takes::Password),
    rule("podman login", &["-p"], Takes::Password),
    rule("az login", &["-p"], Takes::Password),
    rule("gh secret", &["-b", "--body"], Takes::Password),
    rule("echo", &[], Takes::Piped),
    rule("printf", &[], Takes::Piped),
    rule("ssh-keygen", &["-N", "-P"], Takes::Password),
    rule("htpasswd", &[], Takes::AfterFileAndUser),
    rule("mosquitto_passwd", &[], Takes::AfterFileAndUser),
    rule("rabbitmqctl", &[], Takes::Anywhere),
    rule("net use", &[], Takes::Anywhere),
    rule("setx ", &[], Takes::Anywhere),
    rule("setenv ", &[], Takes::Anywhere),
    rule("ConvertTo-SecureString", &[], Takes::Anywhere),
    rule("cmdkey", &["/pass:"], Takes::Password),
    rule("sqlplus", &[], Takes::Anywhere),
    rule("sqlldr", &[], Takes::Anywhere),
    rule("expdp", &[], Takes::Anywhere),
    rule("impdp", &[], Takes::Anywhere),
    rule("user-secrets set", &[], Takes::Anywhere),
    rule("unzip", &["-P"], Takes::Password),
    rule("zip ", &["-P"], Takes::LikelyPassword),
    rule("7z ", &["-p"], Takes::AttachedPassword),
    rule("snmp", &["-c", "-A", "-X"], Takes::LikelyPassword),
    rule("openssl", &["-k", "-K", "-hmac"], Takes::LikelyPassword),
    rule("secretsmanager", &["--secret-string"], Takes::Password),
    rule("secrets set", &[], Takes::NamedValues),
    rule("create secret", &[], Takes::NamedValues),
    rule("vault kv put", &[], Takes::NamedValues),
];

/// Adds the secrets of the command that starts at `at`. Each rule notes in `read_to` how far it
/// has read, so that no stretch is read twice.
pub fn find(text: &str, at: usize, read_to: &mut [usize; RULES.len()], spans: &mut Vec<Span>) {
    if !starts_word(text, at) {
        return;
    }
    for (rule, read_to) in RULES.iter().zip(read_to) {
        if at < *read_to || !text[at..].starts_with(rule.program) {
            continue;
        }
        let rest = &text[at + rule.program.trim_end().len()..];
        let mut rest = &rest[leading(head(rest, 16), |b| is_word_byte(b) || b == b'-').len()..];
        if rule.takes == Takes::AfterFileAndUser {
            spans.extend(batch_password(rest).map(|secret| span_of(text, secret)));
        }
        while let Some(word) = next_word(rest) {
            let secret = rule.secret(word);
            spans.extend(secret.map(|secret| span_of(text, secret)));
            rest = &word[word_length(word)..];
            // What follows belongs to the program that sshpass runs, as in `ssh -p 22`.
            if rule.program == "sshpass" {
                break;
            }
        }
        *read_to = text.len() - rest.len();
    }
}

/// The text from the command's next word on, if it has one.
fn next_word(rest: &str) -> Option<&str> {
    let mut word = skip_blanks(rest);
    while let Some(next) = ["\\\n", "\\\r\n"].iter().find_map(|join| word.strip_prefix(join)) {
        word = skip_blanks(next);
    }
    let is_over = word.is_empty() || word.starts_with(['\n', '\r', '|', '&', ';']);
    (word.len() < rest.len() && !is_over).then_some(word)
}

fn word_length(word: &str) -> usize {
    let mut quote = None;
    let mut bytes = word.bytes().enumerate();
    while let Some((i, b)) = bytes.next() {
        match (quote, b) {
            (None, b' ' | b'\t' | b'\n' | b'\r' | b';' | b'|') => return i,
            (None, b'"' | b'\'') => {
                // An apostrophe in prose must not swallow the commands after it.
                let is_in_word = word[..i].ends_with(|c: char| c.is_alphabetic()) && i > 2;
                quote = Some(b).filter(|_| !is_in_word);
            }
            (Some(b'"'), b'\\') => drop(bytes.next()),
            (Some(open), _) if open == b => quote = None,
            _ => {}
        }
    }
    word.len()
}

fn flag_letters(word: &str) -> &str {
    leading(head(word.strip_prefix('-').unwrap_or_default(), 8), |b| b.is_ascii_alphabetic())
}

fn batch_password(command: &str) -> Option<&str> {
    let words = successors(next_word(command), |word| next_word(&word[word_length(word)..]));
    let words = words.skip_while(|word| !word.starts_with('-'));
    let letters: String = words.clone().map(flag_letters).collect();
    // A number after a flag is the hashing cost. With `-n` the result is printed, so no file is
    // named.
    let mut operands = words.skip_while(|it| it.starts_with(|c: char| c == '-' || c.is_numeric()));
    let password = Value::read(operands.nth(if letters.contains('n') { 1 } else { 2 })?).whole();
    (letters.contains('b') && !shapes::is_placeholder(password)).then_some(password)
}

fn may_be_secret(value: &str) -> bool {
    (likeness(value) >= Likeness::Fair || is_numbered_phrase(value) || shapes::is_random(value))
        && !shapes::is_location(value)
}

/// Whether the word that `text` opens with is printed for something that takes a secret.
fn is_piped_to_secret_reader(text: &str) -> bool {
    let line =
        head(skip_blanks(&text[word_length(text)..]), 200).lines().next().unwrap_or_default();
    if let Some(program) = line.strip_prefix('|') {
        return READS_PASSWORD.iter().any(|sign| program.contains(sign));
    }
    let Some(target) = line.strip_prefix(">>").or(line.strip_prefix('>')).map(skip_blanks) else {
        return false;
    };
    let (file, later) = target.split_at(word_length(target));
    let name = file.rsplit('/').next().unwrap_or(file);
    let is_named = name.split('.').any(names::suggests_secret) || name.ends_with("_pass");
    let flag = later.split_once(file).and_then(|(before, _)| before.split_whitespace().next_back());
    (is_named || flag.is_some_and(|it| it.starts_with('-') && shapes::mentions_secret(it)))
        && may_be_secret(Value::read(text).sample)
}

impl Rule {
    fn secret<'a>(&self, word: &'a str) -> Option<&'a str> {
        if self.takes == Takes::NamedValues {
            let word = word.strip_prefix("--from-literal=").unwrap_or(word);
            let name = leading(word, is_slug_byte);
            let value = word[name.len()..].strip_prefix('=').filter(|_| !name.starts_with('-'))?;
            return Some(Value::read(value).whole()).filter(|value| may_be_secret(value));
        }
        if self.takes == Takes::Anywhere {
            let value = Value::read(word).sample;
            // Oracle's `user/password@host`.
            let login = value.rsplit_once('@').and_then(|(login, _)| login.split_once('/'));
            let password = login.map_or(value, |(_, password)| password);
            return (likeness(password) >= Likeness::Good).then_some(password);
        }
        let piped =
            Some(word).filter(|word| self.takes == Takes::Piped && is_piped_to_secret_reader(word));
        let argument = piped.or(self.flags.iter().find_map(|flag| {
            // `-u` may end a cluster, as in `-fsSLu`.
            let letters = flag_letters(word);
            let cluster = word.get(1 + letters.len()..).filter(|rest| {
                self.takes == Takes::Login && letters.ends_with(&flag[1..]) && rest.starts_with(' ')
            });
            let rest = word.strip_prefix(flag).or(cluster)?;
            match rest.as_bytes().first()? {
                b' ' | b'\t' => Some(skip_blanks(rest))
                    .filter(|next| self.takes != Takes::AttachedPassword && !next.starts_with('-')),
                b'=' => rest.get(1..),
                _ => Some(rest).filter(|_| !flag.starts_with("--")),
            }
        }))?;
        let value = Value::read(argument).whole();
        let secret = match self.takes {
            Takes::Piped if head(word, SAMPLE_BYTES).contains("chpasswd") => {
                value.split_once(':')?.1
            }
            Takes::LikelyPassword => Some(value).filter(|value| may_be_secret(value))?,
            // `docker run --name mysql -p3306:3306` publishes a port.
            Takes::AttachedPassword if value.contains(':') && shapes::is_number(value) => "",
            Takes::Login => match value.split_once(':')? {
                (key, "") if shapes::is_random(key) => key,
                (_, password) => password,
            },
            Takes::Cookies => super::cookies::secrets_in(value)?,
            _ => value,
        };
        (!shapes::is_placeholder(secret)).then_some(secret)
    }
}
