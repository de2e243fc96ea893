//! The patch reader and applier, held to real git and to what the real `codex` made of the same patches.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use writegate_text::outcome::Reason;
use writegate_text::patch;
use writegate_text::tools::{Intent, Step};

use crate::support::{Running, Sandbox};

const FILES: usize = 400;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Recorded {
    file: String,
    hunks: String,
    /// Absent where Codex refused.
    gives: Option<String>,
}

fn applied(step: &Step, text: &str) -> Result<String, Reason> {
    let Some(Intent::Patch(patch)) = &step.intent else { panic!("{step:?}") };
    match patch::apply(&step.path, patch, text) {
        Ok(patched) => Ok(patched.text),
        Err(miss) => Err(miss.refusal.reason),
    }
}

fn apply_to_one(patch: &str, text: &str) -> Result<String, Reason> {
    let (_, steps) = patch::parse(patch).map_err(|refusal| refusal.reason)?;
    applied(&steps[0], text)
}

#[test]
fn codexs_form_gives_codexs_bytes() {
    let fixture = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/patches/codex.toml"));
    let recorded: BTreeMap<String, Vec<Recorded>> = toml::from_str(&fixture.unwrap()).unwrap();
    for Recorded { file, hunks, gives } in &recorded["updates"] {
        let patch = format!("*** Begin Patch\n*** Update File: a\n{hunks}*** End Patch\n");
        assert_eq!(&apply_to_one(&patch, file).ok(), gives, "{file:?} {hunks:?}");
    }
}

/// Lines that repeat, that look like a patch's own, and that end in every way.
fn awkward_line(random: &mut fastrand::Rng, usual_end: &str) -> String {
    let texts =
        ["", "", "x", "x", "x ", "}", "- ", "-- a/x", "++ b/x", "@@ -1 +1 @@", "\\ y", "p\rq", "é", "- Item", "--"];
    let end = if random.u8(..12) == 0 { random.choice(["\n", "\r\n", "\r\r\n"]).unwrap() } else { usual_end };
    format!("{}{end}", random.choice(texts).unwrap())
}

fn old_and_new(random: &mut fastrand::Rng) -> [String; 2] {
    let end = random.choice(["\n", "\r\n"]).unwrap();
    let old: Vec<_> = (0..random.usize(..40)).map(|_| awkward_line(random, end)).collect();
    let mut new = old.clone();
    for _ in 0..random.usize(1..5) {
        let start = random.usize(..=new.len());
        let removed = start..new.len().min(start + random.usize(..3));
        new.splice(removed, (0..random.usize(..3)).map(|_| awkward_line(random, end)).collect::<Vec<_>>());
    }
    [old, new].map(|lines| {
        let mut text = lines.concat();
        if random.u8(..5) == 0 {
            text.pop();
        }
        if random.u8(..5) == 0 { format!("\u{feff}{text}") } else { text }
    })
}

#[test]
fn gits_diff_of_awkward_files_gives_their_bytes() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let mut pairs = BTreeMap::new();
    for number in 0..FILES {
        let name = format!("{}{number}", ["plain", "with a space ", "naïve", "x b"][number % 4]);
        let [old, new] = old_and_new(&mut random);
        sandbox.put(&format!("a/{name}"), &old);
        sandbox.put(&format!("b/{name}"), &new);
        if old != new {
            pairs.insert(name, (old, new));
        }
    }
    let mut git = sandbox.program("git");
    git.args(["-c", "core.autocrlf=false", "diff", "--no-index", "--no-prefix", "--text", "a", "b"]);
    let diff = String::from_utf8(Running::start(&mut git, "").output().stdout).unwrap();

    let (_, steps) = patch::parse(&diff).unwrap();
    assert_eq!(steps.len(), pairs.len());
    for step in &steps {
        let (old, new) = &pairs[&step.path];
        assert_eq!(applied(step, old).as_ref(), Ok(new), "{}: {old:?}", step.path);
    }
}

#[test]
fn a_patch_cut_inside_a_change_is_refused() {
    let file = "one\ntwo\nthree\nfour\nfive\n";
    let git = "diff --git a/a b/a\nindex 1111111..2222222 100644\n--- a/a\n+++ b/a\n@@ -1,5 +1,6 @@\n one\n two\n-three\n+drei\n+trois\n four\n five\n";
    let codex = "*** Begin Patch\n*** Update File: a\n@@\n two\n-three\n+drei\n+trois\n*** End Patch\n";
    for patch in [git, codex] {
        let whole = apply_to_one(patch, file).unwrap();
        for end in 0..patch.len() {
            let result = apply_to_one(&patch[..end], file);
            assert!(result.is_err() || result.as_ref() == Ok(&whole), "{:?} gave {result:?}", &patch[..end]);
        }
    }
}

#[test]
fn the_end_of_file_mark_outranks_a_line_number() {
    let apply = |hunk: &str, file| {
        apply_to_one(&format!("*** Begin Patch\n*** Update File: a\n{hunk}*** End of File\n*** End Patch\n"), file)
    };
    assert_eq!(apply("@@ -2,1 +2,2 @@\n end\n+new\n", "x\nend\ny\nend\n"), Ok("x\nend\ny\nend\nnew\n".into()));
    assert_eq!(apply("@@ -2,0 +3,1 @@\n+new\n", "x\ny\nz\n"), Ok("x\ny\nz\nnew\n".into()));
    assert_eq!(apply("@@ -1 +1 @@\n-x\n+w\n@@\n+new\n", "x\ny\n"), Ok("w\ny\nnew\n".into()));
    assert_eq!(apply("@@ -2,1 +2,2 @@\n end\n+new\n", "x\nend\ny\n"), Err(Reason::NoMatch));
}

#[test]
fn a_search_among_equal_lines_is_bounded() {
    let file = "x\n".repeat(50_000);
    let right: String = (1..=50_000).step_by(2).map(|line| format!("@@ -{line} +{line} @@\n-x\n+y\n")).collect();
    assert_eq!(apply_to_one(&format!("--- a\n+++ a\n{right}"), &file), Ok("y\nx\n".repeat(25_000)));
    let long = format!("--- a\n+++ a\n@@\n{}-x\n", " x\n".repeat(25_000));
    assert_eq!(apply_to_one(&long, &file), Err(Reason::TooLarge));
}

/// Applies the patch in the folder `pkg` of a checkout.
fn apply_in_sub_folder(sandbox: &Sandbox, patch: &str) -> serde_json::Value {
    Running::start(sandbox.command(&["apply", "--json"]).current_dir(sandbox.ws.join("pkg")), patch).json()
}

#[test]
fn gits_paths_start_at_the_top_of_the_checkout() {
    let sandbox = Sandbox::unattended();
    for name in [".git/HEAD", "both", "pkg/both", "pkg/inner"] {
        sandbox.put(name, "one\n");
    }
    let header = |name: &str| format!("diff --git a/{name} b/{name}\n");
    let change = |name: &str| format!("--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-one\n+two\n");
    let create = |name: &str| {
        format!("{}new file mode 100644\n--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n+new\n", header(name))
    };

    let before = sandbox.tree();
    for patch in [header("both") + &change("both"), create("other/new")] {
        let outcome = apply_in_sub_folder(&sandbox, &patch);
        assert!(outcome["message"].as_str().unwrap().contains("top of the checkout"), "{outcome}");
        assert_eq!(sandbox.tree(), before);
    }
    for (patch, name, text) in [
        (create("pkg/new"), "pkg/new", "new\n"),
        // As from `git diff --relative`.
        (header("inner") + &change("inner") + &create("beside"), "pkg/beside", "new\n"),
        (change("both"), "pkg/both", "two\n"),
    ] {
        assert_eq!(apply_in_sub_folder(&sandbox, &patch)["status"], "written", "{patch}");
        assert_eq!(sandbox.read(name), text);
    }
}
