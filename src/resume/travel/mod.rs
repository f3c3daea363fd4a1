//! Tasks that leave this machine or this store.

pub mod carry;
pub mod forget;
pub mod gc;
pub mod sync;
