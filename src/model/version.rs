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
    /// As in `commit`. With no commit, there is no file.
    pub fn in_commit(commit: Option<&str>) -> Self {
        commit.map_or(Self::Absent, |commit| Self::Committed { commit: commit.to_owned() })
    }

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
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: ProjectPath,
    pub before: Version,
    pub after: Version,
    /// When it last changed, if that is known.
    pub at: Option<Time>,
    /// What `before` became through other people's commits that git brought in. Only the way from
    /// there to `after` can be a step's work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub brought_in: Option<Version>,
    /// The file is new at this path but older than the earlier look, so it was moved here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub moved_in: bool,
    /// `before` was uncommitted work, and it is now nowhere in the tree.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub discards: bool,
}
