//! What kind of command a run is: which later run stands in its place, whether it acts outside the
//! tree, and whether it may print a secret.

use super::checks::INTERPRETERS;
use super::words::{Word, after_first, listed, skip_options};
use crate::redact::is_credential_path;

/// Programs whose first subcommand only names a topic, as in `gh issue create`.
const TWO_LEVELS: &str = "gh glab aws gcloud az";
/// Programs and subcommands whose effect lies outside the working tree.
const OUTWARD_PROGRAMS: &str =
    "gh glab curl wget http https xh aws gcloud az kubectl helm terraform
    tofu ssh scp rsync mail sendmail psql mysql";
const OUTWARD_SUBCOMMANDS: &str = "push publish deploy release upload";
/// Programs and subcommands that fetch, decrypt or make secrets.
const SECRET_PROGRAMS: &str =
    "vault op pass gopass security secret-tool keyring bw bws lpass sops gpg age
    openssl pwgen ssh-keygen doppler infisical chamber env printenv";
const SECRET_SUBCOMMANDS: &str =
    "secret secrets secretsmanager ssm sts kms iam keyvault auth login configure
    config credential credentials token get-token get-access-token get-login-password output";

/// The program with its subcommand or script: `git push`, `gh issue create`, `python seed.py`.
pub fn of(words: &[Word]) -> String {
    let Some((head, arguments)) = words.split_first() else { return String::new() };
    let program = head.program();
    let rest = if program == "git" { skip_options(arguments, "-C -c") } else { arguments };
    let is_subcommand = |word: &&Word| {
        word.text.starts_with(char::is_alphabetic)
            && word.text.chars().all(|c| c.is_ascii_alphabetic() || "-_:".contains(c))
    };
    let mut kind = vec![program];
    match rest.first() {
        Some(script) if listed(INTERPRETERS, program) && !script.text.starts_with('-') => {
            kind.push(script.program());
        }
        Some(verb) if is_subcommand(&verb) => {
            kind.push(&verb.text);
            let has_second = listed(TWO_LEVELS, program) || verb.text == "run";
            let second = after_first(rest).first().filter(is_subcommand).filter(|_| has_second);
            kind.extend(second.map(|word| word.text.as_str()));
        }
        _ => {}
    }
    kind.join(" ")
}

/// Whether a command of this `kind` acts where a look at the tree would not show it.
pub fn acts_outside(kind: &str) -> bool {
    let mut words = kind.split(' ').take_while(|word| *word != "in");
    words.next().is_some_and(|program| listed(OUTWARD_PROGRAMS, program))
        || words.any(|word| listed(OUTWARD_SUBCOMMANDS, word))
}

/// Whether a program may print a secret that has no name beside it to know it by. `shows_files` is
/// true of one that prints or loads the files that it is given.
pub fn may_print_secret(words: &[Word], shows_files: bool) -> bool {
    let Some((head, arguments)) = words.split_first() else { return false };
    let mut operands = arguments.iter().filter(|word| !word.text.starts_with('-'));
    listed(SECRET_PROGRAMS, head.program())
        || operands.clone().take(3).any(|word| listed(SECRET_SUBCOMMANDS, &word.text))
        || shows_files && operands.any(|word| is_credential_path(&word.text))
}
