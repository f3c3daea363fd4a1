//! The events that a supervisor acts on: Ctrl-C or Ctrl-Break, and the end of its child.

use std::io;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// The number that Unix gives to Ctrl-C, from which the exit code is made.
const INTERRUPT: i32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caught {
    ChildEnded,
    /// We were asked to stop, by the signal with this number.
    Stop(i32),
}

type Teller = Arc<Mutex<dyn Fn(Caught) + Send>>;

static TELLER: Mutex<Option<Teller>> = Mutex::new(None);
/// A process can set its handler only once.
static HANDLER: LazyLock<Result<(), ctrlc::Error>> =
    LazyLock::new(|| ctrlc::set_handler(|| tell(Caught::Stop(INTERRUPT))));

/// Listens until it is dropped.
pub struct Listener(());

/// Hands each event to `tell`, on another thread.
pub fn listen(tell: impl Fn(Caught) + Send + 'static) -> io::Result<Listener> {
    HANDLER.as_ref().map_err(io::Error::other)?;
    *TELLER.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(Mutex::new(tell)));
    Ok(Listener(()))
}

/// The listener may block, so it is called with the slot unlocked.
pub(super) fn tell(caught: Caught) {
    let teller = TELLER.lock().unwrap_or_else(PoisonError::into_inner).clone();
    if let Some(teller) = teller {
        teller.lock().unwrap_or_else(PoisonError::into_inner)(caught);
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        *TELLER.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}
