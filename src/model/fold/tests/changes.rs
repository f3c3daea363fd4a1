//! Whose change is whose.

use super::*;

const SECOND: i64 = 1_000_000;

impl Play {
    /// A look, which finds that `path` went from one content to another at `at`.
    fn finds(&mut self, path: &str, (before, after): (&str, &str), at: Time) -> &mut Self {
        let (before, after) = (holding(before), holding(after));
        let changes =
            vec![Change { path: path.into(), before, after, at: Some(at), ..Change::default() }];
        let began = self.now().plus(Duration::from_millis(500));
        self.event(Event::Looked(Look { began, changes, ..Look::default() }))
    }

    /// Runs `line` for so many seconds, and returns a time half a second before its end.
    fn runs_for(&mut self, line: &str, seconds: i64) -> Time {
        self.event(Event::Call(command(line))).seq += seconds - 1;
        let result = CallResult { id: line.to_owned(), ..CallResult::default() };
        Time(self.event(Event::Result(result)).now().0 - SECOND / 2)
    }

    fn ownership(&self, path: &str) -> Option<Ownership> {
        self.task().files.get(path).map(|file| file.ownership)
    }

    fn changes(&self, path: &str) -> Vec<(Version, Version)> {
        self.task().files[path]
            .changes
            .iter()
            .map(|it| (it.before.clone(), it.after.clone()))
            .collect()
    }
}

#[test]
fn a_change_falls_to_a_step_by_the_first_rule_that_fits() {
    let (ours, doubtful) = (Some(Ownership::Ours), Some(Ownership::Uncertain));
    for (line, seconds, expected) in [
        ("cat src/a.py", 1, None),
        ("git pull --rebase", 1, None),
        ("git stash pop", 1, None),
        ("cd src && pytest a.py", 1, doubtful),
        ("python3 - <<'PY'\nopen('src/a.py', 'w')\nPY", 60, ours),
        ("grep -rl x . | xargs sed -i s/x/y/", 1, ours),
        ("grep -rl x . | xargs sed -i s/x/y/", 3, doubtful),
        ("git pull && ./generate", 1, doubtful),
    ] {
        let mut play = Play::asked("Change it");
        let at = play.runs_for(line, seconds);
        assert_eq!(
            play.finds("src/a.py", ("old", "new"), at).ownership("src/a.py"),
            expected,
            "{line}"
        );
    }
}

#[test]
fn a_change_between_steps_is_not_the_tasks_and_makes_a_short_step_doubtful_for_the_turn() {
    let mut play = Play::asked("Change it");
    play.runs_for("./generate", 1);
    let between = play.now().plus(Duration::from_millis(100));
    assert_eq!(play.finds("a", ("old", "theirs"), between).ownership("a"), None);
    let at = play.runs_for("./generate", 1);
    assert_eq!(play.finds("a", ("theirs", "both"), at).ownership("a"), Some(Ownership::Uncertain));
    let at = play.reply("Done.").prompt("Again").runs_for("./generate", 1);
    assert_eq!(play.finds("a", ("both", "more"), at).ownership("a"), Some(Ownership::Ours));
}

#[test]
fn a_wait_for_permission_is_no_part_of_a_step() {
    for (seconds_before_end, expected) in [(0, Some(Ownership::Ours)), (30, None)] {
        let mut play = Play::asked("Change it");
        play.event(Event::Call(command("./generate"))).seq += 60;
        let result =
            CallResult { id: "./generate".into(), millis: Some(100), ..CallResult::default() };
        let at = Time(play.event(Event::Result(result)).now().0 - seconds_before_end * SECOND);
        assert_eq!(play.finds("a", ("old", "new"), at).ownership("a"), expected);
    }
}

#[test]
fn a_killed_step_is_certain_only_for_as_long_as_it_is_known_to_have_run() {
    let (ours, doubtful) = (Some(Ownership::Ours), Some(Ownership::Uncertain));
    for (seconds, was_watched, expected) in [
        (1, false, ours),
        (5, false, doubtful),
        (5, true, ours),
        (15, true, None),
        (15, false, doubtful),
    ] {
        let mut play = Play::asked("Change it");
        let began = play.event(Event::Call(command("./edit a"))).now();
        play.seq += 9;
        if was_watched {
            play.event(Event::CallDied { id: "./edit a".into() });
        }
        play.seq += 9;
        play.event(Event::Lost).finds("a", ("old", "new"), Time(began.0 + seconds * SECOND));
        assert_eq!(play.ownership("a"), expected, "{seconds} {was_watched}");
    }
}

#[test]
fn a_look_in_the_middle_of_a_step_is_settled_by_its_end() {
    let mut play = Play::asked("Change it");
    play.event(Event::Call(command("./edit a"))).seq += 9;
    let at = play.now();
    assert_eq!(play.finds("a", ("old", "new"), at).ownership("a"), Some(Ownership::Uncertain));
    play.event(Event::Result(CallResult { id: "./edit a".into(), ..CallResult::default() }));
    assert_eq!(play.ownership("a"), Some(Ownership::Ours));
}

#[test]
fn a_look_adds_only_what_hooks_have_not_shown() {
    let mut play = Play::asked("Change it");
    let by_script = play.runs_for("./generate", 1);
    let mut edit = write_call("a", holding("scripted"));
    edit.writes[0].changed_at = Some(by_script);
    let result = CallResult { writes: written("a", holding("edited")), ..CallResult::default() };
    let at = play.call(edit, result).now();
    let expected =
        [("old", "scripted"), ("scripted", "edited")].map(|(a, b)| (holding(a), holding(b)));
    assert_eq!(play.finds("a", ("old", "edited"), at).changes("a"), expected);
}

#[test]
fn a_write_that_changes_nothing_claims_nothing() {
    assert_eq!(Play::asked("Tidy").rewrite("a", holding("same"), "same").ownership("a"), None);
}

#[test]
fn what_another_task_wrote_during_our_command_is_not_ours() {
    let mut play = Play::asked("Generate it");
    play.event(Event::Call(command("./generate")));
    let at =
        play.session("second").prompt("Fix the logo").rewrite("logo", holding("old"), "new").now();
    play.session("first").finds("logo", ("old", "new"), at);
    assert_eq!(play.ownership("logo"), None);
}

#[test]
fn a_change_during_two_tasks_steps_is_doubtful_for_both_unless_one_names_the_file() {
    let (ours, doubtful) = (Some(Ownership::Ours), Some(Ownership::Uncertain));
    for (line, expected) in [("./generate", (doubtful, doubtful)), ("./edit a", (ours, None))] {
        let mut play = Play::asked("Generate it");
        play.event(Event::Call(command("./generate")));
        let at = play.session("second").prompt("Fix the logo").runs_for(line, 1);
        let second = play.finds("a", ("old", "new"), at).ownership("a");
        assert_eq!((second, play.session("first").ownership("a")), expected);
    }
}

#[test]
fn a_write_that_only_a_transcript_tells_of_and_that_got_no_result_is_uncertain() {
    let mut play = Play::asked("Add a parser");
    play.event(Event::Call(write_call("a", Version::Unknown))).event(Event::Lost);
    assert_eq!(play.ownership("a"), Some(Ownership::Uncertain));
}

#[test]
fn anothers_edit_between_two_of_ours_is_no_part_of_either() {
    let mut play = Play::asked("Add a parser");
    play.write("a").rewrite("a", holding("theirs"), "ours again");
    let expected = [(Version::Absent, holding("ours")), (holding("theirs"), holding("ours again"))];
    assert_eq!(play.changes("a"), expected);
}
