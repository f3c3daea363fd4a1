//! Names of journals, tasks and contents.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// The first `digits` hex digits of the SHA-256 of `parts`, joined with nothing between.
pub fn digest(parts: &[&[u8]], digits: usize) -> String {
    let hash = parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize();
    let mut text = hex::encode(hash);
    text.truncate(digits);
    text
}

/// A hash that is the same in every process of one build, for caches.
pub fn quick_hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// What a saved capsule's objective and next action must still hash to.
pub fn definition_hash(objective: &str, next_action: &str) -> String {
    digest(&[objective.as_bytes(), next_action.as_bytes()], 12)
}

macro_rules! name {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, BorshSerialize, BorshDeserialize, schemars::JsonSchema)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

name! {
    /// `<host>.<session>`, safe as a file name.
    JournalId
}
name! {
    /// Eight hex digits for recorded work, `<format>:<position>` for a format's.
    TaskId
}
name! {
    /// Names a content by its hash.
    BlobId
}

impl JournalId {
    /// Stands for the host in journals of what people do outside any agent.
    pub const TERMINAL: &str = "terminal";

    pub fn new(host: &str, session: &str) -> Self {
        let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
        if (1..=100).contains(&session.len()) && session.chars().all(plain) {
            Self([host, ".", session].concat())
        } else {
            Self(format!("{host}.{}", digest(&[session.as_bytes()], 32)))
        }
    }

    pub fn parse(name: &str) -> Option<Self> {
        let (host, session) = name.split_once('.')?;
        let id = Self::new(host, session);
        (id.0 == name && host.chars().all(|c| c.is_ascii_lowercase())).then_some(id)
    }

    pub fn is_terminal(&self) -> bool {
        self.host() == Self::TERMINAL
    }

    pub fn host(&self) -> &str {
        self.0.split_once('.').map_or("", |(host, _)| host)
    }

    pub fn session(&self) -> &str {
        self.0.split_once('.').map_or("", |(_, session)| session)
    }
}

impl TaskId {
    /// The task that a session starts in its `segment`th stretch of work.
    pub fn of_segment(journal: &JournalId, segment: u32) -> Self {
        Self(digest(&[format!("{journal}#{segment}").as_bytes()], 8))
    }

    /// A format's task. Characters that a shell would act on are replaced, as ids go into commands.
    pub fn of_format(format: &str, position: &str) -> Self {
        Self(format!("{format}:{}", position.replace(|c| !Self::allows(c), "_")))
    }

    pub fn is_of_format(&self) -> bool {
        self.0.contains(':')
    }

    pub fn parse(text: &str) -> Option<Self> {
        (!text.is_empty() && text.chars().all(Self::allows)).then(|| Self(text.to_owned()))
    }

    fn allows(c: char) -> bool {
        c.is_alphanumeric() || "-_./:".contains(c)
    }
}

impl BlobId {
    const DIGITS: usize = 32;

    pub fn of(content: &[u8]) -> Self {
        Self(digest(&[content], Self::DIGITS))
    }

    pub fn parse(text: &str) -> Option<Self> {
        Some(Self(text.to_owned())).filter(Self::is_well_formed)
    }

    /// Ids read from a journal become file names, so they are checked before use.
    pub fn is_well_formed(&self) -> bool {
        self.0.len() == Self::DIGITS && self.0.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definition_hash_joins_its_two_parts_directly() {
        // SHA-256 of "abc".
        assert_eq!(definition_hash("a", "bc"), "ba7816bf8f01");
    }

    #[test]
    fn a_session_id_cannot_leave_the_journal_folder() {
        let id = JournalId::new("claude", "../../x");
        assert!(!id.as_str().contains('/'));
        assert_eq!(JournalId::parse(id.as_str()), Some(id));
        assert_eq!(JournalId::parse("../a.b"), None);
    }
}
