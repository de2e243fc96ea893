//! Fails, stops or kills the real binary at a chosen system call.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{BINARY, Sandbox};

pub struct Strace<'a> {
    pub sandbox: &'a Sandbox,
    /// If there are any, only calls on these paths count.
    pub paths: Vec<PathBuf>,
    /// Denies the program a second worker thread, so that its calls have the same numbers in every run.
    pub has_one_worker: bool,
}

impl<'a> Strace<'a> {
    pub fn new(sandbox: &'a Sandbox) -> Self {
        Self::on(sandbox, [])
    }

    pub fn on(sandbox: &'a Sandbox, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { sandbox, paths: paths.into_iter().collect(), has_one_worker: false }
    }

    /// `calls` has commas between them, and `fault` is such as `error=EIO:when=2`.
    pub fn command(&self, calls: &str, fault: Option<&str>, args: &[&str]) -> Command {
        // Not every architecture has every call.
        let calls = format!("?{}", calls.replace(',', ",?"));
        let mut command = self.sandbox.program("strace");
        let threads = if self.has_one_worker { ",?clone,?clone3" } else { "" };
        command.args(self.has_one_worker.then_some("--inject=?clone,?clone3:error=EAGAIN:when=2+"));
        command.args(["-f", "-y", "-qq", "-s0", &format!("--trace={calls}{threads}"), "-o"]).arg(self.log_file());
        // It is much quicker, but a signal can't be injected with it.
        command.args(fault.is_none_or(|fault| !fault.contains("signal")).then_some("--seccomp-bpf"));
        command.args(fault.map(|fault| format!("--inject={calls}:{fault}")));
        command.args(self.paths.iter().map(|path| format!("--trace-path={}", path.display())));
        command.arg(BINARY).args(args);
        command
    }

    fn log_file(&self) -> PathBuf {
        self.sandbox.state.join("strace.log")
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log_file()).unwrap_or_default()
    }

    /// The last run's calls on the sandbox's files. strace numbers each thread's calls of each name from 1.
    pub fn numbered_calls(&self) -> BTreeSet<(String, usize)> {
        let (log, root) = (self.log(), self.sandbox.root.to_str().unwrap());
        let mut counts = HashMap::new();
        let mut numbered = BTreeSet::new();
        for line in log.lines().filter(|line| !line.contains("resumed>")) {
            let Some(((thread, name), rest)) =
                line.split_once('(').and_then(|(start, rest)| Some((start.split_once(' ')?, rest)))
            else {
                continue;
            };
            let count = counts.entry((thread, name.trim())).or_insert(0);
            *count += 1;
            if rest.contains(root) {
                numbered.insert((name.trim().to_owned(), *count));
            }
        }
        numbered
    }
}
