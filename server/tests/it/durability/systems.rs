//! File systems that refuse a part of the usual write.

use std::os::unix::fs::MetadataExt;

use super::strace::Strace;
use super::written;
use crate::support::{Running, Sandbox};

#[test]
fn a_bind_mounted_file_is_written_and_undone_in_place() {
    let sandbox = Sandbox::unattended();
    sandbox.put("../outside/host.txt", "one\ntwo\n");
    sandbox.put("a.txt", "covered\n");
    let script = "mount --bind ../outside/host.txt a.txt && writegate write a.txt >&2 && cat a.txt && \
        writegate undo --yes >&2 && cat a.txt";
    let output = Running::start(sandbox.program("unshare").args(["-rm", "sh", "-c", script]), "uno\n").output();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "uno\none\ntwo\n", "{output:?}");
    assert_eq!(sandbox.read("a.txt"), "covered\n");
}

#[test]
fn a_file_whose_name_is_busy_is_written_in_place() {
    let sandbox = Sandbox::unattended();
    let path = sandbox.put("a.txt", "one\ntwo\n");
    let inode = path.metadata().unwrap().ino();
    let strace = Strace::on(&sandbox, [sandbox.ws.clone()]);
    let mut write = strace.command("rename,renameat,renameat2", Some("error=EBUSY"), &["write", "a.txt", "--json"]);
    written(&Running::start(&mut write, "uno\n").json());
    assert_eq!((sandbox.read("a.txt"), path.metadata().unwrap().ino()), ("uno\n".to_owned(), inode));
    assert_eq!(sandbox.ws.read_dir().unwrap().count(), 1);
}

/// macOS gives this error for `F_FULLFSYNC` on an SMB volume.
#[test]
fn a_refused_full_sync_is_followed_by_a_plain_one() {
    let sandbox = Sandbox::unattended();
    let strace = Strace::on(&sandbox, [sandbox.put("a.log", "one\n")]);
    let mut append = strace.command("fsync", Some("error=EOPNOTSUPP:when=1"), &["call", "--json"]);
    let call = serde_json::json!({"name": "file_write", "arguments": super::append_params(&sandbox, "a.log", "two\n")});
    written(&Running::start(&mut append, call.to_string()).json());
    assert_eq!(strace.log().matches("fsync(").count(), 2, "{}", strace.log());
    assert_eq!(sandbox.read("a.log"), "one\ntwo\n");
}
