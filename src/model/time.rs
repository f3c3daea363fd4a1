//! Instants, as the journal stores them.

use std::fmt;
use std::time::{Duration, SystemTime};

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::phrase::Phrase;
use crate::phrase;

/// Microseconds since 1970, UTC.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    BorshSerialize,
    BorshDeserialize,
    JsonSchema,
)]
pub struct Time(pub i64);

impl Time {
    /// Reads an RFC 3339 timestamp.
    pub fn parse(text: &str) -> Option<Self> {
        text.parse::<jiff::Timestamp>().ok().map(Self::from)
    }

    pub fn timestamp(self) -> jiff::Timestamp {
        jiff::Timestamp::from_microsecond(self.0).unwrap_or_default()
    }

    /// Zero if `earlier` is in fact later.
    pub fn since(self, earlier: Time) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }

    pub fn plus(self, span: Duration) -> Time {
        Time(self.0.saturating_add(span.as_micros().try_into().unwrap_or(i64::MAX)))
    }

    pub fn minus(self, span: Duration) -> Time {
        Time(self.0.saturating_sub(span.as_micros().try_into().unwrap_or(i64::MAX)))
    }
}

/// For JSON that people and scripts read.
pub fn as_text<S: serde::Serializer>(time: &Time, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(time)
}

/// How long ago, in the one unit that suits.
pub fn ago(span: Duration) -> Phrase {
    match span.as_secs().saturating_add(30) / 60 {
        0 => phrase!("moments ago", "agora há pouco"),
        1 => phrase!("1 minute ago", "1 minuto atrás"),
        minutes @ ..=240 => phrase!("{minutes} minutes ago", "{minutes} minutos atrás"),
        minutes @ ..=2880 => phrase!("{} hours ago", "{} horas atrás", minutes / 60),
        minutes => phrase!("{} days ago", "{} dias atrás", minutes / 1440),
    }
}

impl From<jiff::Timestamp> for Time {
    fn from(timestamp: jiff::Timestamp) -> Self {
        Self(timestamp.as_microsecond())
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        jiff::Timestamp::try_from(time).map(Self::from).unwrap_or_default()
    }
}

/// RFC 3339, to the second.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0}", self.timestamp())
    }
}
