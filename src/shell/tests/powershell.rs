//! PowerShell as agents type it, and what each command is taken to do.

use std::path::Path;

use proptest::prelude::*;

use super::{each, table};
use crate::shell::{Command, Effect, Language};

fn run(command: &str) -> Command {
    Language::PowerShell.parse(command, Path::new("/p"), Path::new("/p"), |_, folder| folder.into())
}

fn doings(command: &str) -> String {
    let command = run(command);
    let short = |path: &Path| crate::shell::with_slashes(path.strip_prefix("/p").unwrap());
    let reads = command.reads.iter().map(|path| format!("Read {}", short(path)));
    let writes = command.writes.iter().map(|it| format!("{:?} {}", it.kind, short(&it.path)));
    let checks = command.checks.iter().map(|check| format!("Check {}", check.command));
    let opaque = command.opaque.then(|| "opaque".to_owned());
    Vec::from_iter(reads.chain(writes).chain(checks).chain(opaque)).join(", ")
}

#[test]
fn the_ways_to_overwrite_a_file() {
    each(
        doings,
        "Replace d/a",
        r#"Set-Content d/a 'x'
        set-content -Value "it's; $x" -Encoding utf8 -NoNewline -LiteralPath .\d\a
        Set-Content -Pat:d/a -Value x # Remove-Item b
        'x' | Set-Content d/a
        "x", "y" | Out-File -Force -FilePath "d\a"
        Write-Output x | Tee-Object d/a
        'x' > d\a
        Set-Location d; Clear-Content a
        New-Item -ItemType File -Path d -Name a -Force
        Copy-Item -Destination d/a b
        Get-Content b | Set-Content d/a
        if (Test-Path d) { Set-Content d/a x } else { Write-Host no }
        $null = New-Item d/a -Force
        cp -Path b -Destination d\a -Force
        echo x | tee d\a
        cmd /c copy /y b d\a
        cmd.exe /d /c "echo x > d\a"
        powershell -NoProfile -Command "Set-Content d\a x"
        [System.IO.File]::WriteAllText('d/a', "x")"#,
    );
}

#[test]
fn removals_edits_and_reads() {
    table(
        doings,
        &[
            ("@'\nit's | Remove-Item b\n'@ |\n  Set-Content `\n a", "Replace a"),
            ("Remove-Item -Force a, 'b c' -ErrorAction Ignore", "Remove a, Remove b c"),
            ("del @('a', 'b') -Confirm:$false", "Remove a, Remove b"),
            ("Remove-Item d -Recurse", "Remove d, opaque"),
            ("Get-ChildItem *.log | Remove-Item", "opaque"),
            ("Remove-Item $name", "opaque"),
            ("Remove-Item ('a' + 'b')", "opaque"),
            ("Move-Item a b -Force", "Replace b, Remove a"),
            ("Rename-Item d/a b", "Append d/b, Remove d/a"),
            ("Add-Content a x; 'x' | Out-File b -Append; 'x' >> c", "Append a, Append b, Append c"),
            ("(Get-Content a) -replace 'x', 'y' | Set-Content a", "Edit a"),
            ("Set-Content a ((gc a -Raw) -replace 'x', 'y')", "Edit a"),
            ("iwr https://example.com -OutFile a", "Capture a"),
            ("Get-Content -Raw -Path a; gc b | Select-Object -First 9", "Read a, Read b"),
            ("$text = Get-Content a; gc b | Measure-Object", ""),
            ("cd .; cargo test 2>&1", "Check cargo test, opaque"),
            ("& './my tool'", "opaque"),
            (r"rm -Force d\a -ErrorAction Ignore; rm -f b c", "Remove d/a, Remove b, Remove c"),
            (r"rm -r -fo d\e", "Remove d/e, opaque"),
            (r"rm -rf d\e", "Remove d/e, opaque"),
            ("cmd /c rmdir /s /q d", "Remove d, opaque"),
            (r"cmd /c 'del /f a d\b'", "Remove a, Remove d/b"),
            ("cmd /c del %NAME%", "Remove %NAME%, opaque"),
            ("mv a b", "Replace b, Remove a"),
            (r"cat d\a -Raw", "Read d/a"),
            (r".\gradlew.bat test", "Check ./gradlew.bat test, opaque"),
            (r"python.exe -m pytest tests\a.py", "Check python.exe -m pytest tests/a.py, opaque"),
        ],
    );
}

#[test]
fn a_native_tool_runs_powershell_where_the_folder_is_on_a_drive() {
    let written = |folder: &str| {
        let folder = Path::new(folder);
        let command = Language::Native.parse("del a > NUL", folder, folder, |_, it| it.into());
        Vec::from_iter(command.writes.iter().map(|it| it.path.file_name().unwrap().to_owned()))
    };
    assert_eq!(written(r"C:\p"), ["a"]);
    assert_eq!(written("/p"), ["NUL"]);
}

#[test]
fn looking_is_no_step() {
    for command in [
        "Get-ChildItem -Recurse | Where-Object { $_.Length -gt 9 } 2>$null",
        "Remove-Item a -WhatIf",
    ] {
        assert_eq!(run(command).effect, Effect::Look, "{command}");
    }
}

proptest! {
    #[test]
    fn any_text_is_read_to_its_end(pieces in prop::collection::vec("[-'\"`$@(){};|&,>#=é2 \n]|del|Set-Content ", 0..40)) {
        run(&pieces.concat().repeat(30));
    }
}
