//! The guard against random rules, trees and spellings, and `writegate check`.

use std::cell::{Cell, RefCell};
use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;
use writegate::config::ConfigSource;
use writegate::guard::{Guard, Scope};
use writegate::outcome::Reason;
use writegate::places::Places;

use crate::support::{Editor, Running, Sandbox, accept, check_property, write_params};

#[test]
#[cfg(target_os = "linux")]
fn ignore_rules_agree_with_git() {
    const PIECES: &[&str] = &[
        "a",
        "a",
        "b",
        "B",
        "ab",
        ".md",
        "é",
        "*",
        "*",
        "**",
        "***",
        "?",
        "/",
        "/",
        "/",
        "/**/",
        "[ab]",
        "[!a]",
        "[^b]",
        "[a-c]",
        "[c-a]",
        "[]a]",
        "[a\\]]",
        "[a-]",
        "[/a]",
        "[[:digit:]]",
        "[![:alpha:]]",
        "[[:nope:]]",
        "[",
        "]",
        "{a,b}",
        "{",
        "\\*",
        "\\a",
        "\\",
        " ",
        "\\ ",
        "#",
        "\\#",
        "!",
        "\\!",
        "1",
    ];
    const NAMES: &[&str] =
        &["a", "a", "A", "b", "ab", "a.md", "B.MD", "c", "é", "1", "a b", "{a,b}", "*", "]", "#a", "!a", "-"];
    // Before 2.52, git takes a `**` that follows a literal start for a whole name, against its own manual.
    let is_git_quirk = |rule: &String| {
        rule.find(['*', '?', '[', '\\'])
            .is_some_and(|at| at > 0 && rule[at..].starts_with("**") && !rule[..at].ends_with('/'))
    };
    let pattern = vec(select(PIECES), 1..5)
        .prop_map(|pieces| pieces.concat())
        .prop_filter("quirk", move |rule| !is_git_quirk(rule));
    let rules =
        vec((select(&["", "", "", "!"][..]), pattern).prop_map(|(sign, pattern)| format!("{sign}{pattern}\n")), 1..5);
    let paths = vec(vec(select(NAMES), 1..4).prop_map(|names| names.join("/")), 40);

    let sandbox = Sandbox::new();
    assert!(sandbox.program("git").args(["init", "-q"]).output().unwrap().status.success());
    let places = Places::under(sandbox.home.clone(), &sandbox.state);
    let (guard, config) = (Guard::new(places.clone()), ConfigSource::new(places).load().unwrap());
    let scope = Scope { base: sandbox.ws.clone(), folders: vec![sandbox.ws.clone()] };
    let ignored_pairs = Cell::new(0);

    check_property(400, (rules, paths), |(rules, paths)| {
        // Git does not fold the case of a letter that is escaped.
        sandbox.put(".gitignore", rules.concat().to_lowercase());
        sandbox.put(".kilocodeignore", rules.concat());
        let mut git = sandbox.program("git");
        git.args(["-c", "core.ignorecase=true", "check-ignore", "--no-index", "--stdin", "-z"]);
        let output =
            Running::start(&mut git, paths.iter().map(|path| format!("{path}\0")).collect::<String>()).output();
        assert!(output.stderr.is_empty(), "{output:?}");
        let by_git = String::from_utf8(output.stdout).unwrap();
        for path in &paths {
            let expected = by_git.split('\0').any(|ignored| ignored == path).then_some(Reason::Ignored);
            assert_eq!(
                guard.check(&sandbox.ws.join(path), &scope, &config).err().map(|refusal| refusal.reason),
                expected,
                "{path}"
            );
            ignored_pairs.set(ignored_pairs.get() + usize::from(expected.is_some()));
        }
    });
    assert!(ignored_pairs.get() > 2000, "only {} of 16000 pairs were ignored", ignored_pairs.get());
}

#[test]
#[cfg(unix)]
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

#[test]
fn workspace_folders_and_rules_count_as_they_come_and_go() {
    let sandbox = Sandbox::unattended();
    let mut editor = Editor::start(&sandbox);
    let (folder, path) = (
        json!([{"uri": sandbox.uri("../outside").replace("/ws/..", ""), "name": "o"}]),
        sandbox.fill("{root}/outside/a"),
    );
    let mut count = 0;
    let mut reason = |editor: &mut Editor| {
        count += 1;
        editor.call("write_to_file", write_params(&path, &count.to_string()))["reason"].take()
    };
    assert_eq!(reason(&mut editor), "outside_workspace");
    editor.notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": folder, "removed": []}}));
    assert_eq!(reason(&mut editor), json!(null));
    sandbox.put("../outside/.kilocodeignore", "a\n");
    assert_eq!(reason(&mut editor), "ignored");
    sandbox.put("../outside/.kilocodeignore", "b\n");
    assert_eq!(reason(&mut editor), json!(null));
    editor.notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": [], "removed": folder}}));
    assert_eq!(reason(&mut editor), "outside_workspace");
}

#[test]
fn a_folder_that_is_removed_during_the_review_is_outside() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    let (own, other) =
        (editor.request("write_to_file", write_params("a", "x")), sandbox.start(&["write", "b", "--json"], "x"));
    let reviews = [editor.next_review(), editor.next_review()];
    let removed = json!([{"uri": sandbox.uri(""), "name": "w"}]);
    editor.notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": [], "removed": removed}}));
    reviews.iter().for_each(|shown| editor.answer(shown, accept()));
    assert_eq!([&editor.result(own)["reason"], &other.json()["reason"]], ["outside_workspace"; 2]);
    assert_eq!(fs::read_dir(&sandbox.ws).unwrap().count(), 0);
}

#[test]
fn check_names_the_deciding_rule_and_changes_nothing() {
    let sandbox = Sandbox::with_config("\nauto_approve = ['docs/**']");
    sandbox.put(".kilocodeignore", "*.pem\n");
    let tree = sandbox.tree();
    for (path, code, start, rule) in [
        ("docs/a.md", 0, "allowed:", "\"docs/**\" (config.toml line 2)"),
        ("src/a.rs", 0, "asked:", "no auto_approve rule"),
        ("docs/.env", 0, "asked:", ".env"),
        ("docs/a.pem", 2, "refused (ignored):", ".kilocodeignore line 1 (*.pem)"),
        (".git/config", 2, "refused (protected):", ".git (runs by itself)"),
        ("docs/a.xlsx.", 2, "refused (not_text):", "Excel"),
        ("../a", 2, "refused (outside_workspace):", "outside the workspace"),
    ] {
        let output = sandbox.run(&["check", path], "");
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.code() == Some(code) && text.starts_with(start) && text.contains(rule), "{path}: {text}");
    }
    assert_eq!(sandbox.tree(), tree);
}

#[test]
fn the_running_binary_and_a_linked_config_are_protected() {
    let sandbox = Sandbox::new();
    let config = sandbox.put("dotfiles/gate.toml", "fs_allowed_roots = ['/']");
    sandbox.link("../state/config.toml", &config);
    for path in [crate::support::BINARY, "dotfiles/gate.toml"] {
        assert_eq!(sandbox.json(&["check", path], "")["reason"], "protected", "{path}");
    }
    fs::remove_file(sandbox.state.join("config.toml")).unwrap();
    assert_eq!(sandbox.json(&["check", "dotfiles/gate.toml"], "")["verdict"], "asked");
}
