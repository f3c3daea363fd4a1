//! Whose change is whose.

use super::*;

impl Play {
    /// A snapshot for `task`, which finds that `path` came to hold `content` at `at`.
    fn finds(&mut self, task: TaskId, path: &str, content: &str, at: Time) -> &mut Self {
        let (before, after) = (Version::Absent, holding(content));
        let changes = vec![Change { path: path.into(), before, after, at: Some(at) }];
        let (asked, head, manifest) = (self.now(), Head::default(), BlobId::of(b"manifest"));
        self.event(Event::Snapshot(Snapshot { task, asked, head, manifest, changes }))
    }

    fn ownership(&self, path: &str) -> Option<Ownership> {
        self.task().files.get(path).map(|file| file.ownership)
    }
}

#[test]
fn a_named_write_is_ours_with_its_hash_and_what_it_replaced() {
    let mut play = Play::asked("Add a parser");
    play.rewrite("a", holding("old"), "new").rewrite("a", holding("new"), "newer");
    let file = &play.task().files["a"];
    assert_eq!((file.ownership, &file.current), (Ownership::Ours, &holding("newer")));
    assert_eq!(Vec::from_iter(file.revisions.iter().map(|it| &it.before)), [&holding("old")]);
}

#[test]
fn a_write_that_changes_nothing_claims_nothing() {
    assert_eq!(Play::asked("Tidy").rewrite("a", holding("same"), "same").ownership("a"), None);
}

#[test]
fn a_change_is_uncertain_during_a_command_and_theirs_outside_one() {
    for (seconds_later, ownership) in [(0, Some(Ownership::Uncertain)), (1, None)] {
        let mut play = Play::asked("Generate it");
        let at =
            Time(play.run("./generate", Outcome::Succeeded).now().0 + seconds_later * 1_000_000);
        let task = play.reply("Done.").id();
        assert_eq!(play.finds(task, "out", "made", at).ownership("out"), ownership);
    }
}

#[test]
fn a_killed_command_may_have_made_any_later_change_but_edits_to_ours_stay_drift() {
    let mut play = Play::asked("Generate it");
    play.write("a").event(Event::Call(command("./generate"))).event(Event::Lost);
    let (task, at) = (play.id(), play.now());
    assert_eq!(play.finds(task, "a", "theirs", at).task().files["a"].current, holding("ours"));
    let task = play.event(Event::Call(command("./generate"))).event(Event::Lost).id();
    let at = play.now();
    assert_eq!(play.finds(task, "out", "made", at).ownership("out"), Some(Ownership::Uncertain));
}

#[test]
fn what_another_task_wrote_during_our_command_is_not_ours() {
    let mut play = Play::asked("Generate it");
    let task = play.event(Event::Call(command("./generate"))).id();
    let at = play.session("second").prompt("Fix the logo").write("logo").now();
    play.session("first").event(Event::Lost).finds(task, "logo", "ours", at);
    assert_eq!(play.ownership("logo"), None);
}

#[test]
fn a_write_with_no_result_is_uncertain() {
    let mut play = Play::asked("Add a parser");
    play.event(Event::Call(write_call("a", holding("old")))).event(Event::Lost);
    assert_eq!(play.ownership("a"), Some(Ownership::Uncertain));
}

#[test]
fn anothers_edit_between_two_of_ours_is_remembered() {
    let mut play = Play::asked("Add a parser");
    play.write("a").rewrite("a", holding("theirs"), "ours again");
    let revisions = &play.task().files["a"].revisions;
    assert_eq!(Vec::from_iter(revisions.iter().map(|it| it.after_others)), [false, true]);
}
