//! The `rethread` command: thin doors to the library.

mod cli;
mod hook;
mod mcp;

use std::process::ExitCode;

fn main() -> ExitCode {
    // Every tool call waits for the hook, so it goes before the argument parser is even built.
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match &arguments.iter().map(|it| it.to_str()).collect::<Vec<_>>()[..] {
        [Some("hook"), Some(host), options @ ..] if !host.starts_with('-') => {
            let numbered = options.iter().skip_while(|it| **it != Some("--part")).nth(1);
            let part = numbered.and_then(|it| (*it)?.parse().ok()).unwrap_or(1);
            hook::run(host, options.contains(&Some("--user")), part)
        }
        _ => cli::run(),
    }
}
