//! What hooks and transcripts tell, on its way into the journal.

pub mod echoes;
pub mod ingest;
pub mod memo;
pub mod observe;
pub mod settle;
pub mod snapshot;
pub mod sources;
pub mod translate;
pub mod twins;
