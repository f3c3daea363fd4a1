//! Follows a script stage by stage: the folder it is in, and where each stage's output goes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::action::{Action, Change, Content, Output};
use super::bash::BashParser;
use super::exit_codes::{self, Proof, ShellOptions};
use super::script::{Body, Redirect, Separator, Stage};
use super::windows::{is_on_drive, with_slashes};
use super::words::{Word, after_first, first, listed, skip_options};
use super::{
    Check, Command, Effect, Language, Resolve, Target, Traits, WriteKind, checks, powershell,
    program_kinds, programs, wrappers,
};
use crate::redact::text::Text;

const MAX_SOURCES: usize = 32;
const MAX_PROGRAMS: usize = 8;
/// How deep a PowerShell or `cmd` is followed inside other shells and brackets.
const MAX_SHELLS: usize = 8;

/// What the command `text` does when it is run in `cwd`.
pub fn command(
    text: &str,
    language: Language,
    cwd: &Path,
    root: &Path,
    resolve: Resolve,
) -> Command {
    let mut tracer = Tracer {
        root,
        resolve,
        parser: BashParser::default(),
        working: WorkingFolder { cwd: Some(cwd.into()), ..WorkingFolder::default() },
        made_from: BTreeMap::new(),
        command: Command {
            effect: Effect::Look,
            opaque: false,
            traits: Traits::default(),
            reads: Vec::new(),
            writes: Vec::new(),
            checks: Vec::new(),
            programs: Vec::new(),
            shows_secrets: false,
            detaches: false,
        },
    };
    let is_powershell =
        language == Language::PowerShell || language == Language::Native && is_on_drive(cwd);
    let (script, is_whole) =
        if is_powershell { powershell::parse(text) } else { (tracer.parser.parse(text, 0), true) };
    let context = Context { proof: Proof::FULL, options: ShellOptions::default(), depth: 0 };
    let output = tracer.script(&script, &Stream::default(), context);
    let mut command = tracer.command;
    if tracer.parser.incomplete || !is_whole {
        // The part that was left out may hide the output or the exit code.
        (command.effect, command.opaque, command.traits.runs_scripts) = (Effect::Step, true, true);
        for check in &mut command.checks {
            (check.success_decides, check.failure_decides) = (false, false);
        }
    } else {
        let mut seen = BTreeSet::new();
        command.reads = output.shown.into_iter().filter(|path| seen.insert(path.clone())).collect();
    }
    command
}

/// What flows through a pipe or into a file.
#[derive(Clone, Default)]
struct Stream {
    /// A program computed it, so it is neither the agent's text nor a file's content.
    computed: bool,
    /// Files whose content is in it.
    shown: Vec<PathBuf>,
    /// Files that it was made from.
    sources: Vec<PathBuf>,
}

impl Stream {
    fn add(&mut self, other: Stream) {
        self.computed |= other.computed;
        self.shown.extend(other.shown);
        self.add_sources(other.sources);
    }

    fn add_sources(&mut self, sources: impl IntoIterator<Item = PathBuf>) {
        self.sources.extend(sources);
        self.sources.truncate(MAX_SOURCES);
    }

    fn kind(&self) -> WriteKind {
        if self.computed { WriteKind::Capture } else { WriteKind::Replace }
    }
}

#[derive(Clone, Default)]
struct WorkingFolder {
    /// None where the text does not show it.
    cwd: Option<PathBuf>,
    /// Where `cd -` or `popd` leads.
    previous: Option<PathBuf>,
}

#[derive(Clone, Copy)]
struct Context {
    proof: Proof,
    options: ShellOptions,
    depth: usize,
}

struct Tracer<'a> {
    root: &'a Path,
    resolve: Resolve,
    parser: BashParser,
    working: WorkingFolder,
    /// The sources of each file written so far.
    made_from: BTreeMap<PathBuf, Vec<PathBuf>>,
    command: Command,
}

impl Tracer<'_> {
    fn script(&mut self, script: &[Stage], input: &Stream, outer: Context) -> Stream {
        let mut output = Stream::default();
        // Only the first stage is taken to show the script's input.
        let mut piped = Some(input.clone());
        let mut before = Separator::Then;
        for (stage, (proof, options)) in
            script.iter().zip(exit_codes::proofs(script, outer.options))
        {
            let context =
                Context { proof: proof.and(outer.proof), options, depth: outer.depth + 1 };
            let working = self.working.clone();
            let stream = self.stage(stage, piped.take().unwrap_or_default(), context);
            if before == Separator::Pipe
                || matches!(stage.separator, Separator::Pipe | Separator::Background)
            {
                self.working = working;
            } else if before == Separator::Or && self.working.cwd != working.cwd {
                self.working = WorkingFolder::default();
            }
            self.command.detaches |= stage.separator == Separator::Background;
            if matches!(&stage.body, Body::Simple(words) if words.len() == 1 && first(words) == "wait")
            {
                self.command.detaches = false;
            }
            match stage.separator {
                Separator::Pipe => piped = Some(stream),
                _ => output.add(stream),
            }
            before = stage.separator;
        }
        output
    }

    fn subshell(&mut self, script: &[Stage], input: &Stream, context: Context) -> Stream {
        let working = self.working.clone();
        let output = self.script(script, input, context);
        self.working = working;
        output
    }

    fn stage(&mut self, stage: &Stage, mut input: Stream, context: Context) -> Stream {
        let unproven = Context { proof: Proof::default(), ..context };
        let mut substituted = Stream::default();
        for script in &stage.substitutions {
            substituted.add_sources(self.subshell(script, &Stream::default(), unproven).sources);
        }
        for redirect in &stage.redirects {
            match redirect {
                Redirect::Input(file) => input = self.content_of(std::slice::from_ref(file)),
                Redirect::Supplied => input = Stream::default(),
                Redirect::Output { .. } => {}
            }
        }
        let cwd = self.working.cwd.clone();
        let mut output = match &stage.body {
            Body::Simple(words) => self.simple(words, input, context),
            Body::Braces(script) => self.script(script, &input, context),
            Body::Subshell(script) => self.subshell(script, &input, context),
            Body::Branches(script) => {
                let output = self.script(script, &Stream::default(), unproven);
                if self.working.cwd != cwd {
                    self.working = WorkingFolder::default();
                }
                output
            }
            Body::Condition => Stream::default(),
            Body::Empty => input,
        };
        for redirect in &stage.redirects {
            let Redirect::Output { file, stdout, append } = redirect else { continue };
            if listed("/dev/stdout /dev/stderr /dev/tty", &file.text) {
                continue;
            }
            let errors = Stream { computed: true, ..Stream::default() };
            let mut stream = if *stdout { std::mem::take(&mut output) } else { errors };
            let path = file.path(cwd.as_deref());
            // In `sort a > a` the shell empties the file before the program reads it, so the file
            // is no source of its new content, unless it was copied earlier. Substitutions run
            // first, and do count.
            stream.sources.retain(|source| Some(source) != path.as_ref() || self.is_copied(source));
            stream.add(substituted.clone());
            let kind = if *append { WriteKind::Append } else { stream.kind() };
            self.write(path, kind, Vec::new(), stream.sources);
        }
        output.add(substituted);
        output
    }

    fn is_copied(&self, path: &PathBuf) -> bool {
        self.made_from.values().any(|sources| sources.contains(path))
    }

    fn simple(&mut self, words: &[Word], input: Stream, context: Context) -> Stream {
        let inner = wrappers::unwrap(words);
        self.command.detaches |= inner.detaches;
        if listed("cd pushd popd", first(&inner.words)) {
            self.change_folder(&inner.words);
            return Stream::default();
        }
        let check = checks::recognise(&inner);
        let working = self.working.clone();
        let cwd = working.cwd.as_deref().filter(|_| check.is_some());
        let cwd = cwd.map(|cwd| (self.resolve)(self.root, cwd));
        let folder = cwd.as_deref().and_then(|cwd| cwd.strip_prefix(self.root).ok());
        if !inner.elsewhere.is_empty() {
            self.working = WorkingFolder::default();
        }
        let output = if let Some((flags, text)) = wrappers::inline_script(&inner.words) {
            if !text.known {
                self.may_do_anything();
            }
            let mut options = ShellOptions::default();
            options.set(flags);
            let script = self.parser.parse(&text.text, context.depth);
            self.script(&script, &input, Context { options, ..context })
        } else if let Some(line) =
            powershell::inline_script(&inner.words).filter(|_| context.depth < MAX_SHELLS)
        {
            let (script, is_whole) = powershell::parse(&line.text);
            if !line.known || !is_whole {
                self.may_do_anything();
            }
            self.script(&script, &input, Context { options: ShellOptions::default(), ..context })
        } else {
            let action = programs::action_of(&inner.words);
            if folder.is_none() && action.effect == Effect::Step && action.changes.is_empty() {
                self.note_program(&inner.words);
            }
            let shows_files =
                action.effect == Effect::Look || listed("source .", first(&inner.words));
            self.command.shows_secrets |=
                check.is_none() && program_kinds::may_print_secret(&inner.words, shows_files);
            // Our own commands print the words of other tasks, which may be private.
            self.command.shows_secrets |= action.effect == Effect::Ours;
            let traits = &mut self.command.traits;
            traits.runs_scripts |= action.opaque && !action.brings_in && check.is_none();
            traits.brings_in |= action.brings_in;
            traits.hides_source |= action.hides_source;
            traits.discards |= action.discards;
            self.perform(action, after_first(&inner.words), input)
        };
        self.working = working;
        if let (Some((runner, scope)), Some(folder)) = (check, folder) {
            let typed: Vec<&str> = words.iter().map(|word| word.raw.as_str()).collect();
            // `xargs` may run it on anything, or not at all.
            let proof = if inner.has_unseen_arguments { Proof::default() } else { context.proof };
            self.command.checks.push(Check {
                command: Text::long(&typed.join(" ")),
                runner: self.scope_entry(&runner),
                folder: crate::redact::mask(&with_slashes(folder)).into_owned(),
                scope: scope.into_iter().map(|entry| self.scope_entry(&entry)).collect(),
                success_decides: proof.success,
                failure_decides: proof.failure,
            });
            self.command.effect = Effect::Step;
        }
        output
    }

    fn note_program(&mut self, words: &[Word]) {
        let mut kind = program_kinds::of(words);
        // Git does the same from any folder of the project.
        let folder = self.working.cwd.as_deref().and_then(|cwd| cwd.strip_prefix(self.root).ok());
        if let Some(folder) = folder.filter(|it| *it != Path::new("") && first(words) != "git") {
            kind = format!("{kind} in {}", with_slashes(folder));
        }
        let (kind, programs) = (Text::new(&kind, 160), &mut self.command.programs);
        if programs.len() < MAX_PROGRAMS && !programs.contains(&kind) {
            programs.push(kind);
        }
    }

    /// Spells an absolute path under the check's folder as a relative one.
    fn scope_entry(&self, entry: &str) -> Text {
        let path = super::path_in(Path::new(""), entry);
        let relative = self.working.cwd.as_ref().and_then(|cwd| path.strip_prefix(cwd).ok());
        let relative = relative.map(with_slashes);
        Text::short(relative.as_deref().map_or(entry, |it| if it.is_empty() { "." } else { it }))
    }

    fn change_folder(&mut self, words: &[Word]) {
        let next = match (first(words), first(after_first(words))) {
            ("popd", _) | (_, "-") => self.working.previous.take(),
            _ => match skip_options(after_first(words), "").first() {
                Some(folder) if folder.text == "$(git rev-parse --show-toplevel)" => self
                    .working
                    .cwd
                    .as_ref()
                    .filter(|cwd| cwd.starts_with(self.root))
                    .map(|_| self.root.into()),
                folder => folder.and_then(|folder| self.path(folder)),
            },
        };
        let left = std::mem::replace(&mut self.working.cwd, next);
        self.working.previous = left.filter(|_| first(words) != "popd");
    }

    fn perform(&mut self, action: Action, arguments: &[Word], input: Stream) -> Stream {
        // Where a copy lands depends on which folders exist, and an earlier program may make one.
        let copies = action.changes.iter().any(|it| matches!(it.content, Content::Copies(_)));
        if copies && !self.command.programs.is_empty() {
            self.may_do_anything();
        }
        self.command.effect = self.command.effect.max(action.effect);
        self.command.opaque |= action.opaque;
        for Change { file, kind, content } in action.changes {
            let (stream, copied) = match &content {
                Content::Own => (Stream::default(), [].as_slice()),
                Content::Input => (input.clone(), [].as_slice()),
                Content::Copies(files) => (self.content_of(files), files.as_slice()),
            };
            let names = copied.iter().filter(|file| file.known);
            let inside =
                names.filter_map(|file| Path::new(&file.text).file_name()).map(PathBuf::from);
            let kind = if kind == WriteKind::Replace { stream.kind() } else { kind };
            self.write(self.path(&file), kind, inside.collect(), stream.sources);
        }
        match action.output {
            Output::Supplied => Stream::default(),
            Output::Shows(files) if files.is_empty() => input,
            Output::Shows(files) => {
                let mut output = self.content_of(&files);
                if files.iter().any(|file| file.text == "-") {
                    output.add(input);
                }
                output
            }
            Output::Quotes(files) => Stream { computed: true, ..self.content_of(&files) },
            Output::Computed => {
                let mut output = Stream { computed: true, shown: Vec::new(), ..input };
                output.add_sources(self.content_of(arguments).sources);
                output
            }
        }
    }

    fn content_of(&self, files: &[Word]) -> Stream {
        let mut stream = Stream::default();
        for path in files.iter().filter_map(|file| self.path(file)).filter(|path| !is_device(path))
        {
            stream.add_sources(self.made_from.get(&path).into_iter().flatten().cloned());
            stream.add_sources([path.clone()]);
            stream.shown.push(path);
        }
        stream
    }

    fn write(
        &mut self,
        path: Option<PathBuf>,
        kind: WriteKind,
        inside: Vec<PathBuf>,
        sources: Vec<PathBuf>,
    ) {
        let Some(path) = path else { return self.may_do_anything() };
        if is_device(&path) {
            return;
        }
        let replaces = matches!(kind, WriteKind::Replace | WriteKind::Capture);
        let again = self.made_from.contains_key(&path);
        let known = self.made_from.entry(path.clone()).or_default();
        let kind = if replaces && sources.contains(&path) { WriteKind::Edit } else { kind };
        if replaces {
            known.clear();
        }
        known.extend(sources);
        known.truncate(MAX_SOURCES);
        self.command.effect = Effect::Step;
        let target = Target { path, kind, inside };
        if !(again && self.command.writes.contains(&target)) {
            self.command.writes.push(target);
        }
    }

    fn may_do_anything(&mut self) {
        (self.command.effect, self.command.opaque) = (Effect::Step, true);
        self.command.traits.runs_scripts = true;
    }

    fn path(&self, word: &Word) -> Option<PathBuf> {
        word.path(self.working.cwd.as_deref())
    }
}

fn is_device(path: &Path) -> bool {
    let is_nul = || path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("nul"));
    path.starts_with("/dev") && !path.starts_with("/dev/shm") || is_on_drive(path) && is_nul()
}
