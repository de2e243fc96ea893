//! Real editors on a pseudo-terminal, set up with the lines in the manual.

mod emacs;
mod helix;
mod neovim;

use std::fs;
use std::path::{Path, PathBuf};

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
