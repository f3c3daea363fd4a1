//! What only Windows has. No test here needs a POSIX shell.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use rethread::system::process::{self, ProcessInfo};
use serde_json::json;

use crate::support::{BINARY, Sandbox, assert_holds, assert_lacks};

#[test]
fn the_guard_knows_a_file_however_its_path_is_spelled() {
    let project = Sandbox::new();
    project.crash("first", |session| drop(session.write("Src/Work.txt", "work\n")));
    let whole = project.root.join(r"Src\Work.txt").display().to_string();
    let in_git_bash = format!("/{}{}", whole[..1].to_lowercase(), whole[2..].replace('\\', "/"));
    let writes = [&whole, &whole.to_uppercase(), &in_git_bash, &format!(r"\\?\{whole}")]
        .map(|path| ("Write", json!({"file_path": path, "content": ""})));
    let commands = [
        ("Bash", format!("echo x > '{in_git_bash}'")),
        ("Bash", format!("echo x > '{whole}'")),
        ("PowerShell", format!("Set-Content -Path '{whole}' -Value x")),
        ("PowerShell", r"cd src; 'x' | Out-File .\work.txt".into()),
        ("PowerShell", r"Copy-Item README.md src\work.txt".into()),
        ("PowerShell", r"cmd /c copy /y README.md src\work.txt".into()),
    ];
    let commands = commands.map(|(tool, command)| (tool, json!({"command": command})));
    for (number, (tool, input)) in writes.into_iter().chain(commands).enumerate() {
        let mut session = project.session(&format!("next-{number}"));
        session.prompt("continue");
        let refusal = session.begin(tool, input.clone()).1.refusal;
        assert!(refusal.contains("Src/Work.txt"), "{input}: {refusal}");
    }
}

#[test]
fn a_powershell_check_is_a_step_and_no_path_is_shown_with_a_prefix() {
    let project = Sandbox::new();
    project.crash("first", |session| {
        let input = json!({"command": r"Set-Location .; python.exe -m pytest tests\a.py"});
        session.call("PowerShell", input, |_| Err("Exit code 1\nFAILED test_a".into()));
    });
    let brief = project.ok(&["show"]);
    assert_holds(&brief, &["## Last runs", "-m pytest", "FAILED test_a"]);
    project.ok(&["init", "--host", "claude"]);
    let said = [brief, project.ok(&["list", "--all-projects"]), project.ok(&["doctor"])];
    assert_lacks(&said.concat(), &[r"\\?\"]);
}

/// A stand-in for Claude Code, which starts a command that would never end and then does `rest`.
fn hosted(rest: &str) -> Sandbox {
    let project = Sandbox::new();
    let lines = [
        "@echo off",
        r#"echo {"type":"system","subtype":"init"}"#,
        r#"start /b cmd /c "%~dp0linger.cmd""#,
        ":wait",
        r#"if not exist "%~dp0ready" goto wait"#,
        rest,
    ];
    fs::write(project.home.join(r"bin\claude.cmd"), lines.join("\r\n")).unwrap();
    let linger = "@echo.> \"%~dp0ready\"\r\n@ping -n 600 127.0.0.1 > nul\r\n";
    fs::write(project.home.join(r"bin\linger.cmd"), linger).unwrap();
    // With its hooks wired the host needs no long argument, which `cmd` would refuse.
    project.ok(&["init", "--host", "claude"]);
    project
}

fn lingering(project: &Sandbox) -> Vec<ProcessInfo> {
    let is_script = |it: &ProcessInfo| ["cmd", "ping"].contains(&&*it.name);
    Vec::from_iter(process::all().filter(is_script).filter(|it| it.works_in(&project.root)))
}

const RUN: [&str; 7] =
    ["run", "--agent", "claude", "--prompt", "Make out.txt", "--verify", "git hash-object out.txt"];

#[test]
fn a_run_starts_a_cmd_launcher_and_ends_what_that_left_behind() {
    let project =
        hosted("echo made> out.txt\r\necho {\"type\":\"result\",\"subtype\":\"success\"}");
    let output = project.ok(&[&RUN[..], &["--json"]].concat());
    assert_holds(output.lines().last().unwrap(), &[r#""outcome":"done""#, r#""verified":true"#]);
    assert!(lingering(&project).is_empty());
}

#[test]
fn a_supervisor_that_is_killed_takes_all_below_it_along() {
    let project = hosted("ping -n 600 127.0.0.1 > nul");
    let mut supervisor = project.command(BINARY).args(RUN).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(supervisor.stdout.take().unwrap());
    while !project.home.join(r"bin\ready").exists() {
        assert!(supervisor.try_wait().unwrap().is_none(), "{:?}", output.fill_buf());
        std::thread::sleep(Duration::from_millis(50));
    }
    let below = lingering(&project);
    assert!(!below.is_empty());
    supervisor.kill().and_then(|()| supervisor.wait()).unwrap();
    below.iter().for_each(|it| process::wait_for_exit(it.pid, Duration::from_secs(60)));
    assert!(lingering(&project).is_empty());
}
