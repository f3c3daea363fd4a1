//! The conformance suite: what must hold of every host. It reads each host's samples and recordings
//! from its folder in `tests/fixtures/hosts/`.

mod history;
mod hooks;
mod parrot;
mod wiring;

use std::fs;

use super::testing::fixtures;
use super::{HOSTS, Host};
use crate::system::files::entries;

/// Runs `check` on each host, the made-up one included. A failing test's output ends with its name.
fn each_host(check: impl Fn(&'static Host)) {
    for host in HOSTS.iter().copied().chain([&parrot::PARROT]) {
        println!("{}", host.name);
        check(host);
    }
}

/// The text of each of the host's recordings whose file name ends in `suffix`.
fn recordings(host: &Host, suffix: &str) -> impl Iterator<Item = String> {
    let files = entries(&fixtures(host)).filter(move |it| it.to_string_lossy().ends_with(suffix));
    files
        .inspect(|path| println!("{}", path.display()))
        .map(|path| fs::read_to_string(path).unwrap())
}
