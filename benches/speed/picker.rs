//! The picker in a terminal: how soon it draws, and how soon it answers a key.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use rexpect::process::PtyProcess;
use rustix::termios::{Winsize, tcsetwinsize};

use crate::history::Author;
use crate::laps::{Lap, Laps};
use crate::report::{OURS, Report, Row};
use crate::scene::{Scene, Scenes, binary};

const PROJECTS: usize = 40;
/// Each key changes the prompt. The last word has a wrong letter, which is the slowest case.
const TYPED: &str = "fix ticket 17 exportor";
/// The last line of every frame's first drawing.
const HINTS: &str = "discards";
/// The cursor is shown once a frame is drawn.
const END_OF_FRAME: &str = "\x1b[?25h";

pub fn all(_: &Scenes, report: &mut Report) {
    for (sessions, written) in [(2_000, "2,000"), (20_000, "20,000")] {
        let (mut scene, mut author) = (Scene::new(), Author::new(300));
        let first = scene.root.clone();
        for project in 0..PROJECTS {
            scene.root = first.with_file_name(format!("project-{project}"));
            std::fs::create_dir(&scene.root).unwrap();
            scene.sh("git init -qb main && git commit -qm First --allow-empty");
            for number in (project..sessions).step_by(PROJECTS) {
                author.claude(&scene, number, 2, |turn, _| turn < 3);
            }
        }
        let count = format!("{sessions} of {sessions}");
        let [mut cold, mut frames, mut rows, mut keys] = [(); 4].map(|()| Laps::default());
        for round in 0..6 {
            let mut window = Window::open(&scene, &scene.home);
            if round == 0 { &mut cold } else { &mut frames }.add(OURS, window.until(HINTS));
            if round > 0 {
                rows.add(OURS, window.until("claude"));
            }
            let settled = window.settle(&count);
            // The slowest key of a round is the one that the user notices.
            let laps = TYPED.chars().map(|key| window.press(key)).collect::<Result<Vec<_>, _>>();
            keys.add(OURS, settled.and(laps).map(|laps| laps.into_iter().max().unwrap()));
        }
        let row = |work, laps| Row::of(format!("Picker, {written} sessions: {work}"), laps);
        report.details.extend([
            row("first frame, with no cache", &cold).within_ms(50.0),
            row("first frame", &frames).within_ms(50.0),
            row("first tasks on the screen", &rows),
            row("slowest keystroke of a query", &keys).within_ms(16.0),
        ]);
    }
}

struct Window {
    _process: PtyProcess,
    terminal: File,
    output: Receiver<(Instant, Vec<u8>)>,
    /// What has been printed since `began`, and when the last of it came.
    printed: (Instant, Vec<u8>),
    began: Instant,
}

impl Window {
    fn open(scene: &Scene, folder: &Path) -> Self {
        // The shell waits for a line, so that the window has its size before the clock starts.
        let mut command = scene.command("sh");
        command.args(["-c", "read _; exec \"$0\""]).arg(binary());
        command.current_dir(folder).env("TERM", "xterm-256color");
        let process = PtyProcess::new(command).unwrap();
        let terminal = process.get_file_handle().unwrap();
        let (mut reader, (sender, output)) = (terminal.try_clone().unwrap(), channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(read @ 1..) = reader.read(&mut buffer) {
                sender.send((Instant::now(), buffer[..read].to_vec())).ok();
            }
        });
        let began = Instant::now();
        let mut window =
            Self { _process: process, terminal, output, printed: (began, Vec::new()), began };
        window.resize(80);
        std::thread::sleep(Duration::from_millis(100));
        window.send('\n');
        window
    }

    fn resize(&self, ws_col: u16) {
        let size = Winsize { ws_row: 24, ws_col, ws_xpixel: 0, ws_ypixel: 0 };
        tcsetwinsize(&self.terminal, size).unwrap();
    }

    fn send(&mut self, key: char) {
        self.output.try_iter().for_each(drop);
        self.printed.1.clear();
        self.began = Instant::now();
        self.terminal.write_all(key.to_string().as_bytes()).unwrap();
    }

    /// How long after the last key `text` was printed.
    fn until(&mut self, text: &str) -> Lap {
        while !String::from_utf8_lossy(&self.printed.1).contains(text) {
            let (at, bytes) = self.output.recv_timeout(Duration::from_secs(60)).map_err(|_| {
                format!("no {text:?} in {:?}", String::from_utf8_lossy(&self.printed.1))
            })?;
            self.printed.0 = at;
            self.printed.1.extend(bytes);
        }
        Ok(self.printed.0 - self.began)
    }

    /// Waits until all is read. Only a new size has the whole screen drawn again.
    fn settle(&mut self, count: &str) -> Result<(), String> {
        for attempt in 0..600 {
            while self.output.recv_timeout(Duration::from_millis(500)).is_ok() {}
            self.printed.1.clear();
            self.resize(81 + attempt % 2);
            self.until(HINTS)?;
            let screen = String::from_utf8_lossy(&self.printed.1).into_owned();
            if !screen.contains("reading") {
                return screen.contains(count).then_some(()).ok_or(screen);
            }
        }
        Err("it never finished reading".to_owned())
    }

    fn press(&mut self, key: char) -> Lap {
        // A frame for the last key's preview must not be taken for this key's.
        while self.output.recv_timeout(Duration::from_millis(100)).is_ok() {}
        self.send(key);
        if key != ' ' {
            self.until(&key.to_string())?;
        }
        self.until(END_OF_FRAME)
    }
}
