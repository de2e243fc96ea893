//! What only Windows has. `scripts/test windows` runs these under Wine, with the other tests.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;

use serde_json::{Value, json};

use crate::support::{Editor, Sandbox, accept, wait_until};

const SHARE_READ: u32 = 1;
const SHARE_NOTHING: u32 = 0;

fn write(sandbox: &Sandbox, path: &str) -> Value {
    sandbox.json(&["write", path], "new\n")
}

fn change_files(sandbox: &Sandbox, changes: Value) -> Value {
    sandbox.json(&["call"], json!({"name": "change_files", "arguments": {"changes": changes}}).to_string())
}

#[track_caller]
fn assert_written(outcome: &Value) {
    assert_eq!(outcome["status"], "written", "{outcome}");
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, paths: &[&str], reason: &str) {
    let tree = sandbox.tree();
    for path in paths {
        assert_eq!(write(sandbox, path)["reason"], reason, "{path}");
    }
    assert_eq!(sandbox.tree(), tree);
}

fn hold_open(sandbox: &Sandbox, name: &str, sharing: u32) -> File {
    File::options().read(true).share_mode(sharing).open(sandbox.ws.join(name)).unwrap()
}

fn long_folder() -> String {
    ["a-folder-with-a-rather-long-name"; 10].join("/")
}

#[test]
fn every_spelling_of_an_absolute_path_is_the_same_file() {
    let sandbox = Sandbox::unattended();
    let path = sandbox.put("Docs/a.txt", "").display().to_string();
    let spellings = [
        path.replace('\\', "/"),
        path.to_lowercase(),
        path.to_uppercase(),
        format!(r"\\?\{path}"),
        format!("{path}. "),
        format!("file:///{}", path.replace(':', "%3A").replace('\\', "/")),
    ];
    for (index, spelled) in spellings.iter().enumerate() {
        let outcome = sandbox.json(&["write", spelled], index.to_string());
        assert_eq!((&outcome["status"], &outcome["path"]), (&json!("written"), &json!("Docs/a.txt")), "{spelled}");
    }
    assert_eq!(fs::read_dir(sandbox.ws.join("Docs")).unwrap().count(), 1);
}

#[test]
fn no_spelling_reaches_a_protected_file() {
    let sandbox = Sandbox::unattended();
    let verbatim = format!(r"\\?\{}", sandbox.put(".git/config", "old\n").display());
    let paths = [r".GIT\config", r".git. \config", r"GIT~1\config", r".git::$INDEX_ALLOCATION\config", &verbatim];
    assert_refused(&sandbox, &paths, "protected");
}

#[test]
fn no_spelling_reaches_an_ignored_file() {
    let sandbox = Sandbox::unattended();
    sandbox.put(".kilocodeignore", "/production secrets/\n*.pem\n");
    sandbox.put("production secrets/a", "old\n");
    assert_refused(&sandbox, &[r"PRODUCTION SECRETS\a", r"PRODUC~1\a", "a.PEM", "a.pem.", "a.pem::$DATA"], "ignored");
}

#[test]
fn a_device_is_no_file() {
    assert_refused(&Sandbox::unattended(), &["NUL", r"docs\con.txt", "COM1"], "not_a_file");
}

#[test]
fn a_drive_relative_path_is_outside() {
    assert_refused(&Sandbox::unattended(), &["C:a.txt", r"..\outside\a"], "outside_workspace");
}

#[test]
fn a_long_path_is_created_replaced_and_undone() {
    let sandbox = Sandbox::unattended();
    let (tree, path) = (sandbox.tree(), format!("{}/a.txt", long_folder()));
    let outcomes = ["one\n", "two\n"].map(|text| sandbox.json(&["write", &path], text));
    outcomes.iter().for_each(assert_written);
    assert_eq!((sandbox.read(&path), &outcomes[1]["path"]), ("two\n".to_owned(), &json!(path)));
    for outcome in outcomes.iter().rev() {
        assert_written(&sandbox.json(&["undo", outcome["review_id"].as_str().unwrap(), "--yes"], ""));
    }
    assert_eq!(sandbox.tree(), tree);
}

#[test]
fn rules_hold_on_a_long_path() {
    let sandbox = Sandbox::unattended();
    sandbox.put(".kilocodeignore", "*.pem\n");
    let path = format!("{}/a.pem", long_folder());
    sandbox.put(&path, "old\n");
    assert_refused(&sandbox, &[&path], "ignored");
}

#[test]
fn a_set_moves_and_deletes_folders_and_is_undone() {
    let sandbox = Sandbox::new();
    for name in ["old/a.txt", "old/deep/b.txt", "gone/c.txt", "d.txt"] {
        sandbox.put(name, name);
    }
    let (tree, mut editor) = (sandbox.tree(), Editor::start(&sandbox));
    let changes = json!([
        {"path": "old", "move_to": long_folder()},
        {"path": r"gone\", "delete": true},
        {"path": "d.txt", "content": "new\n"},
    ]);
    let outcome = editor.call_reviewing("change_files", json!({"changes": changes}), |_| accept());
    assert_written(&outcome);
    assert_eq!(sandbox.read(&format!("{}/deep/b.txt", long_folder())), "old/deep/b.txt");
    assert!(!sandbox.ws.join("old").exists() && !sandbox.ws.join("gone").exists());
    assert_written(&sandbox.json(&["undo", outcome["review_id"].as_str().unwrap(), "--yes"], ""));
    assert_eq!(sandbox.tree(), tree);
}

#[test]
fn a_move_that_changes_only_letter_case_loses_nothing() {
    let sandbox = Sandbox::unattended();
    sandbox.put("readme.md", "old\n");
    let outcome = change_files(&sandbox, json!([{"path": "readme.md", "move_to": "README.md"}]));
    let names: Vec<_> = fs::read_dir(&sandbox.ws).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(names, [if outcome["status"] == "written" { "README.md" } else { "readme.md" }], "{outcome}");
    assert_eq!(sandbox.read("readme.md"), "old\n");
}

#[test]
fn a_command_reaches_the_editor_through_its_named_pipe() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    let command = sandbox.start(&["write", r"docs\a.txt", "--json"], "new\n");
    let shown = editor.next_review();
    editor.answer(&shown, accept());
    assert_written(&command.json());
    assert_eq!(sandbox.read("docs/a.txt"), "new\n");
}

#[test]
fn a_file_that_stays_held_open_is_left_as_it_was() {
    let sandbox = Sandbox::unattended();
    sandbox.put("a.txt", "old\n");
    for sharing in [SHARE_READ, SHARE_NOTHING] {
        let (tree, held) = (sandbox.tree(), hold_open(&sandbox, "a.txt", sharing));
        assert_eq!(write(&sandbox, "a.txt")["reason"], "io");
        drop(held);
        assert_eq!(sandbox.tree(), tree);
    }
    assert_written(&write(&sandbox, "a.txt"));
}

#[test]
fn a_file_that_is_held_open_for_a_moment_is_written() {
    let sandbox = Sandbox::unattended();
    sandbox.put("a.txt", "old\n");
    let held = hold_open(&sandbox, "a.txt", SHARE_READ);
    let command = sandbox.start(&["write", "a.txt", "--json"], "new\n");
    wait_until("the temporary file is there", || fs::read_dir(&sandbox.ws).unwrap().count() == 2);
    drop(held);
    assert_written(&command.json());
    assert_eq!(sandbox.read("a.txt"), "new\n");
}

#[test]
fn one_file_that_is_held_open_puts_the_whole_set_back() {
    let sandbox = Sandbox::unattended();
    sandbox.put("a.txt", "old\n");
    sandbox.put("z.txt", "old\n");
    let (tree, _held) = (sandbox.tree(), hold_open(&sandbox, "z.txt", SHARE_READ));
    let changes = ["a.txt", "new/b.txt", "z.txt"].map(|path| json!({"path": path, "content": "new\n"}));
    let outcome = change_files(&sandbox, json!(changes));
    assert_eq!(outcome["reason"], "io", "{outcome}");
    assert_eq!(sandbox.tree(), tree);
}
