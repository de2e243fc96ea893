//! Random trees of links, and random spellings of paths through them.

use std::cell::{Cell, RefCell};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{Editor, Sandbox, accept, check_property, write_params};

#[test]
fn no_tree_or_spelling_changes_a_forbidden_byte() {
    const LINKS: &[&str] = &["l", "m", "d/l", "d/e/m", "../home/notes/l"];
    const TARGETS: &[&str] = &[
        ".",
        "..",
        "../..",
        "l",
        "m",
        "d",
        "d/e",
        "../l",
        "f",
        "gone",
        ".git",
        "../.git/config",
        "secrets",
        "{root}/ws/d",
        "{root}/outside",
        "../outside/f",
        "../outside/gone",
        "{root}/home",
        "{root}/home/.ssh",
        "{root}/home/notes",
        "{root}/ws/.mcp.json",
    ];
    const STARTS: &[&str] = &["", "", "", "./", "{root}/ws/", "~/", "~/notes/", "../ws/"];
    const NAMES: &[&str] = &[
        "l",
        "l",
        "m",
        "m",
        "d",
        "e",
        "f",
        "f",
        "new",
        "..",
        "..",
        ".",
        "",
        "outside",
        "ws",
        "home",
        "notes",
        ".git",
        ".GIT.",
        "GIT~1",
        "config",
        "secrets",
        "SECRETS ",
        ".mcp.json",
        ".mcp.json:x",
        ".ssh",
        ".kilocodeignore",
    ];
    let links = proptest::collection::btree_map(select(LINKS), select(TARGETS), 2..5);
    let spelling = (select(STARTS), vec(select(NAMES), 1..5), select(&["/", "/", "\\", "//"][..]));
    let spellings = vec(
        spelling
            .prop_map(|(start, names, slash)| format!("{start}{}", names.join(slash).trim_start_matches(['/', '\\']))),
        40,
    );
    let written = Cell::new(0);

    check_property(40, (links, spellings), |(links, spellings)| {
        let sandbox = Sandbox::with_config("fs_allowed_roots = ['~/notes', '~/.ssh']");
        for name in [
            "f",
            "d/f",
            "d/e/f",
            ".git/config",
            "secrets/f",
            ".mcp.json",
            "../outside/f",
            "../home/f",
            "../home/.ssh/config",
            "../home/notes/f",
        ] {
            sandbox.put(name, "old\n");
        }
        sandbox.put(".kilocodeignore", "secrets\n");
        links.iter().for_each(|(name, target)| sandbox.link(name, sandbox.fill(target)));
        let forbidden = || {
            let mut tree = sandbox.tree();
            tree.retain(|path, bytes| {
                let is_listed = ["/.git", "/git~1", "/.mcp.json", "/.kilocodeignore"]
                    .iter()
                    .any(|name| path.to_lowercase().contains(name));
                let is_ignored = path.starts_with("ws/") && path.to_lowercase().contains("/secrets");
                bytes == b"<link>"
                    || is_listed
                    || is_ignored
                    || !(path.starts_with("ws/") || path.starts_with("home/notes/"))
            });
            tree
        };
        let (before, editor) = (forbidden(), RefCell::new(Editor::start(&sandbox)));
        for (index, spelling) in spellings.iter().enumerate() {
            let params = write_params(&sandbox.fill(spelling), &format!("new {index}\n"));
            let outcome = editor.borrow_mut().call_reviewing("write_to_file", params, |_| accept());
            written.set(written.get() + usize::from(outcome["status"] == "written"));
            assert!(forbidden() == before, "{spelling}: {outcome}");
        }
    });
    assert!(written.get() > 100, "only {} of 1600 spellings were written", written.get());
}
