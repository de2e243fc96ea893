//! One file's part of a patch that `git apply` takes, forwards and in reverse. It is made of raw bytes.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use super::unified::write_sections;
use super::{diff, sections};

const CONTEXT_LINES: usize = 3;
const FILE_TYPE_BITS: u32 = 0o170000;
const BINARY_BYTES_PER_LINE: usize = 52;
const BASE85_DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GitFile<'a> {
    /// With `/` between its names.
    pub path: &'a str,
    /// For a link, its target.
    pub bytes: &'a [u8],
    /// 0o100644, 0o100755 or 0o120000.
    pub mode: u32,
}

/// How a repository names its objects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GitHash {
    #[default]
    Sha1,
    Sha256,
}

impl GitHash {
    /// git's id for a file with these bytes.
    pub(crate) fn blob_id(self, bytes: &[u8]) -> String {
        let header = format!("blob {}\0", bytes.len());
        match self {
            Self::Sha1 => {
                let mut hasher = sha1_smol::Sha1::from(header);
                hasher.update(bytes);
                hasher.digest().to_string()
            }
            Self::Sha256 => format!("{:x}", Sha256::new().chain_update(header).chain_update(bytes).finalize()),
        }
    }
}

/// The patch from `old` to `new`, where `None` is no file. It is empty if they are the same.
pub fn git_patch(old: Option<GitFile>, new: Option<GitFile>, hash: GitHash) -> Vec<u8> {
    let (Some(from), Some(to)) = (old.or(new), new.or(old)) else { return Vec::new() };
    if old == new {
        return Vec::new();
    }
    // Git has no way to turn a file into a link but to remove it first.
    if from.mode & FILE_TYPE_BITS != to.mode & FILE_TYPE_BITS {
        return [git_patch(old, None, hash), git_patch(None, new, hash)].concat();
    }
    let mut header = format!("diff --git {} {}\n", quoted("a/", from.path), quoted("b/", to.path));
    let mut kept_mode = String::new();
    match (old, new) {
        (None, _) => header += &format!("new file mode {:o}\n", to.mode),
        (_, None) => header += &format!("deleted file mode {:o}\n", from.mode),
        _ if from.mode != to.mode => header += &format!("old mode {:o}\nnew mode {:o}\n", from.mode, to.mode),
        _ => kept_mode = format!(" {:o}", to.mode),
    }
    if from.path != to.path {
        header += &format!("rename from {}\nrename to {}\n", quoted("", from.path), quoted("", to.path));
    }
    if old.map(|file| file.bytes) != new.map(|file| file.bytes) {
        header += &format!("index {}..{}{kept_mode}\n", full_id(old, hash), full_id(new, hash));
    }

    let mut patch = header.into_bytes();
    let [old_bytes, new_bytes] = [old, new].map(|file| file.map_or(&[][..], |file| file.bytes));
    if old_bytes == new_bytes {
        return patch;
    }
    if old_bytes.contains(&0) || new_bytes.contains(&0) {
        patch.extend(b"GIT binary patch\n");
        write_binary(&mut patch, new_bytes);
        write_binary(&mut patch, old_bytes);
    } else {
        patch.extend(format!("--- {}\n+++ {}\n", label("a/", old), label("b/", new)).as_bytes());
        patch.extend(text_hunks(old_bytes, new_bytes));
    }
    patch
}

/// As git writes a name: in C's quotes if it has anything but plain ASCII.
fn quoted(prefix: &str, path: &str) -> String {
    let path = path.trim_start_matches('/');
    let mut escaped = String::new();
    for byte in path.bytes() {
        match byte {
            b'"' | b'\\' => escaped.extend(['\\', char::from(byte)]),
            b' '..=b'~' => escaped.push(char::from(byte)),
            _ => escaped += &format!("\\{byte:03o}"),
        }
    }
    if escaped == path { format!("{prefix}{path}") } else { format!("\"{prefix}{escaped}\"") }
}

/// The name on a `---` or `+++` line. A tab shows where one with spaces ends.
fn label(prefix: &str, file: Option<GitFile>) -> String {
    match file {
        None => "/dev/null".to_owned(),
        Some(file) if file.path.contains(' ') => quoted(prefix, file.path) + "\t",
        Some(file) => quoted(prefix, file.path),
    }
}

/// Git applies a binary patch only if it has both full ids.
fn full_id(file: Option<GitFile>, hash: GitHash) -> String {
    file.map_or_else(|| "0".repeat(hash.blob_id(&[]).len()), |file| hash.blob_id(file.bytes))
}

/// Read as Latin-1, any bytes are text, and come back as they were.
fn text_hunks(old: &[u8], new: &[u8]) -> Vec<u8> {
    let [old, new]: [Cow<str>; 2] = [old, new].map(encoding_rs::mem::decode_latin1);
    let mut hunks = String::new();
    write_sections(&mut hunks, &sections(&old, &new, &diff(&old, &new), CONTEXT_LINES));
    encoding_rs::mem::encode_latin1_lossy(&hunks).into_owned()
}

/// A whole file, deflated, in lines of base 85 that each start with a letter for their length.
fn write_binary(patch: &mut Vec<u8>, bytes: &[u8]) {
    patch.extend(format!("literal {}\n", bytes.len()).as_bytes());
    for line in miniz_oxide::deflate::compress_to_vec_zlib(bytes, 1).chunks(BINARY_BYTES_PER_LINE) {
        let length = line.len() as u8;
        patch.push(if length <= 26 { b'A' + length - 1 } else { b'a' + length - 27 });
        for group in line.chunks(4) {
            let mut padded = [0; 4];
            padded[..group.len()].copy_from_slice(group);
            let number = u32::from_be_bytes(padded);
            for place in (0..5).rev() {
                patch.push(BASE85_DIGITS[(number / 85u32.pow(place) % 85) as usize]);
            }
        }
        patch.push(b'\n');
    }
    patch.push(b'\n');
}
