//! Secrets given to a name: in env files, JSON, YAML, TOML, XML, code, flags and headers.

use crate::redact::names::{Holds, Name};
use crate::redact::prose::labels;
use crate::redact::shapes;
use crate::redact::slices::{
    SAMPLE_BYTES, Span, after, ends_line, ends_with, head, is_one_of, is_slug_byte, is_word_byte,
    leading, skip_blanks, span_of, tail,
};
use crate::redact::value::Value;

/// How a value is joined to its name, which says whether an unquoted word is text or a variable.
#[derive(Clone, Copy, PartialEq)]
enum Binding {
    /// `NAME=value`, `--flag value`, `?name=value`, `<name>value<`
    Literal,
    /// `name=value`
    Tight,
    /// `name = value`
    Spaced,
    /// `name: value`
    Colon,
    /// `setName(value)`, `("name", value)`, `name == value`
    Beside,
}

/// The secret given to `name`. `cookies_read_to` records the end of the last list of cookies, so
/// that a long list is read only once.
pub fn find(text: &str, name: &Name, cookies_read_to: &mut usize) -> Option<Span> {
    let bound = binding(name);
    if name.holds == Holds::WalletWords {
        return wallet_words(bound.map_or(name.rest, |it| it.1)).map(|it| span_of(text, it));
    }
    let (binding, rest) = bound?;
    let secret = if name.holds == Holds::Authorization {
        authorization(rest)
    } else if name.holds == Holds::Cookies
        && name.before.len() >= *cookies_read_to
        && let Some(list) = cookie_list(rest)
    {
        *cookies_read_to = span_of(text, list).end;
        super::cookies::secrets_in(list)
    } else {
        let value = Value::read(unwrap_constructor(rest));
        login_pair(name, rest).or_else(|| is_secret(name, binding, value).then(|| value.whole()))
    };
    secret.map(|secret| span_of(text, secret))
}

/// How the name is joined to a value, and the text from that value on.
fn binding<'a>(name: &Name<'a>) -> Option<(Binding, &'a str)> {
    let closers = leading(head(name.rest, 4), |b| b"\\\"'`]*".contains(&b));
    let closed = &name.rest[closers.len()..];
    let rest = skip_blanks(closed);
    let is_tight = rest.len() == closed.len();
    if let Some(rest) = value_field(rest) {
        return Some((Binding::Literal, rest));
    }
    match rest.as_bytes() {
        [b':', b':', ..] | [b':', b'/', ..] => None,
        [b'=' | b'!', b'=', ..] => {
            Some((Binding::Beside, skip_blanks(rest[2..].trim_start_matches('='))))
        }
        [b':' | b'?', b'=', ..] | [b'=', b'>', ..] => {
            Some((Binding::Spaced, skip_blanks(&rest[2..])))
        }
        // A default in the shell: `${PASSWORD:-hunter2}`.
        [b':', b'-', ..] if name.before.ends_with("${") => Some((Binding::Literal, &rest[2..])),
        [b':', b'+' | b'?', ..] if name.before.ends_with("${") => None,
        [b'=', ..] if is_tight => {
            let is_literal =
                name.is_upper_case() || name.is_flag() || name.before.ends_with(['?', '&', ';']);
            Some((if is_literal { Binding::Literal } else { Binding::Tight }, &rest[1..]))
        }
        [b'=', ..] => Some((Binding::Spaced, on_next_line(skip_blanks(&rest[1..])))),
        [b':', ..] => {
            let rest = skip_blanks(rest[1..].strip_prefix("**").unwrap_or(&rest[1..]));
            Some(
                after_type(rest)
                    .map_or((Binding::Colon, on_next_line(rest)), |rest| (Binding::Spaced, rest)),
            )
        }
        [b'>', ..] if name.before.ends_with('<') || closers == "\"" => {
            let content = &rest[1..];
            Value::read(content).rest().starts_with("</").then_some((Binding::Literal, content))
        }
        [b',', ..] if !closers.is_empty() => Some((Binding::Beside, skip_blanks(&rest[1..]))),
        [b'(', ..] if is_tight => Some((Binding::Beside, &rest[1..])),
        [b'-', ..] => None,
        _ if name.text.starts_with("--") && !is_tight && closers.is_empty() => {
            Some((Binding::Tight, rest))
        }
        _ => None,
    }
}

/// The value in a pair of fields, as in `name: DB_PASSWORD` then `value: x`.
fn value_field(rest: &str) -> Option<&str> {
    let gap = leading(head(rest, 64), |b| b.is_ascii_whitespace() || b == b',' || b == b'"');
    let rest = after(&rest[gap.len()..], "value")?;
    rest.trim_start_matches('"').strip_prefix([':', '=']).map(skip_blanks)
}

/// The value in `name: &str = value`.
fn after_type(rest: &str) -> Option<&str> {
    let kind = leading(head(rest, 40), |b| is_word_byte(b) || b" &'[]<>|.".contains(&b));
    rest[kind.len()..].strip_prefix("= ").filter(|_| kind.ends_with(' '))
}

/// Follows a YAML block marker, or a formatter's line break before a string.
fn on_next_line(rest: &str) -> &str {
    let marker = leading(head(rest, 2), |b| b"|>-(".contains(&b));
    let gap = leading(head(&rest[marker.len()..], SAMPLE_BYTES), |b| b.is_ascii_whitespace());
    let next = &rest[marker.len() + gap.len()..];
    let value = Value::read(next);
    let is_key = value.rest().trim_start_matches(['"', '\'']).starts_with(':');
    let stands_alone = ends_line(value.rest())
        && shapes::is_random(value.sample)
        && !value.sample.trim_end_matches('=').contains(['=', ':']);
    let is_value =
        marker.starts_with(['|', '>']) || (!is_key && (value.is_quoted() || stands_alone));
    if gap.contains('\n') && is_value { next } else { rest }
}

/// The string in `Some("x")` and the like.
fn unwrap_constructor(rest: &str) -> &str {
    let constructors = ["Some(", "String::from(", "SecretStr(", "[]byte(", "Buffer.from("];
    let inner = constructors.iter().find_map(|constructor| rest.strip_prefix(constructor));
    inner.filter(|inner| Value::read(inner).is_quoted()).unwrap_or(rest)
}

fn is_secret(name: &Name, binding: Binding, value: Value) -> bool {
    let text = value.sample;
    let is_quoted = value.is_quoted();
    let looks_secret = match name.holds {
        _ if binding == Binding::Beside && !is_quoted => false,
        Holds::SecretIfKey => {
            binding != Binding::Beside
                && text.len() >= 20
                && text.contains(char::is_uppercase)
                && shapes::is_key(text)
        }
        Holds::SecretIfRandom
            if binding == Binding::Spaced && !is_quoted && shapes::is_number(text) =>
        {
            false
        }
        Holds::SecretIfRandom | Holds::Cookies => {
            let is_variable = name.is_upper_case() && name.text.ends_with("_TOKEN");
            shapes::is_random(text)
                || (is_variable
                    && binding == Binding::Literal
                    && text.len() >= 12
                    && is_plain_secret(name, binding, value))
                || ((is_variable || name.is_flag())
                    && text.len() >= 8
                    && shapes::is_decorated_word(text))
        }
        _ if binding == Binding::Beside => {
            shapes::is_decorated_word(text) && !shapes::is_code(text)
        }
        _ if shapes::is_number(text) => {
            let is_constant = binding == Binding::Spaced && name.text.contains('_');
            let shortest = if is_quoted || binding == Binding::Literal { 4 } else { 6 };
            (is_quoted || !is_constant)
                && text.len() >= shortest
                && text.bytes().all(|b| b.is_ascii_digit())
        }
        _ => {
            text.len() >= 4
                && (shapes::is_decorated_word(text) || is_plain_secret(name, binding, value))
        }
    };
    // `ENV=value` is never an expression, unless it is a keyword argument that looks one up.
    let may_be_code = !is_quoted
        && (binding != Binding::Literal || text.contains(['(', '[']) || text.contains(".env"));
    let is_code = || may_be_code && shapes::is_code(text) || is_numbered_variable(binding, value);
    looks_secret
        && !shapes::is_ordinary(text)
        && !is_code()
        && !is_test_result(name, binding, value)
}

/// Whether a value made of plain words is a weak secret, and not a variable, a type or a label.
fn is_plain_secret(name: &Name, binding: Binding, value: Value) -> bool {
    #[rustfmt::skip]
    const NOT_VALUES: &[&str] = &[
        "bytes", "bool", "boolean", "number", "text", "unknown", "object", "missing", "invalid",
        "incorrect", "wrong", "expired", "changed", "failed", "passed", "error", "inherit", "write",
        "read", "value", "self", "auto", "default", "enabled", "disabled", "prompt", "stdin",
    ];
    let text = value.sample;
    let letters = |text: &'_ str| text.to_ascii_lowercase().replace(['_', '-', '.'], "");
    let is_variable_name = text.contains('_') && !text.bytes().any(|b| b.is_ascii_lowercase());
    let repeats_name = letters(name.text).ends_with(&letters(text)) && text != "secret";
    let is_caption = binding != Binding::Literal && labels::is_label(text);
    if is_variable_name || repeats_name || is_one_of(text, NOT_VALUES) || is_caption {
        return false;
    }
    let names_a_secret = shapes::mentions_secret(text);
    if name.holds == Holds::Credential
        && (text.len() < 8 || letters(text).ends_with(&letters(name.text)))
    {
        return false;
    }
    if value.is_quoted() {
        let spaces = text.matches(' ').count();
        return spaces == 0 || (spaces > 1 && name.holds == Holds::Password);
    }
    let is_phrase = text.matches('-').count() > 1;
    let is_word = text
        .bytes()
        .all(|b| b.is_ascii_lowercase() || b == b'-' || is_phrase && b.is_ascii_digit());
    let is_setting = is_word && ends_line(value.rest());
    match binding {
        Binding::Literal => true,
        Binding::Colon if name.is_upper_case() => is_setting,
        Binding::Colon => is_setting && name.opens_line() && !names_a_secret,
        Binding::Tight if name.is_flag() => {
            let is_mentioned =
                ["the ", "and ", "or "].iter().any(|word| name.before.ends_with(word));
            is_word && !is_mentioned && (ends_line(value.rest()) || value.rest().starts_with(" -"))
        }
        Binding::Tight => is_word && !names_a_secret && !value.rest().starts_with([',', ')']),
        Binding::Spaced => is_setting && name.is_in_section(),
        Binding::Beside => false,
    }
}

/// Whether the value is another variable, as in the `password2 = password1` of a sign-up form.
fn is_numbered_variable(binding: Binding, value: Value) -> bool {
    let is_in_code = binding == Binding::Spaced || value.rest().starts_with([',', ')', ';']);
    let text = value.sample;
    is_in_code
        && !value.is_quoted()
        && text.bytes().all(is_word_byte)
        && shapes::mentions_secret(text)
        && shapes::is_identifier_part(text)
}

/// Whether this is a line of a report, such as `pass: 1200` or `src/secret:10:x`.
fn is_test_result(name: &Name, binding: Binding, value: Value) -> bool {
    let is_bare_pass =
        name.text.eq_ignore_ascii_case("pass") && !shapes::is_decorated_word(value.sample);
    let is_path = tail(name.before, 1) == "/" && name.rest.starts_with(':');
    binding == Binding::Colon && !value.is_quoted() && (is_bare_pass || is_path)
}

/// The twelve or more short words that follow a name and its signs.
fn wallet_words(rest: &str) -> Option<&str> {
    let rest = head(rest.strip_prefix(" is").unwrap_or(rest), 2 * SAMPLE_BYTES);
    let rest = &rest[leading(head(rest, 24), |b| !b.is_ascii_alphanumeric() && b != b'.').len()..];
    let words = leading(rest, |b| b.is_ascii_lowercase() || b == b' ').split(' ');
    let listed = words.take_while(|it| (3..=8).contains(&it.len()) && !["the", "and"].contains(it));
    listed.skip(11).last().map(|last| &rest[..span_of(rest, last).end])
}

/// The password in `auth=("user", "password")`.
fn login_pair<'a>(name: &Name, rest: &'a str) -> Option<&'a str> {
    let is_auth = ends_with(name.text, "auth") && name.rest.starts_with(['(', '=', ' ']);
    let user = Value::read(rest.strip_prefix('(').unwrap_or(rest));
    let after_user = user.rest().strip_prefix(['"', '\''])?.strip_prefix(',')?;
    let password = Value::read(skip_blanks(after_user));
    let is_last = password.rest().get(1..2) == Some(")");
    let is_secret = is_auth && user.is_quoted() && password.is_quoted() && is_last;
    (is_secret && !shapes::is_placeholder(password.sample)).then_some(password.sample)
}

/// The credentials after the scheme, if there is one.
fn authorization(rest: &str) -> Option<&str> {
    let opening = leading(head(rest, 3), |b| b"\\\"'`[".contains(&b));
    let rest = &rest[opening.len()..];
    let scheme = leading(head(rest, 16), is_slug_byte);
    let after_scheme = rest[scheme.len()..].strip_prefix(' ').filter(|_| shapes::is_words(scheme));
    let value = Value::read(after_scheme.unwrap_or(rest));
    let text = value.sample;
    let is_weak =
        shapes::is_decorated_word(text) || (text.len() >= 12 && !value.rest().starts_with(' '));
    let is_known = is_one_of(scheme, &["bearer", "basic", "token", "apikey", "api-key", "key"]);
    let is_secret = shapes::is_random(text) || (is_known && is_weak);
    (is_secret && !value.is_quoted() && !shapes::is_placeholder(text) && !shapes::is_code(text))
        .then(|| value.whole())
}

/// The `name=value; ...` list that opens `rest`.
fn cookie_list(rest: &str) -> Option<&str> {
    let rest = &rest[leading(head(rest, 3), |b| b"\\\"'[".contains(&b)).len()..];
    let name = leading(head(rest, 64), |b| is_slug_byte(b) || b == b'.');
    rest[name.len()..].strip_prefix('=')?;
    rest.split(['\n', '\r', '"', '\'', '`', '\\']).next()
}
