//! Machines that work side by side end up with the same tasks.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

#[test]
fn work_that_a_done_had_not_seen_reopens_the_task_and_both_lines_show() {
    let team = Team::new();
    let (a, b) = (&team.first, team.join("Second"));
    let id = save(a, "--new", "Add export", "Write the header");
    sync(a);
    sync(&b);
    save(&b, &id, "Add export", "Quote the commas");
    a.ok(&["done", &id]);
    for project in [&b, a, &b] {
        sync(project);
    }
    for project in [a, &b] {
        assert_eq!(state_of(project, &id), "paused");
        let lines = ["Write the header", "Quote the commas"];
        assert_holds(section(&project.ok(&["show", &id]), "Where it stands"), &lines);
        assert_holds(&project.ok(&["status"]), &lines);
    }
}

#[test]
fn each_task_of_a_session_travels_alone_and_inherits_words_only_while_their_task_is_known() {
    let team = Team::new();
    let (a, b) = (&team.first, team.join("Second"));
    let mut session = a.session("first");
    session.prompt("Add a greeting. Never touch README.md.");
    session.write("greet.sh", "echo hello\n");
    session.stop("Greeted.");
    let first = id_of(a);
    a.ok(&["done"]);
    session.prompt("Now add a farewell");
    session.write("bye.sh", "echo bye\n");
    let second = id_of(a);
    sync(a);
    sync(&b);
    assert_eq!((all_tasks(&b).len(), state_of(&b, &first)), (2, json!("done")));
    let brief = b.ok(&["show", &second]);
    assert_holds(&brief, &["Never touch README.md.", "add a farewell", "still running there"]);
    assert_lacks(&brief, &["greet.sh"]);

    session.stop("Said farewell.");
    sync(a);
    sync(&b);
    b.ok(&["done", &second]);
    sync(&b);
    sync(a);
    session.prompt("Now add a licence");
    assert_eq!((all_tasks(a).len(), state_of(a, &second)), (3, json!("done")));

    a.ok(&["forget", &first, "--yes"]);
    sync(a);
    sync(&b);
    for clone in [a, &b] {
        assert_eq!(clone.sh("grep -rl 'Never touch' .git/rethread/journals || true"), "");
    }
}

#[test]
fn only_whoever_worked_on_a_task_sets_it_aside_for_others() {
    let team = Team::new();
    let (a, b) = (&team.first, team.join("Second"));
    let [declined, dropped] = ["One", "Two"].map(|it| save(a, "--new", it, "Begin"));
    sync(a);
    sync(&b);
    b.ok(&["resume", &declined, "--choice", "discard", "--yes"]);
    a.ok(&["resume", &dropped, "--choice", "discard", "--yes"]);
    for project in [&b, a, &b] {
        sync(project);
    }
    assert_eq!(
        (state_of(a, &declined), state_of(&b, &dropped)),
        (json!("paused"), json!("discarded"))
    );
    a.ok(&["undo"]);
    sync(a);
    sync(&b);
    assert_eq!(state_of(&b, &dropped), "paused");
}

#[test]
fn a_copied_project_is_a_machine_of_its_own() {
    let team = Team::new();
    let (a, copy) = (&team.first, Sandbox::without_git());
    save(a, "--new", "Shared", "Begin");
    sync(a);
    copy.sh(&format!(
        "cp -R {}/. . && git remote set-url origin {}",
        a.root.display(),
        team.remote.display()
    ));
    save(a, "--new", "Here", "Begin");
    save(&copy, "--new", "There", "Begin");
    for project in [a, &copy, a] {
        sync(project);
    }
    assert_eq!((all_tasks(a).len(), all_tasks(&copy).len()), (3, 3));
}

/// A save or a done, by the number of its step. A done holds the saves that it knew.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Deed {
    task: String,
    step: usize,
    seen: Option<BTreeSet<usize>>,
}

fn saves(deeds: &BTreeSet<Deed>, task: &str) -> BTreeSet<usize> {
    deeds.iter().filter(|it| it.task == task && it.seen.is_none()).map(|it| it.step).collect()
}

fn is_done(deeds: &BTreeSet<Deed>, task: &str) -> bool {
    let mut dones = deeds.iter().filter(|it| it.task == task).filter_map(|it| it.seen.as_ref());
    dones.any(|seen| seen.is_superset(&saves(deeds, task)))
}

proptest! {
    #![proptest_config(Config {
        cases: 4,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    })]

    #[test]
    fn three_clones_converge_whatever_the_order(
        steps in prop::collection::vec((0..3_usize, 0..10_u8, any::<prop::sample::Index>()), 40),
    ) {
        let team = Team::new();
        let others = [team.join("Second"), team.join("Third")];
        let clones = [&team.first, &others[0], &others[1]];
        let (mut known, mut published) = (vec![BTreeSet::<Deed>::new(); 3], BTreeSet::new());
        for (step, (who, action, pick)) in steps.into_iter().enumerate() {
            let (clone, deeds, next) = (clones[who], &mut known[who], format!("Step {step}"));
            let open: Vec<_> = deeds.iter().filter(|it| !is_done(deeds, &it.task)).collect();
            let mut open: Vec<_> = open.into_iter().map(|it| (it.step, it.task.clone())).collect();
            open.sort();
            let task = (!open.is_empty()).then(|| pick.get(&open).1.clone());
            match (action, task) {
                (0..4, _) => {
                    sync(clone);
                    published.append(deeds);
                    deeds.clone_from(&published);
                }
                (4..6, Some(task)) => {
                    clone.ok(&["done", &task]);
                    deeds.insert(Deed { seen: Some(saves(deeds, &task)), task, step });
                }
                (_, task) => {
                    let name = task.filter(|_| action < 9).unwrap_or("--new".to_owned());
                    deeds.insert(Deed { task: save(clone, &name, "Work", &next), step, seen: None });
                }
            }
        }
        clones.iter().chain(&clones).for_each(|clone| drop(sync(clone)));
        let all: BTreeSet<_> = known.into_iter().flatten().collect();
        let expect = |Deed { task, .. }: &Deed| match is_done(&all, task) {
            true => json!([task, "done", null]).to_string(),
            false => {
                let last = saves(&all, task).pop_last().unwrap();
                json!([task, "paused", format!("Step {last}")]).to_string()
            }
        };
        for clone in clones {
            let facts = |it: &Value| json!([it["id"], it["state"], it["next_action"]]).to_string();
            let found: BTreeSet<_> = all_tasks(clone).iter().map(facts).collect();
            prop_assert_eq!(found, all.iter().map(expect).collect::<BTreeSet<_>>());
        }
    }
}

#[test]
fn loading_a_task_elsewhere_does_not_reopen_it() {
    let team = Team::new();
    let (a, b) = (&team.first, team.join("Second"));
    let id = save(a, "--new", "Add export", "Write the header");
    sync(a);
    sync(&b);
    let mut session = b.session("look");
    session.prompt(&format!("/rethread {id}"));
    session.exit();
    a.ok(&["done", &id]);
    for project in [&b, a, &b] {
        sync(project);
    }
    assert_eq!([state_of(a, &id), state_of(&b, &id)], ["done", "done"]);
}
