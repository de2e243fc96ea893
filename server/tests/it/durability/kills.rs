//! Kills the server at seeded random moments of a large write.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::json;

use super::{database, entries, id, undo, written};
use crate::support::{Editor, Sandbox, accept, write_params};

const KILLS: usize = 60;

#[test]
fn a_replaced_file_is_never_torn() {
    kill_repeatedly(Kind::Plain, 1);
}

#[test]
fn a_hard_linked_file_is_whole_after_the_next_start() {
    kill_repeatedly(Kind::HardLinked, 2);
}

#[test]
fn a_set_is_wholly_there_or_wholly_not_after_the_next_start() {
    kill_repeatedly(Kind::Set, 3);
}

#[derive(PartialEq)]
enum Kind {
    Plain,
    HardLinked,
    Set,
}

fn kill_repeatedly(kind: Kind, seed: u64) {
    let sandbox = Sandbox::with_config("history_max_size = 20_000_000");
    // The first line's length differs, so every later byte moves.
    let body: String = (0..1000).map(|line| format!("{line} {}\n", "abcdefg ".repeat(128))).collect();
    let (old, new) = (format!("the old first line\n{body}"), format!("new\n{body}"));
    let path = sandbox.put("a.txt", &old);
    if kind == Kind::HardLinked {
        fs::hard_link(path, sandbox.ws.join("b.txt")).unwrap();
    }
    let mut changes = vec![json!({"path": "a.txt", "content": "new\n"})];
    for number in (0..6).filter(|_| kind == Kind::Set) {
        for folder in ["edited", "moved", "deleted"] {
            sandbox.put(&format!("{folder}/{number}"), format!("{folder} {number}\n"));
        }
        changes.push(json!({"path": format!("edited/{number}"), "content": "edited\n"}));
        changes.push(json!({"path": format!("made/{number}/file"), "content": "made\n"}));
    }
    changes.extend([json!({"path": "moved", "move_to": "there"}), json!({"path": "deleted", "delete": true})]);
    // A set's time should go into its renames, not into its one large file.
    let (old, new) = if kind == Kind::Set { ("old\n".to_owned(), "new\n".to_owned()) } else { (old, new) };
    sandbox.put("a.txt", &old);
    let old_tree = sandbox.tree();
    let accepted = || {
        let mut editor = Editor::start(&sandbox);
        let (request, files) = match kind {
            Kind::Set => (editor.request("change_files", json!({"changes": changes})), 25),
            _ => (editor.request("write_to_file", write_params("a.txt", &new)), 1),
        };
        let shown: Vec<_> = (0..files).map(|_| editor.next_review()).collect();
        shown.iter().for_each(|shown| editor.answer(shown, accept()));
        (editor, request, shown[0].id().split('-').next().unwrap().to_owned())
    };

    let (mut editor, request, _) = accepted();
    let start = Instant::now();
    let outcome = editor.result(request);
    let mut usual = start.elapsed();
    let new_tree = sandbox.tree();
    drop(editor);
    written(&undo(&sandbox, &written(&outcome)));

    let mut random = fastrand::Rng::with_seed(seed);
    let (mut early, mut late) = (0, 0);
    while early + late < KILLS || early.min(late) < 5 {
        let (editor, _, review) = accepted();
        std::thread::sleep(usual.mul_f64(0.5 + random.f64()));
        drop(editor);
        let at_once = sandbox.read("a.txt");
        assert!(kind == Kind::HardLinked || at_once == old || at_once == new, "torn");

        let entry = entries(&sandbox).into_iter().find(|entry| id(entry) == review);
        // The delays close in on the moment at which the file changes, however fast the machine is just now.
        if entry.as_ref().is_some_and(|entry| entry["status"] == "written") {
            assert!(sandbox.tree() == new_tree, "written, but not new");
            written(&undo(&sandbox, &review));
            (late, usual) = (late + 1, usual.mul_f64(0.7));
        } else {
            assert!(
                entry.as_ref().is_none_or(|entry| entry["status"] == "cancelled" || entry["status"] == "pending"),
                "{entry:?}"
            );
            // The next editor would get a review that still waits.
            database(&sandbox).execute("DELETE FROM reviews WHERE state = 'pending'", []).unwrap();
            (early, usual) = (early + 1, usual.mul_f64(1.2) + Duration::from_micros(100));
        }
        assert!(sandbox.tree() == old_tree, "not old: {:?}", sandbox.tree().keys());
        assert!(early + late < 10 * KILLS, "{early} kills came before the change, and {late} after");
    }
    println!("{early} kills came before the change, and {late} after");
}
