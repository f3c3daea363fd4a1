//! Credentials inside URLs: the password before the host, and keys in the path.

use crate::redact::shapes;
use crate::redact::slices::{
    SAMPLE_BYTES, Span, head, is_slug_byte, leading, span_of, tail, trailing,
};

/// Addresses, with any subdomain, in which a later part of the path is the secret.
#[rustfmt::skip]
const KEYED: &[&str] = &[
    "hooks.slack.com/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/",
    "api.telegram.org/", "webhook.office.com/", "outlook.office.com/webhook/", "maker.ifttt.com/",
    "api.softlayer.com/soap/", "infura.io/", "g.alchemy.com/", "alchemyapi.io/", "quiknode.pro/",
    "rpc.ankr.com/", "core.chainstack.com/", "p2pify.com/", "blastapi.io/", "go.getblock.io/",
    "nodereal.io/v1/", "gateway.tenderly.co/",
];

const LONGEST: usize = 4096;

pub const MARKS: [&str; 5] = ["://", ":\\/\\/", "@tcp(", ":thin:", ":oci:"];

/// The secret in the address that has one of the marks at `at`.
pub fn find(text: &str, at: usize) -> Option<Span> {
    let [slashes @ .., go_host, thin, oci] = MARKS;
    if let Some(rest) = [thin, oci].iter().find_map(|driver| text[at..].strip_prefix(driver)) {
        // Oracle's drivers take `user/password@host`.
        let (login, _) = leading(head(rest, SAMPLE_BYTES), |b| b > b' ').rsplit_once('@')?;
        let (_, password) = login.split_once('/')?;
        return (!shapes::is_placeholder(password)).then(|| span_of(text, password));
    }
    if text[at..].starts_with(go_host) {
        // Go's MySQL driver has no scheme: `user:password@tcp(host)/db`.
        let login =
            trailing(tail(&text[..at], SAMPLE_BYTES), |b| b > b' ' && !b"\"'`".contains(&b));
        let (_, password) = login.rsplit_once(':')?;
        return (!shapes::is_placeholder(password)).then(|| span_of(text, password));
    }
    let rest = slashes.iter().find_map(|slashes| text[at..].strip_prefix(slashes))?;
    let near = head(rest, LONGEST).as_bytes();
    // Ending at the next URL keeps the work linear.
    let length = (0..near.len()).take_while(|&i| {
        let is_end = near[i] <= b' ' || matches!(near[i], b'"' | b'\'' | b'`');
        !is_end && !near[i..].starts_with(b"://") && !near[i..].starts_with(b":\\/")
    });
    let url = &rest[..length.count()];
    password(url).or_else(|| key_in_path(url)).map(|secret| span_of(text, secret))
}

fn password(url: &str) -> Option<&str> {
    let (user, rest) = url.split_at(url.find([':', '@', '/', '?', '#', '['])?);
    if rest.starts_with('@') {
        let has_password = rest.split('/').next()?.rsplit_once('@')?.0.contains(':');
        if !has_password {
            return Some(user).filter(|user| user.len() >= 20 && shapes::is_random(user));
        }
    } else if !rest.starts_with(':') {
        return None;
    }
    let rest = rest.split_once(':')?.1;
    // People leave `@`, `/` and `#` unescaped in passwords, but a port may precede a path with `@`.
    let first_at = rest.find('@')?;
    let before_path = rest[..first_at].split_once(['/', '?', '#', ',', '\\']).map(|(port, _)| port);
    if before_path.is_some_and(|port| {
        port.bytes().all(|b| b.is_ascii_digit()) || port.starts_with(['$', '{', '<', '%'])
    }) {
        return None;
    }
    let authority =
        |from: usize| rest[from..].find(['/', '?', ',', '\\']).map_or(rest.len(), |i| from + i);
    let mut end = authority(first_at);
    let host = &rest[first_at + 1..end];
    if !host.contains(['.', ':'])
        && host != "localhost"
        && let Some(next_at) = rest[end..].split(['?', ',']).next()?.find('@')
    {
        end = authority(end + next_at);
    }
    let password = &rest[..rest[..end].rfind('@')?];
    if password.is_empty() || password == "x-oauth-basic" {
        return Some(user).filter(|user| shapes::is_random(user));
    }
    (!shapes::is_placeholder(password)).then_some(password)
}

fn key_in_path(url: &str) -> Option<&str> {
    let host = leading(url, |b| is_slug_byte(b) || b == b'.');
    let mut domains = host.split('.').map(|label| &url[span_of(url, label).start..]);
    let path = domains.find_map(|from| KEYED.iter().find_map(|start| from.strip_prefix(start)))?;
    let parts = path.split(['/', ':', '@']).map(|part| leading(part, is_slug_byte));
    let mut keys = parts.filter(|part| part.len() >= 20 && shapes::is_random(part));
    let first = keys.next()?;
    url.get(span_of(url, first).start..span_of(url, keys.next_back().unwrap_or(first)).end)
}
