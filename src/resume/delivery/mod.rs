//! Handing a task to an agent, and holding the agent to it.

pub mod deliver;
pub mod guard;
pub mod launch;
pub mod prove;
pub mod react;
pub mod take_up;
