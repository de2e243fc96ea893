//! The ways in which a path can be spelled, on any platform. Pure.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;
use writegate_text::outcome::{Reason, Refusal};
use writegate_text::text::printable;

/// No system takes a longer one.
const MAX_PATH_BYTES: usize = 4096;

/// The same for names that differ only in the case of ASCII letters, and rarely for others.
pub fn key_of(name: impl AsRef<OsStr>) -> u32 {
    let bytes = name.as_ref().as_encoded_bytes().iter();
    bytes.fold(0, |key, byte| key.wrapping_mul(31).wrapping_add(byte.to_ascii_lowercase().into()))
}

/// Reads a caller's path. The result may be relative, and keeps its `..`.
pub fn parse(spelled: &str, home: &Path, on_windows: bool) -> Result<PathBuf, Refusal> {
    if spelled.len() > MAX_PATH_BYTES {
        let cause = format!("path is longer than {MAX_PATH_BYTES} bytes.");
        let advice = "Send the file's path in path, and its text in content.";
        return Err(Refusal::new(Reason::InvalidParameter, cause, advice));
    }
    let refuse = |reason, problem: &str, advice: &str| {
        Err(Refusal::new(reason, format!("The path {} {problem}.", printable(spelled)), advice))
    };
    if spelled.contains(char::is_control) {
        let advice = "Send it without; in JSON, write \\ as \\\\ or /.";
        return refuse(Reason::InvalidParameter, "has a control character", advice);
    }
    let spelled = spelled.trim();
    // `\\?\C:\a` is `C:\a` in full.
    let spelled = spelled.strip_prefix(r"\\?\").filter(|rest| has_drive(rest)).unwrap_or(spelled);
    let path = spelled.replace('\\', "/");

    let is_unc = spelled.starts_with('\\') && path.starts_with("//");
    let is_device_form = path.starts_with("//?/") || path.starts_with("//./") || path.starts_with("/??/");
    let is_drive_relative = has_drive(&path) && !path[2..].starts_with('/');
    if is_device_form || is_drive_relative || (!on_windows && (is_unc || has_drive(&path))) {
        let problem = "names a drive, share or device outside the workspace";
        return refuse(Reason::OutsideWorkspace, problem, "Choose a path inside it.");
    }

    let (start, rest) = match path.strip_prefix("~/") {
        Some(rest) => (home.to_owned(), rest),
        None if path == "~" => (home.to_owned(), ""),
        None if has_drive(&path) => (path[..3].into(), &path[3..]),
        None if on_windows && path.starts_with("//") => {
            let share = path.match_indices('/').nth(3).map_or(path.len(), |(slash, _)| slash + 1);
            (path[..share].replace('/', "\\").into(), &path[share..])
        }
        None => (if path.starts_with('/') { "/" } else { "" }.into(), path.as_str()),
    };
    if matches!(rest.rsplit('/').next().map(str::trim_end), Some("" | "." | "..")) {
        return refuse(Reason::NotAFile, "names a folder", "Give the path of a file.");
    }
    let mut names = Vec::new();
    for name in rest.split('/') {
        let trimmed = name.trim_end_matches(['.', ' ']);
        match name.trim_end_matches(' ') {
            _ if name.is_empty() => {}
            dots @ ("." | "..") => names.push(dots),
            _ if trimmed.is_empty() => {
                return refuse(Reason::InvalidParameter, "has a name of only dots and spaces", "Choose another.");
            }
            _ if on_windows && is_device(name) => {
                return refuse(Reason::NotAFile, "names a device", "Choose another name.");
            }
            _ => names.push(if on_windows { trimmed } else { name }),
        }
    }
    // Joined as one relative path, so that a name such as `C:` in the middle can't start a new one.
    Ok(start.join(format!("./{}", names.join("/"))).components().collect())
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

fn is_device(name: &str) -> bool {
    let stem = name.split(['.', ':']).next().unwrap_or(name).trim_end().to_uppercase();
    let port = stem.strip_prefix("COM").or_else(|| stem.strip_prefix("LPT"));
    matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || port.is_some_and(|number| number.chars().count() == 1 && number.chars().all(char::is_numeric))
}

/// One spelling for all that differ in letter case or Unicode composition.
pub fn fold(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    name.nfd().flat_map(char::to_lowercase).flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
}

/// Like [`fold`], and without what some file system drops: a stream, trailing dots and spaces, and the invisible
/// characters that HFS+ passes over.
pub fn fold_loosely(name: &str) -> String {
    let is_passed_over =
        |c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let file = name.split(':').next().unwrap_or(name);
    let file = if file.is_ascii() { Cow::Borrowed(file) } else { file.replace(is_passed_over, "").into() };
    fold(Some(file.trim_end_matches(['.', ' '])).filter(|file| !file.is_empty()).unwrap_or(name))
}

/// The path's names under each fold, once if the two agree. The loose form is last.
pub fn folded_forms(path: &Path) -> Vec<Vec<String>> {
    let strict = fold_names(path, fold);
    let is_plain = |name: &String| name.is_ascii() && !name.contains(':') && !name.ends_with(['.', ' ']);
    if strict.iter().all(is_plain) {
        return vec![strict];
    }
    let mut forms = vec![strict, fold_names(path, fold_loosely)];
    forms.dedup();
    forms
}

pub fn fold_names(path: &Path, fold: fn(&str) -> String) -> Vec<String> {
    let names = path.components().filter(|component| matches!(component, Component::Normal(_)));
    names.map(|name| fold(&name.as_os_str().to_string_lossy())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_windows(spelled: &str) -> Result<String, Reason> {
        let parsed = parse(spelled, Path::new("/home"), true).map_err(|refusal| refusal.reason)?;
        Ok(parsed.to_string_lossy().replace('\\', "/").trim_start_matches("./").to_owned())
    }

    #[test]
    fn windows_forms() {
        for device in ["NUL", "a/nul.txt", "Con .md", "COM1", "lpt²", "aux:x", "prn/a", r"\\host\share\nul"] {
            assert_eq!(on_windows(device), Err(Reason::NotAFile), "{device}");
        }
        for elsewhere in ["C:a.txt", r"\\.\pipe\x", r"\\?\GLOBALROOT\x", r"\??\C:\a"] {
            assert_eq!(on_windows(elsewhere), Err(Reason::OutsideWorkspace), "{elsewhere}");
        }
        assert_eq!(on_windows(r"\\?\C:\ws\a. \b.txt."), Ok("C:/ws/a/b.txt".into()));
        assert_eq!(on_windows(r"console\com10.txt"), Ok("console/com10.txt".into()));
    }

    #[test]
    fn device_names_are_ordinary_elsewhere() {
        assert!(parse("src/aux.rs", Path::new("/home"), false).is_ok());
    }
}
