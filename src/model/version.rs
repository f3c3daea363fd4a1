//! What a file held, and where the repository stood, at some moment.

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::id::BlobId;
use super::path::ProjectPath;
use super::time::Time;

#[derive(
    Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Version {
    /// Nobody looked, or it is not a file.
    #[default]
    Unknown,
    Absent,
    /// The store has a copy only if a blob of this id exists.
    File {
        blob: BlobId,
        mode: u32,
    },
    /// A symbolic link; the blob is its target.
    Link {
        blob: BlobId,
    },
    /// Too large to read, so known by size and time alone.
    Large {
        bytes: u64,
        modified: Time,
    },
    /// As in this commit, which may not hold the path at all.
    Committed {
        commit: String,
    },
}

impl Version {
    pub fn blob(&self) -> Option<&BlobId> {
        match self {
            Self::File { blob, .. } | Self::Link { blob } => Some(blob),
            _ => None,
        }
    }

    /// Whether both are known to hold the same bytes, or to be absent.
    pub fn same_content(&self, other: &Version) -> bool {
        match (self, other) {
            (Self::File { blob: ours, .. }, Self::File { blob: theirs, .. }) => ours == theirs,
            _ => *self != Self::Unknown && self == other,
        }
    }
}

/// Where HEAD stands. No commit: an unborn branch, or no git. No branch: detached, or no git.
#[derive(
    Clone,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    BorshSerialize,
    BorshDeserialize,
    JsonSchema,
)]
pub struct Head {
    pub commit: Option<String>,
    pub branch: Option<String>,
}

/// A file that differs between two looks at the tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: ProjectPath,
    pub before: Version,
    pub after: Version,
    /// When it last changed; unknown for a deleted file.
    pub at: Option<Time>,
}
