//! Fails every file and history operation of a write and of an undo in turn: once, from then on as a full disk
//! does, and by a kill.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Output;

use serde_json::{Value, json};

use super::strace::Strace;
use super::{append_params, entries, id, message, undo, write, written};
use crate::support::{Editor, Running, Sandbox, Tree, accept, write_params};

/// The loader and the runtime make these calls too, so they count only on the paths that a write uses.
const CALLS_BY_PATH: &str = "openat,read,pread64,write,lseek,statx,fstat,newfstatat";
/// These count on any path, which takes in the temporary file with its random name.
const CALLS_ANYWHERE: &str = "openat2,faccessat,faccessat2,write,pwrite64,fsync,fdatasync,ftruncate,flock,mkdir,mkdirat,\
    renameat,renameat2,linkat,unlink,unlinkat,fchmod,fchown,flistxattr,fgetxattr,fsetxattr,fremovexattr";
const CHANGING_CALLS: &[&str] = &[
    "write",
    "pwrite64",
    "fsync",
    "fdatasync",
    "ftruncate",
    "mkdirat",
    "renameat",
    "renameat2",
    "linkat",
    "unlinkat",
    "fchmod",
];

const FULL_SWEEP: &[&str] = &["write", "a.txt"];

const OLD: &str = "one\ntwo\nthree\nfour\n";
const NEW: &str = "1\ntwo\nthree\n";

#[test]
fn modifying() {
    let sandbox = Sandbox::unattended();
    sweep(&sandbox, FULL_SWEEP, NEW, || {
        // Not every file system has them.
        let _ = xattr::set(sandbox.put("a.txt", OLD), "user.note", b"kept");
    });
}

#[test]
fn creating_in_new_folders() {
    sweep(&Sandbox::unattended(), &["write", "d/e/a.txt"], NEW, || ());
}

#[test]
fn appending() {
    let sandbox = Sandbox::unattended();
    let call = json!({"name": "file_write", "arguments": append_params(&sandbox, "a.txt", "five\n")}).to_string();
    sweep(&sandbox, &["call"], &call, || drop(sandbox.put("a.txt", OLD)));
}

/// No rule approves a hard-linked file, so the write that fails is an undo, which `--yes` approves. The text
/// shrinks, so that the file is a mixture of the two until it is cut to length.
#[test]
fn writing_a_hard_linked_file() {
    let sandbox = Sandbox::unattended();
    let put_linked = |text| fs::hard_link(sandbox.put("a.txt", text), sandbox.ws.join("b.txt")).unwrap();
    put_linked(NEW);
    let mut editor = Editor::start(&sandbox);
    written(&editor.call_reviewing("write_to_file", write_params("a.txt", OLD), |_| accept()));
    drop(editor);
    sweep(&sandbox, &["undo", "--yes"], "", || put_linked(OLD));
}

#[test]
fn undoing_a_change() {
    let sandbox = Sandbox::unattended();
    sandbox.put("a.txt", OLD);
    write(&sandbox, "a.txt", NEW);
    sweep(&sandbox, &["undo", "--yes"], "", || drop(sandbox.put("a.txt", NEW)));
}

#[test]
fn undoing_a_creation() {
    let sandbox = Sandbox::unattended();
    write(&sandbox, "d/e/a.txt", NEW);
    sweep(&sandbox, &["undo", "--yes"], "", || drop(sandbox.put("d/e/a.txt", NEW)));
}

/// Every kind of change that a rule approves, with a swap, and a file that gives its name to a folder.
fn fill_for_a_set(sandbox: &Sandbox) -> String {
    for name in ["a.txt", "x", "y", "gone/deep/file", "was-file", "run"] {
        sandbox.put(name, format!("{name}\n"));
    }
    let changes = json!([
        {"path": "a.txt", "content": NEW},
        {"path": "d/e/a.txt", "content": NEW},
        {"path": "x", "move_to": "between"}, {"path": "y", "move_to": "x"}, {"path": "between", "move_to": "y"},
        {"path": "gone", "move_to": "come"},
        {"path": "was-file", "move_to": "kept"}, {"path": "was-file/now", "content": NEW},
        {"path": "run", "executable": true},
    ]);
    json!({"name": "change_files", "arguments": {"changes": changes}}).to_string()
}

#[test]
fn writing_a_set() {
    let sandbox = Sandbox::unattended();
    let call = fill_for_a_set(&sandbox);
    sweep(&sandbox, &["call"], &call, || drop(fill_for_a_set(&sandbox)));
}

/// No rule approves a delete, so this undoes a set that creates files, and a folder in a file's place.
#[test]
fn undoing_a_set() {
    let sandbox = Sandbox::unattended();
    sandbox.put("was-file", OLD);
    let changes = json!([
        {"path": "was-file", "move_to": "kept"},
        {"path": "was-file/deep/now", "content": NEW},
        {"path": "a.txt", "content": NEW, "executable": true},
    ]);
    written(&sandbox.json(&["call"], json!({"name": "change_files", "arguments": {"changes": changes}}).to_string()));
    sweep(&sandbox, &["undo", "--yes"], "", || {
        for (name, text) in [("kept", OLD), ("was-file/deep/now", NEW), ("a.txt", NEW)] {
            sandbox.put(name, text);
        }
    });
}

struct Sweep<'a> {
    sandbox: &'a Sandbox,
    args: &'a [&'a str],
    input: &'a str,
    old: Tree,
    new: Tree,
    earlier_entries: usize,
}

fn sweep(sandbox: &Sandbox, args: &[&str], input: &str, fill_workspace: impl Fn()) {
    let earlier_entries = entries(sandbox).len();
    let history = fs::read(sandbox.state.join("history.db")).unwrap();
    let reset = || {
        fs::remove_dir_all(&sandbox.ws).and_then(|()| fs::create_dir(&sandbox.ws)).unwrap();
        fill_workspace();
        for journal in ["history.db-wal", "history.db-shm"] {
            let _ = fs::remove_file(sandbox.state.join(journal));
        }
        fs::write(sandbox.state.join("history.db"), &history).unwrap();
    };
    let files = ["", "a.txt", "d", "d/e", "d/e/a.txt"].map(|name| sandbox.ws.join(name).components().collect());
    let own_files = ["history.db", "history.db-wal", "history.db-shm"].map(|name| sandbox.state.join(name));
    let by_path = Strace::on(sandbox, files.into_iter().chain(own_files));
    let (mut tried, mut failed, mut missed) = (0, 0, 0);
    for (strace, calls) in
        [(by_path, CALLS_BY_PATH), (Strace { has_one_worker: true, ..Strace::new(sandbox) }, CALLS_ANYWHERE)]
    {
        reset();
        let mut sweep = Sweep { sandbox, args, input, old: sandbox.tree(), new: Tree::new(), earlier_entries };
        written(&sweep.run(&strace, calls, None).unwrap());
        sweep.new = sandbox.tree();
        assert_ne!(sweep.old, sweep.new);

        for (call, n) in strace.numbered_calls() {
            // SQLite reads and writes its pages alike for every kind of write, so one sweep fails them all.
            if ["pread64", "pwrite64"].contains(&call.as_str()) && n % 8 != 1 && args != FULL_SWEEP {
                continue;
            }
            let mut faults = vec![format!("error=EIO:when={n}")];
            if CHANGING_CALLS.contains(&call.as_str()) {
                faults.push(format!("signal=KILL:when={n}"));
                // On any path, that would also stop the threads from waking each other.
                faults.extend((call != "write" || !strace.paths.is_empty()).then(|| format!("error=ENOSPC:when={n}+")));
            }
            for fault in faults {
                let is_kill = fault.contains("KILL");
                let attempt = |_| {
                    reset();
                    let outcome = sweep.run(&strace, &call, Some(&fault));
                    let log = strace.log();
                    let is_fault = |line: &&str| line.contains("(INJECTED)") && !line.contains("EAGAIN");
                    let fired = log.lines().filter(is_fault).count() + usize::from(log.contains("killed by SIGKILL"));
                    (fired > 0).then_some((outcome, log, fired))
                };
                let Some((outcome, log, fired)) = (0..5).find_map(attempt) else {
                    // Counting by path, the work can't be kept on one thread, so the numbers may shift.
                    assert!(!strace.paths.is_empty(), "{call}:{fault} did not fire");
                    missed += 1;
                    continue;
                };
                let trial = format!("{call}:{fault} gave {outcome:?}\n{log}");
                // The main thread's first write, which fails too, prints the outcome.
                assert!(outcome.is_some() || is_kill || (call == "write" && fired > 1), "no outcome: {trial}");
                tried += 1;
                failed += usize::from(!sweep.check(outcome, &trial));
            }
        }
    }
    println!("{tried} faults fired, and {failed} of them stopped the write; {missed} did not fire");
    assert!(failed >= 20 && tried > failed && missed < tried / 4);
}

impl Sweep<'_> {
    fn run(&self, strace: &Strace, calls: &str, fault: Option<&str>) -> Option<Value> {
        let Output { status, stdout, .. } =
            Running::start(&mut strace.command(calls, fault, &[self.args, &["--json"]].concat()), self.input).output();
        let outcome: Value = serde_json::from_slice(&stdout).ok()?;
        let is_exit_status_right = status.code() == Some(if outcome["status"] == "written" { 0 } else { 2 });
        assert!(is_exit_status_right || status.signal().is_some() || calls == "write", "{status} after {outcome}");
        Some(outcome)
    }

    /// Gives whether the write took place.
    fn check(&self, outcome: Option<Value>, trial: &str) -> bool {
        let at_once = self.sandbox.tree();
        // This is the next start.
        let mut log = entries(self.sandbox);
        log.truncate(log.len() - self.earlier_entries);
        let tree = self.sandbox.tree();

        let files = |tree: &Tree| tree.clone().into_iter().filter(|(_, bytes)| bytes != b"<folder>").collect::<Tree>();
        // A write that can't remove an emptied folder has still removed the file.
        let keeps_a_folder = trial.contains(":error=") && self.new.keys().all(|name| tree.contains_key(name));
        let is_new = tree == self.new || (keeps_a_folder && files(&tree) == files(&self.new));
        assert!(is_new || tree == self.old, "neither old nor new: {tree:?} after {trial}");
        assert!(log.len() <= 1 && log.iter().all(|entry| entry["status"] != "pending"), "{log:?} after {trial}");
        assert_eq!(log.first().is_some_and(|entry| entry["status"] == "written"), is_new, "{log:?} after {trial}");

        match outcome {
            Some(outcome) if is_new => assert_eq!(written(&outcome), id(&log[0]), "{trial}"),
            Some(outcome) => {
                assert_eq!((&outcome["status"], &outcome["reason"]), (&json!("refused"), &json!("io")), "{trial}");
                // Only a change in place, or to several files, can be left for the next start to put back.
                let (old, new) = (files(&self.old), files(&self.new));
                let changed: BTreeSet<_> =
                    old.keys().chain(new.keys()).filter(|it| old.get(*it) != new.get(*it)).collect();
                let can_tear = changed.len() > 1 || self.input.contains("append");
                let may_be_torn = message(&outcome).contains("half written") && can_tear && trial.contains('+');
                assert!(at_once == self.old || may_be_torn, "left {at_once:?} after {trial}");
            }
            None if is_new => {
                written(&undo(self.sandbox, id(&log[0])));
                assert_eq!(self.sandbox.tree(), self.old, "undone after {trial}");
            }
            None => {}
        }
        is_new
    }
}
