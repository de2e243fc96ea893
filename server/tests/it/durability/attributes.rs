//! What a written file keeps besides its text.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

use super::{undo, write, written};
use crate::support::{Editor, Sandbox, client_capabilities, write_params};

#[test]
fn mode_owner_and_extended_attributes_outlast_a_write_and_its_undo() {
    let sandbox = Sandbox::unattended();
    let path = sandbox.put("a.txt", "old\n");
    // Only root may give a file away, and anyone may give it to another of their own groups.
    let own_groups = rustix::process::getgroups().unwrap();
    chown(&path, Some(1234), Some(5678))
        .or_else(|_| chown(&path, None, own_groups.last().map(|group| group.as_raw())))
        .unwrap();
    xattr::set(&path, "user.note", b"\0kept\xff").unwrap();
    let attributes = || {
        let metadata = fs::metadata(&path).unwrap();
        (metadata.mode(), metadata.uid(), metadata.gid(), xattr::get(&path, "user.note").unwrap())
    };
    for mode in [0o600, 0o664, 0o751, 0o6755] {
        fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
        let before = attributes();
        let id = write(&sandbox, "a.txt", "new\n");
        assert_eq!(attributes(), before);
        written(&undo(&sandbox, &id));
        assert_eq!(attributes(), before);
    }
}

#[test]
fn a_new_file_and_its_folders_follow_the_umask() {
    let sandbox = Sandbox::unattended();
    assert!(
        sandbox
            .program("sh")
            .args(["-c", "umask 027; echo a | writegate write d/a.txt"])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        ["d", "d/a.txt"].map(|name| fs::metadata(sandbox.ws.join(name)).unwrap().mode() & 0o777),
        [0o750, 0o640]
    );
}

#[test]
fn history_is_private_whatever_the_umask() {
    let sandbox = Sandbox::unattended();
    fs::set_permissions(&sandbox.state, PermissionsExt::from_mode(0o777)).unwrap();
    let mut command = sandbox.program("sh");
    command.args(["-c", "umask 0; exec writegate lsp"]);
    let mut editor = Editor::spawn(&mut command, &[&sandbox.ws], client_capabilities());
    written(&editor.call("write_to_file", write_params("a.txt", "a\n")));
    for name in ["", "history.db", "history.db-wal", "history.db-shm"] {
        assert_eq!(fs::metadata(sandbox.state.join(name)).unwrap().mode() & 0o077, 0, "{name}");
    }
}
