//! The server's standard input, with a limit on the length of a message.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};

use rethread::model::error::{Error, ErrorKind};
use rethread::phrase;
use tokio::io::{AsyncRead, ReadBuf, Stdin};

const LARGEST_MESSAGE: usize = 16 * 1024 * 1024;

pub struct Input {
    stdin: Stdin,
    line_bytes: usize,
    /// The protocol's library only sees the input end, so the reason is kept here.
    overflowed: Arc<AtomicBool>,
}

impl Input {
    /// Also returns a function that gives the error, once the server has ended, if a message was
    /// too long.
    pub fn new(stdin: Stdin) -> (Self, impl FnOnce() -> Option<Error>) {
        let overflowed = Arc::new(AtomicBool::new(false));
        let input = Self { stdin, line_bytes: 0, overflowed: overflowed.clone() };
        (input, move || overflowed.load(Ordering::Relaxed).then(too_large))
    }
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        if self.line_bytes > LARGEST_MESSAGE {
            self.overflowed.store(true, Ordering::Relaxed);
            return Poll::Ready(Ok(()));
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stdin).poll_read(context, buffer))?;
        let read = &buffer.filled()[before..];
        self.line_bytes = memchr::memrchr(b'\n', read)
            .map_or(self.line_bytes + read.len(), |end| read.len() - end);
        Poll::Ready(Ok(()))
    }
}

fn too_large() -> Error {
    let limit = LARGEST_MESSAGE >> 20;
    let message = phrase!(
        "a message is larger than the limit of {limit} MiB",
        "uma mensagem passa do limite de {limit} MiB"
    );
    Error::new(ErrorKind::TooLarge, message)
}
