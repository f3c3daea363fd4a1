//! The files and commands of the demo's project, for the shell that each system is sure to have.

pub struct Script {
    /// The host's tool for such commands.
    pub tool: &'static str,
    /// Each is a name and a content.
    pub migration: (&'static str, &'static str),
    pub export: (&'static str, &'static str),
    pub test: (&'static str, &'static str),
    /// What stands before a file's name to run it.
    runner: &'static str,
    /// The part of the export that is wrong, and what mends it.
    pub fix: (&'static str, &'static str),
    /// A line that someone adds to the export.
    pub comment: &'static str,
    /// How the agent is killed.
    pub kill: &'static str,
}

impl Script {
    pub fn command_for(&self, (name, _): (&str, &str)) -> String {
        format!("{}{name}", self.runner)
    }
}

pub const SCRIPT: Script = if cfg!(windows) { CMD } else { SH };

const SH: Script = Script {
    tool: "Bash",
    migration: (
        "migrate.sh",
        "echo 'ALTER TABLE orders ADD exported' >> schema.sql\necho started\nsleep 60\n",
    ),
    export: ("export.sh", "tr '|' ',' < orders.txt\n"),
    test: (
        "test_export.sh",
        r#"row=$(sh export.sh | tail -n 1)
[ "$row" = '2,"Desk, oak",150' ] && exit 0
echo "FAIL quotes_commas: expected 3 fields in $row"
exit 1
"#,
    ),
    runner: "sh ",
    fix: ("tr '|' ',' < orders.txt", r#"sed 's/|\(.*,.*\)|/|"\1"|/; s/|/,/g' orders.txt"#),
    comment: "# Keep the column order.\n",
    kill: "SIGKILL",
};

const CMD: Script = Script {
    tool: "PowerShell",
    migration: (
        "migrate.cmd",
        "@echo off\r\necho ALTER TABLE orders ADD exported>> schema.sql\r\necho started\r\npause > nul\r\n",
    ),
    export: (
        "export.cmd",
        "@for /f \"tokens=1,2,3 delims=|\" %%a in (orders.txt) do @echo %%a,%%b,%%c\r\n",
    ),
    test: (
        "test_export.cmd",
        "@echo off\r\n\
         for /f \"delims=\" %%r in ('export.cmd') do set row=%%r\r\n\
         if \"%row:~3,9%%row:~13%\"==\"Desk, oak,150\" exit /b 0\r\n\
         echo FAIL quotes_commas: expected 3 fields in %row%\r\n\
         exit /b 1\r\n",
    ),
    runner: r".\",
    fix: (",%%b,", r#","%%b","#),
    comment: "@rem Keep the column order.\r\n",
    kill: "TerminateProcess",
};
