//! Random sets, beside a model that makes the same changes one by one with the file system's own calls.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};

use super::id;
use crate::support::{Editor, Sandbox, accept, reject};

/// Few names, so that changes often meet.
const NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// Each path's bytes or kind, and its mode.
type State = BTreeMap<String, (String, u32)>;

#[test]
fn a_set_is_its_changes_in_order_or_nothing_and_one_undo_takes_it_back() {
    let mut seen = BTreeSet::new();
    for seed in 0..6 {
        let (sandbox, model, mut random) = (Sandbox::new(), Sandbox::new(), Rng::with_seed(seed));
        for number in 0..8 {
            let name = name(&mut random);
            for tree in [&sandbox, &model] {
                let _ = start_with(tree, &name, number);
            }
        }
        let mut editor = Editor::start(&sandbox);
        for round in 0..50 {
            let before = state(&sandbox);
            let changes: Vec<_> = (0..random.usize(1..6)).map(|_| change(&mut random, &before, round)).collect();
            let rejects_some = random.usize(..5) == 0;
            let outcome = editor.call_reviewing("change_files", json!({"changes": changes}), |_| {
                assert!(state(&sandbox) == before, "changed before approval");
                if rejects_some && random.bool() { reject() } else { accept() }
            });
            let story =
                format!("seed {seed}, round {round}: {}\non {:?}\ngave {outcome}", json!(changes), before.keys());
            let (status, after) = (outcome["status"].as_str().unwrap().to_owned(), state(&sandbox));
            let is_possible = changes.iter().all(|change| make(&model, change).is_ok());
            assert_eq!(status == "refused", !is_possible, "{story}");

            match status.as_str() {
                "written" => assert_eq!(files(&after), files(&state(&model)), "{story}"),
                "partial" => {}
                _ => assert_eq!(after, before, "{story}"),
            }
            if after != before {
                let undo = editor.call_reviewing("writegate/undo", json!({"id": id(&outcome)}), |_| accept());
                assert_eq!(state(&sandbox), before, "{story}\nand then {undo}");
                let redo = editor.call_reviewing("writegate/undo", json!({"id": id(&undo)}), |_| accept());
                assert_eq!(state(&sandbox), after, "{story}\nand then {redo}");
            }
            fs::remove_dir_all(&model.ws).unwrap();
            assert!(
                model
                    .program("cp")
                    .current_dir("/")
                    .arg("-pPR")
                    .args([&sandbox.ws, &model.ws])
                    .status()
                    .unwrap()
                    .success()
            );
            seen.insert(status);
        }
    }
    assert!(["written", "partial", "rejected", "refused"].iter().all(|status| seen.contains(*status)), "{seen:?}");
}

fn name(random: &mut Rng) -> String {
    (0..random.usize(1..=2)).map(|_| NAMES[random.usize(..NAMES.len())]).collect::<Vec<_>>().join("/")
}

fn start_with(sandbox: &Sandbox, name: &str, number: usize) -> std::io::Result<()> {
    let path = sandbox.ws.join(name);
    fs::create_dir_all(path.parent().unwrap())?;
    if number == 0 {
        return fs::create_dir(&path).and_then(|()| fs::set_permissions(path, PermissionsExt::from_mode(0o750)));
    }
    fs::write(&path, format!("first {number}\n"))?;
    fs::set_permissions(path, PermissionsExt::from_mode([0o644, 0o600, 0o755][number % 3]))
}

fn change(random: &mut Rng, state: &State, round: usize) -> Value {
    let path = random.choice(state.keys().cloned().collect::<Vec<_>>()).unwrap_or_else(|| name(random));
    match random.usize(..8) {
        0 => json!({"path": path, "delete": true}),
        1..4 => json!({"path": path, "move_to": format!("{}{}", name(random), ["", "x", "y"][random.usize(..3)])}),
        4 => json!({"path": path, "executable": random.bool()}),
        _ => json!({"path": name(random), "content": format!("round {round} {}\n", random.u32(..))}),
    }
}

fn make(model: &Sandbox, change: &Value) -> std::io::Result<()> {
    let path = model.ws.join(change["path"].as_str().unwrap());
    let make_room = |path: &Path| fs::create_dir_all(path.parent().unwrap());
    if let Some(content) = change["content"].as_str() {
        return make_room(&path).and_then(|()| fs::write(path, content));
    }
    let metadata = fs::metadata(&path)?;
    if let Some(to) = change["move_to"].as_str().map(|to| model.ws.join(to)) {
        if to == path && metadata.is_file() {
            return Ok(());
        }
        if to.exists() || (metadata.is_dir() && to.starts_with(&path)) {
            return Err(std::io::ErrorKind::AlreadyExists.into());
        }
        // A file may move into a folder of its own name.
        let aside = model.root.join(format!("aside {}", fastrand::u64(..)));
        return fs::rename(path, &aside).and_then(|()| make_room(&to)).and_then(|()| fs::rename(aside, to));
    }
    match (change["executable"].as_bool(), metadata.permissions().mode()) {
        (None, _) if metadata.is_dir() => fs::remove_dir_all(path),
        (None, _) => fs::remove_file(path),
        (Some(_), _) if metadata.is_dir() => Err(std::io::ErrorKind::IsADirectory.into()),
        (Some(true), mode) => fs::set_permissions(path, PermissionsExt::from_mode(mode | (mode & 0o444) >> 2)),
        (Some(false), mode) => fs::set_permissions(path, PermissionsExt::from_mode(mode & !0o111)),
    }
}

fn state(sandbox: &Sandbox) -> State {
    let in_workspace =
        sandbox.tree().into_iter().filter_map(|(name, bytes)| Some((name.strip_prefix("ws/")?.to_owned(), bytes)));
    let mode = |name: &str| fs::metadata(sandbox.ws.join(name)).unwrap().permissions().mode() & 0o777;
    in_workspace.map(|(name, bytes)| (name.clone(), (String::from_utf8(bytes).unwrap(), mode(&name)))).collect()
}

/// One by one, a folder that was made on the way would stay, and a file made anew would lose a private mode.
fn files(state: &State) -> State {
    let files = state.clone().into_iter().filter(|(_, (text, _))| text != "<folder>");
    files.map(|(name, (text, mode))| (name, (text, mode & 0o100))).collect()
}
