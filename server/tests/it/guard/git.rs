//! `.kilocodeignore` beside `git check-ignore`, on random rules and paths.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use writegate::config::ConfigSource;
use writegate::guard::{Guard, Scope};
use writegate::outcome::Reason;
use writegate::places::Places;

use crate::support::{Running, Sandbox, check_property};

#[test]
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
                guard.pass(&scope, &config).check(&sandbox.ws.join(path)).err().map(|refusal| refusal.reason),
                expected,
                "{path}"
            );
            ignored_pairs.set(ignored_pairs.get() + usize::from(expected.is_some()));
        }
    });
    assert!(ignored_pairs.get() > 2000, "only {} of 16000 pairs were ignored", ignored_pairs.get());
}
