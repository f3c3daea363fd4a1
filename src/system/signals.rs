//! The signals that a supervisor acts on.

use std::io;

use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::{Handle, Signals};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caught {
    ChildEnded,
    /// We were asked to stop, by the signal with this number.
    Stop(i32),
}

/// Listens until it is dropped.
pub struct Listener(Handle);

/// Hands each signal to `tell`, on a thread of its own.
pub fn listen(tell: impl Fn(Caught) + Send + 'static) -> io::Result<Listener> {
    // Under `nohup`, a closed terminal must not end the run.
    let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    let mut signals = Signals::new([SIGCHLD, SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hang_up))?;
    let listener = Listener(signals.handle());
    std::thread::spawn(move || {
        for signal in &mut signals {
            tell(if signal == SIGCHLD { Caught::ChildEnded } else { Caught::Stop(signal) });
        }
    });
    Ok(listener)
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.0.close();
    }
}

fn is_ignored(signal: i32) -> bool {
    super::process::ignored_signals().is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}
