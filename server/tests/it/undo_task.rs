//! Undo when other things happened between or after the writes.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Editor, Sandbox, accept, wait_until};

struct Task {
    sandbox: Sandbox,
    editor: Editor,
}

impl Task {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        Self { editor: Editor::start(&sandbox), sandbox }
    }

    /// Gives the write's id.
    fn change(&mut self, changes: Value) -> String {
        let call = json!({"name": "change_files", "arguments": {"changes": changes}}).to_string();
        let mut running = self.sandbox.start(&["call", "--task", "t", "--timeout", "600", "--json"], call);
        wait_until("the call ends", || {
            for _ in self.editor.unread("workspace/applyEdit") {
                let shown = self.editor.next_review();
                self.editor.answer(&shown, accept());
            }
            running.child().try_wait().unwrap().is_some()
        });
        let outcome = running.json();
        assert_eq!(outcome["status"], "written", "{outcome}");
        outcome["review_id"].as_str().unwrap().to_owned()
    }

    fn write(&mut self, content: &str) {
        self.change(json!([{"path": "f", "content": content}]));
    }

    fn delete(&mut self) {
        self.change(json!([{"path": "f", "delete": true}]));
    }

    fn undo(&mut self, what: Value) -> Value {
        self.editor.call_reviewing("writegate/undo", what, |_| accept())["status"].take()
    }

    fn undo_all(&mut self) -> Value {
        self.undo(json!({"task": "t"}))
    }
}

#[test]
fn a_file_that_was_removed_between_two_writes_gets_its_first_text_back() {
    let mut task = Task::new();
    let file = task.sandbox.put("f", "first\n");
    task.write("second\n");
    fs::remove_file(file).unwrap();
    task.write("third\n");
    let patch = String::from_utf8(task.sandbox.run(&["diff", "--task"], "").stdout).unwrap();
    assert!(patch.ends_with("-first\n+third\n") && patch.matches("diff --git").count() == 1, "{patch}");
    assert_eq!((task.undo_all(), task.sandbox.read("f")), (json!("written"), "first\n".to_owned()));
}

#[test]
fn a_file_that_the_person_brought_back_stays_as_they_left_it() {
    let mut task = Task::new();
    task.sandbox.put("f", "first\n");
    task.delete();
    task.sandbox.put("f", "mine\n");
    task.write("second\n");
    assert_eq!((task.undo_all(), task.sandbox.read("f")), (json!("written"), "mine\n".to_owned()));
}

#[test]
fn the_persons_work_in_a_file_that_the_task_deleted_comes_back_for_them_to_see() {
    let mut task = Task::new();
    task.write("agent\n");
    task.sandbox.put("f", "agent\nmine\n");
    task.delete();
    assert_eq!(task.sandbox.json(&["undo", "--task", "--yes"], "")["status"], "conflict");
    assert_eq!((task.undo_all(), task.sandbox.read("f")), (json!("written"), "agent\nmine\n".to_owned()));
}

#[test]
fn an_edit_that_the_task_wrote_over_is_not_passed_over_in_silence() {
    let mut task = Task::new();
    task.sandbox.put("f", "first\n");
    task.write("second\n");
    task.sandbox.put("f", "mine\n");
    task.write("first\n");
    assert_eq!(task.undo_all(), "conflict");
}

#[test]
fn a_swap_is_undone_only_once() {
    let mut task = Task::new();
    for name in ["a", "b"] {
        task.sandbox.put(name, name);
    }
    let before = task.sandbox.tree();
    let moves = [("a", "c"), ("b", "a"), ("c", "b")].map(|(from, to)| json!({"path": from, "move_to": to}));
    let id = task.change(json!(moves));
    assert_eq!([(); 2].map(|()| task.undo(json!({"id": id}))), ["written", "unchanged"]);
    assert_eq!(task.sandbox.tree(), before);
}

#[cfg(unix)]
#[test]
fn a_link_and_a_folder_can_take_each_others_place() {
    let replace_link = json!([{"path": "link", "delete": true}, {"path": "link/f", "content": "new\n"}]);
    let replace_folder = json!([{"path": "folder", "delete": true}, {"path": "link", "move_to": "folder"}]);
    for changes in [replace_link, replace_folder] {
        let mut task = Task::new();
        task.sandbox.put("folder/f", "inside\n");
        task.sandbox.put("../outside/f", "outside\n");
        task.sandbox.link("link", "../outside");
        let before = task.sandbox.tree();
        let id = task.change(changes);
        assert_eq!(task.sandbox.read("../outside/f"), "outside\n");
        assert_eq!(task.undo(json!({"id": id})), "written");
        assert_eq!(task.sandbox.tree(), before);
    }
}
