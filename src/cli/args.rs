//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use rethread::find::Projects;
use rethread::workspace::Workspace;

use super::{
    approve, done, forget, gc, init, list, restore, resume, run, save, search, show, sync,
};

/// When a coding agent is cut off, the next one starts where it stopped.
///
/// With no command: where unfinished work stands, and a menu of what to do with it.
#[derive(Parser)]
#[command(name = "rethread", version, after_help = "Example:\n  rethread init")]
pub struct Arguments {
    /// Pick among the tasks of every project
    #[arg(long)]
    pub all_projects: bool,
    #[command(flatten)]
    pub common: Common,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Run as if started in DIR
    #[arg(
        short = 'C',
        value_name = "DIR",
        default_value = ".",
        hide_default_value = true,
        global = true
    )]
    pub folder: PathBuf,
    /// Report in JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Answer yes to what would be asked
    #[arg(long, short, global = true)]
    pub yes: bool,
}

#[derive(Args, Default)]
pub struct TaskName {
    /// A task's id, or the start of one; by default the task that fits best
    pub id: Option<String>,
}

#[derive(Args, Default)]
pub struct TaskWords {
    /// A task's id, the start of one, or words from the task in any order; by default the task that fits best
    #[arg(value_name = "ID|WORDS")]
    words: Vec<String>,
}

impl TaskWords {
    pub fn text(&self) -> Option<String> {
        (!self.words.is_empty()).then(|| self.words.join(" "))
    }
}

#[derive(Args)]
pub struct Coverage {
    /// Cover every project that an agent CLI or a store knows, as happens outside a project
    #[arg(long)]
    pub all_projects: bool,
}

impl Coverage {
    /// None if only the project of `workspace` is meant.
    pub fn projects(&self, workspace: &Workspace) -> Option<Projects> {
        Projects::around(workspace, self.all_projects)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Wire your agent CLIs to rethread
    #[command(after_help = "Example:\n  rethread init --host claude")]
    Init(init::Arguments),
    /// Take rethread out of your agent CLIs; your tasks stay
    #[command(after_help = "Example:\n  rethread uninstall")]
    Uninstall(init::Arguments),
    /// Test that sessions are recorded, and say how to fix what is wrong
    #[command(after_help = "Example:\n  rethread doctor")]
    Doctor,
    /// Show the work that may need attention
    #[command(after_help = "Example:\n  rethread status --json")]
    Status(Coverage),
    /// List tasks
    #[command(after_help = "Example:\n  rethread list --all --since 3d")]
    List(list::Arguments),
    /// Print a task's brief, as an agent would get it
    #[command(after_help = "Example:\n  rethread show 3fa2")]
    Show(show::Arguments),
    /// Print a task's whole history
    #[command(after_help = "Example:\n  rethread log 3fa2")]
    Log(TaskName),
    /// Print what a task has changed in its files
    #[command(after_help = "Example:\n  rethread diff 3fa2")]
    Diff(TaskName),
    /// Find words in every task's history
    #[command(after_help = "Example:\n  rethread search rate limit")]
    Search(search::Arguments),
    /// Save a capsule for the next session
    #[command(
        after_help = "Example:\n  rethread save --objective \"Add CSV export\" --next \"Quote fields with commas\""
    )]
    Save(Box<save::Arguments>),
    /// Continue, review, restart or discard a task
    #[command(after_help = "Example:\n  rethread resume 3fa2 --agent codex")]
    Resume {
        /// What to do with the task; by default, continue
        #[arg(long, value_enum, ignore_case = true)]
        choice: Option<resume::Chosen>,
        #[command(flatten)]
        arguments: resume::Arguments,
    },
    /// Show what a task has done, and what has changed since
    #[command(after_help = "Example:\n  rethread review 3fa2")]
    Review(TaskWords),
    /// Take a task's changes back, and begin it again
    #[command(after_help = "Example:\n  rethread restart 3fa2 --print")]
    Restart(resume::Arguments),
    /// Set a task aside, and leave its files as they are
    #[command(after_help = "Example:\n  rethread discard 3fa2")]
    Discard {
        #[command(flatten)]
        task: TaskWords,
        /// Take the task from a session that is still running it
        #[arg(long)]
        take_over: bool,
    },
    /// See a task through crashes, rate limits and full contexts, unattended
    #[command(
        after_help = "Exit codes: 0 done, 3 stopped by a limit, 4 needs you.\n\nExample:\n  rethread run --agent claude --prompt \"Add CSV export\" --verify \"make test\" -- --permission-mode acceptEdits"
    )]
    Run(run::Arguments),
    /// Answer a task's open approval
    #[command(after_help = "Example:\n  rethread approve --deny")]
    Approve(approve::Arguments),
    /// Verify a task, write its summary and retire it
    #[command(after_help = "Example:\n  rethread done --summary \"Add CSV export\" --commit")]
    Done(done::Arguments),
    /// Take back the last restart, discard, restore or done
    #[command(after_help = "Example:\n  rethread undo")]
    Undo,
    /// Bring back files as they were before a step
    #[command(after_help = "Example:\n  rethread restore src --before 2")]
    Restore(restore::Arguments),
    /// Exchange tasks with other machines through a git remote
    #[command(after_help = "Example:\n  rethread sync origin --task 3fa2 --with-changes")]
    Sync(sync::Arguments),
    /// Erase a task for good, here and at the next sync everywhere
    #[command(after_help = "Example:\n  rethread forget 3fa2")]
    Forget(forget::Arguments),
    /// Prune finished tasks and the copies of files that nothing needs
    #[command(after_help = "Example:\n  rethread gc --keep-days 7")]
    Gc(gc::Arguments),
    /// Watch a scripted agent be killed and its successor take over
    #[command(after_help = "Example:\n  rethread demo")]
    Demo {
        #[arg(long, hide = true)]
        as_agent: bool,
    },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  rethread completions bash")]
    Completions { shell: clap_complete::Shell },
    /// Write the man pages
    #[command(after_help = "Example:\n  rethread man ~/.local/share/man/man1")]
    Man {
        /// The folder to write them in
        #[arg(value_name = "FOLDER")]
        pages: PathBuf,
    },
    /// Record one event of an agent CLI; `init` sets this up
    #[command(after_help = "Example:\n  rethread hook claude < event.json")]
    Hook {
        /// The agent CLI that calls
        host: String,
        /// Which of the handlers that share a long answer this is
        #[arg(long, value_name = "N", default_value_t = 1)]
        part: u32,
        /// The hook is wired for all of the user's projects
        #[arg(long)]
        user: bool,
    },
    /// Serve an MCP client over standard input and output; `init` sets this up
    #[command(after_help = "Example:\n  rethread -C ~/project mcp")]
    Mcp,
    #[command(hide = true)]
    Settle { session: String, asked: i64 },
    #[command(hide = true)]
    Look(crate::hook::chores::LookArguments),
}
