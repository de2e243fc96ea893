//! Real editors on a pseudo-terminal, set up with the lines in the manual.

mod emacs;
mod helix;
mod neovim;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{Running, Sandbox, Tree, wait_until};

const OLD: &str = "one\ntwo\nthree\nfour\nfive\nsix\n";
const NEW: &str = "one\nTWO\nthree\nfour\nFIVE\nsix\n";

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

/// The code blocks in this language on an editor's page of the manual.
fn manual_blocks(page: &str, language: &str) -> Vec<String> {
    let page = fs::read_to_string(repository().join(format!("docs/editors/{page}.md"))).unwrap();
    let block = |rest: &str| rest.split_once("```").unwrap().0.to_owned();
    page.split(&format!("```{language}\n")).skip(1).map(block).collect()
}

/// The workspace alone, since editors keep their own files in the home folder.
fn workspace(sandbox: &Sandbox) -> Tree {
    let name = |path: &PathBuf| path.strip_prefix(&sandbox.ws).unwrap().to_string_lossy().into_owned();
    let (mut tree, mut paths) = (Tree::new(), vec![sandbox.ws.clone()]);
    while let Some(path) = paths.pop() {
        paths.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        tree.insert(name(&path), fs::read(&path).unwrap_or_default());
    }
    tree
}

fn wait_for_server(sandbox: &Sandbox) {
    let is_socket = |entry: fs::DirEntry| entry.path().extension().is_some_and(|extension| extension == "sock");
    wait_until("the editor has started writegate", || {
        fs::read_dir(sandbox.state.join("run")).into_iter().flatten().flatten().any(is_socket)
    });
}

fn propose(sandbox: &Sandbox, path: &str, content: &str) -> Running {
    sandbox.start(&["write", path, "--json"], content)
}

fn propose_in_task(sandbox: &Sandbox, path: &str, content: &str) -> Running {
    sandbox.start(&["write", path, "--json", "--task", "work"], content)
}

/// One change to 40 files: `f01.txt` to `f38.txt` are modified, one is renamed and one deleted.
fn propose_set(sandbox: &Sandbox) -> Running {
    let mut changes = Vec::new();
    for number in 1..=38 {
        let path = format!("f{number:02}.txt");
        sandbox.put(&path, format!("old {number}\n"));
        changes.push(json!({"path": path, "content": format!("new {number}\n")}));
    }
    sandbox.put("before.txt", "moving\n");
    sandbox.put("gone.txt", "doomed\n");
    changes.insert(2, json!({"path": "before.txt", "move_to": "after.txt"}));
    changes.insert(3, json!({"path": "gone.txt", "delete": true}));
    let call = json!({"name": "change_files", "arguments": {"changes": changes, "summary": "Renew the files"}});
    sandbox.start(&["call", "--json"], call.to_string())
}

/// Checks that all of `propose_set` was written, but for its second file.
#[track_caller]
fn expect_set_without_second_file(sandbox: &Sandbox, call: Running) {
    assert_eq!(call.json()["status"], "partial");
    for number in 1..=38 {
        let word = if number == 2 { "old" } else { "new" };
        assert_eq!(sandbox.read(&format!("f{number:02}.txt")), format!("{word} {number}\n"));
    }
    assert_eq!(sandbox.read("after.txt"), "moving\n");
    assert!(!sandbox.ws.join("before.txt").exists() && !sandbox.ws.join("gone.txt").exists());
}

fn signal(sandbox: &Sandbox, name: &str, process: &str) {
    assert!(sandbox.program("kill").args([name, process]).status().unwrap().success());
}
