//! Handing a task to an agent, and holding the agent to it.

mod carry;
pub mod deliver;
pub mod guard;
pub mod launch;
mod parts;
pub mod prove;
pub mod react;
pub mod take_up;
