//! Which working files are credentials, and so are never copied.

use encoding_rs::Encoding;

use super::slices;
use super::syntax::private_keys;

#[rustfmt::skip]
const NAMES: &[&str] = &[
    ".npmrc", ".netrc", "_netrc", ".pypirc", ".pgpass", "pgpass.conf", ".my.cnf", ".mylogin.cnf",
    ".htpasswd", ".git-credentials", ".dockercfg", ".s3cfg", ".boto", ".vault-token", ".vault_pass",
    ".terraformrc", ".envrc", ".dev.vars", ".secrets", "credentials", "kubeconfig",
    "token.json", "accesstokens.json", "application_default_credentials.json", "key.properties",
    "keystore.properties", "credentials.tfrc.json",
];

#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "env", "key", "p8", "p12", "pfx", "ppk", "jks", "jceks", "keystore", "kdbx", "keytab",
    "keychain", "keychain-db", "tfstate", "kubeconfig", "ovpn", "secret",
];

/// Files that hold credentials only in a folder of this name.
const FILES_IN_FOLDERS: &[(&str, &str)] = &[
    (".docker", "config.json"),
    (".kube", "config"),
    ("gh", "hosts.yml"),
    ("rclone", "rclone.conf"),
    (".codex", "auth.json"),
    ("opencode", "auth.json"),
    (".composer", "auth.json"),
    ("", "auth.json"),
];

/// Names that mean credentials in a settings file, though not in source code.
const SETTINGS_STEMS: &[&str] = &["secret", "secrets", "credentials"];
const SETTINGS_EXTENSIONS: &[&str] =
    &["json", "yaml", "yml", "toml", "ini", "csv", "txt", "tfvars"];
const GOOGLE_STEMS: &[&str] =
    &["client_secret", "service-account", "service_account", "serviceaccount"];

/// Parts of a name that mark a file made to be shared.
const SHARED: &[&str] = &[
    "example", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema", "pub", "exemplo",
];

const SOURCE_EXTENSIONS: &[&str] = &["js", "mjs", "cjs", "ts", "py", "rs", "go", "rb", "md"];

/// Whether a file's name says that it holds credentials.
pub fn is_credential_path(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let mut parts = path.rsplit(['/', '\\']);
    let name = parts.next().unwrap_or_default();
    let name = [".bak", ".backup", ".old", ".orig", "~"]
        .iter()
        .find_map(|copy| name.strip_suffix(copy))
        .unwrap_or(name);
    let folder = parts.next().unwrap_or_default();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let stem = name.trim_start_matches('.').split('.').next().unwrap_or_default();
    let words = || name.split(['.', '-', '_']);
    if words().skip(1).any(|word| SHARED.contains(&word))
        || SHARED.contains(&stem)
        || SOURCE_EXTENSIONS.contains(&extension)
    {
        return false;
    }
    let is_ssh_key =
        ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].iter().any(|key| name.starts_with(key))
            || (folder == ".ssh" && !["config", "known_hosts", "authorized_keys"].contains(&name));
    NAMES.contains(&name)
        || EXTENSIONS.contains(&extension)
        || FILES_IN_FOLDERS.contains(&(folder, name))
        || [".env.", ".env-", ".env_", ".dev.vars."].iter().any(|start| name.starts_with(start))
        || name.contains(".tfstate.")
        || is_ssh_key
        || (extension == "pem"
            && words().any(|word| word.ends_with("key") || word == "private")
            && !name.contains("pub"))
        || (SETTINGS_STEMS.contains(&stem) && SETTINGS_EXTENSIONS.contains(&extension))
        || (extension == "json" && GOOGLE_STEMS.iter().any(|start| stem.starts_with(start)))
}

/// Whether a file's content is a credential, whatever its name. A service-account key counts
/// through the private key block inside it.
pub fn is_credential_content(content: &[u8]) -> bool {
    // Windows PowerShell writes UTF-16, with a byte-order mark.
    let decoded = Encoding::for_bom(content).map(|(encoding, _)| encoding.decode(content).0);
    let content = decoded.as_ref().map_or(content, |text| text.as_bytes());
    let has_key_at = |at: usize, back: usize| {
        let near =
            &content[at.saturating_sub(back)..content.len().min(at + 4 * slices::SAMPLE_BYTES)];
        let near = String::from_utf8_lossy(near);
        let starts = private_keys::STARTS.iter().flat_map(|start| near.match_indices(start));
        starts.filter_map(|(at, _)| private_keys::find(&near, at)).any(|body| body.len() >= 40)
    };
    let offsets_of = |mark: &'static str| memchr::memmem::find_iter(content, mark);
    offsets_of("PRIVATE KEY").any(|at| has_key_at(at, 48))
        || offsets_of("Private-Lines: ").any(|at| has_key_at(at, 0))
        || offsets_of("AGE-SECRET-KEY-1").any(|at| {
            content[at + 16..]
                .first_chunk::<58>()
                .is_some_and(|key| key.iter().all(u8::is_ascii_alphanumeric))
        })
}
