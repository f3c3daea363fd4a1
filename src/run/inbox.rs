//! All that wakes the supervisor comes down one bounded channel: signals, and a host's output.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use crate::hosts::headless::{Headless, Signal};
use crate::model::text::Text;
use crate::system::now;
use crate::system::signals::{self, Caught, Listener};

/// A longer line is passed over unread. Those that matter are far shorter.
const LINE_LIMIT: u64 = 2 * 1024 * 1024;
const COMPLAINT_BYTES: usize = 4096;

#[derive(Debug)]
pub enum Message {
    Caught(Caught),
    /// From the host of this attempt.
    Output(u32, Output),
    ChecksEnded,
}

#[derive(Debug, PartialEq)]
pub enum Output {
    /// It printed something; `events` if it has ever printed an event.
    Heard {
        events: bool,
    },
    Signal(Signal),
    /// Standard output is at its end.
    Closed,
    /// Standard error is at its end, and began with this text.
    Complained(Text),
}

pub struct Inbox {
    pub sender: SyncSender<Message>,
    receiver: Receiver<Message>,
    /// The signal that asked us to stop, once one has.
    pub stop: Option<i32>,
    _listener: Listener,
}

impl Inbox {
    pub fn open() -> io::Result<Self> {
        let (sender, receiver) = sync_channel(64);
        let for_signals = sender.clone();
        let listener =
            signals::listen(move |caught| drop(for_signals.send(Message::Caught(caught))))?;
        Ok(Self { sender, receiver, stop: None, _listener: listener })
    }

    pub fn next(&mut self, patience: Duration) -> Option<Message> {
        let message = self.receiver.recv_timeout(patience).ok()?;
        if let Message::Caught(Caught::Stop(signal)) = message {
            self.stop.get_or_insert(signal);
        }
        Some(message)
    }

    /// Reads a host's two streams to their ends, each on a thread of its own.
    pub fn follow(
        &self,
        attempt: u32,
        host: &'static dyn Headless,
        (events, complaints): (impl Read + Send + 'static, impl Read + Send + 'static),
    ) {
        let teller =
            |sender: SyncSender<Message>| move |it| drop(sender.send(Message::Output(attempt, it)));
        let (first, second) = (teller(self.sender.clone()), teller(self.sender.clone()));
        std::thread::spawn(move || read_events(events, host, first));
        std::thread::spawn(move || read_complaints(complaints, host, second));
    }
}

pub fn read_events(stream: impl Read, host: &dyn Headless, mut tell: impl FnMut(Output)) {
    let mut events = false;
    each_line(stream, |line, is_last_for_now| {
        let signals = line.starts_with('{').then(|| host.read_event(line, now())).flatten();
        events |= signals.is_some();
        signals.into_iter().flatten().for_each(|signal| tell(Output::Signal(signal)));
        if is_last_for_now {
            tell(Output::Heard { events });
        }
    });
    tell(Output::Closed);
}

fn read_complaints(stream: impl Read, host: &dyn Headless, mut tell: impl FnMut(Output)) {
    let mut start = String::new();
    each_line(stream, |line, _| {
        host.read_complaint(line).into_iter().for_each(|signal| tell(Output::Signal(signal)));
        if start.len() < COMPLAINT_BYTES {
            start.push_str(&console::strip_ansi_codes(line));
        }
    });
    tell(Output::Complained(Text::short(&start)));
}

/// Calls `visit` with each line, and with whether no other whole line is buffered. A line that is
/// too long is passed as empty.
fn each_line(stream: impl Read, mut visit: impl FnMut(&str, bool)) {
    let (mut reader, mut line) = (BufReader::with_capacity(64 * 1024, stream), Vec::new());
    while let Ok(length @ 1..) = reader.by_ref().take(LINE_LIMIT).read_until(b'\n', &mut line) {
        if length as u64 == LINE_LIMIT && !line.ends_with(b"\n") {
            line.clear();
            reader.skip_until(b'\n').ok();
        }
        visit(&String::from_utf8_lossy(&line), memchr::memchr(b'\n', reader.buffer()).is_none());
        line.clear();
    }
}
