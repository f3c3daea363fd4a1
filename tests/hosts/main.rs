//! The real agent CLIs, run offline against a scripted model. Each test is a function of the same
//! name in this folder's `test_<module>.py`. They need Node, Python and tmux; `.ci/run` runs them.

use std::process::Command;

/// Declares one ignored test for each Python function that is named.
macro_rules! scenarios {
    ($($name:ident),* $(,)?) => {$(
        #[test]
        #[ignore = "needs the real agent CLIs"]
        fn $name() {
            crate::play(module_path!(), stringify!($name));
        }
    )*};
}

mod claude;
mod claude_terminal;
mod codex;
mod copilot;
mod droid;
mod formats;
mod gemini;
mod guided;
mod kilo;
mod kimi;
mod long_brief;
mod mcp;
mod opencode;
mod pi;
mod plugin;
mod qwen;
mod relay;
mod run;
mod settings;
mod sync;

fn play(module: &str, scenario: &str) {
    let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");
    let module = module.rsplit("::").next().unwrap();
    let output = Command::new("python3")
        .args(["-B", &format!("{tests}/hosts/stage.py"), env!("CARGO_BIN_EXE_rethread")])
        .args([&format!("test_{module}"), scenario])
        .env("PYTHONPATH", format!("{tests}/rig"))
        .output()
        .unwrap();
    let said = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&said));
}
