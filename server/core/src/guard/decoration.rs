//! Takes off what models put around a path: quotes, `file://`, a mention's `@`, `$HOME/` and stray line breaks.

use std::path::{Path, PathBuf};

use writegate_text::outcome::{Reason, Refusal};
use writegate_text::text::printable;

const QUOTES: &[(char, char)] = &[('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];
const HOME_VARIABLES: &[&str] = &["$HOME", "${HOME}", "%USERPROFILE%", "$env:USERPROFILE"];
const MAX_LAYERS: usize = 4;

/// Peels one decoration at a time, and stops at a file or folder that really has that name.
pub fn locate(
    spelled: &str,
    base: &Path,
    locate_plain: impl Fn(&str) -> Result<PathBuf, Refusal>,
) -> Result<PathBuf, Refusal> {
    let mut path = spelled.trim().to_owned();
    for _ in 0..MAX_LAYERS {
        if starts_with_existing_name(&path, base) {
            break;
        }
        path = if let Some(mentioned) = path.strip_prefix('@') {
            // `@types/a.d.ts` and `@modal/page.tsx` are common names for new files, so a mention needs evidence.
            if !is_mention(mentioned, &locate_plain) {
                break;
            }
            mentioned.to_owned()
        } else if let Some(bare) = without_quotes(&path) {
            bare.trim().to_owned()
        } else if let Some(below_home) = without_home_variable(&path) {
            format!("~{below_home}")
        } else if is_file_uri(&path) {
            path_of_file_uri(&path)?
        } else {
            break;
        };
    }
    locate_plain(&path)
}

/// Whether a path that starts with a decoration's first character is there as it stands, at least its first name.
fn starts_with_existing_name(path: &str, base: &Path) -> bool {
    let may_be_decorated = path.starts_with(['@', '$', '%']) || without_quotes(path).is_some() || is_file_uri(path);
    let first_name = path.split(['/', '\\']).next().unwrap_or(path);
    may_be_decorated && base.join(first_name).symlink_metadata().is_ok()
}

/// It is one if the rest is plainly a path of its own, or if the file or its folder exists without the sign.
fn is_mention(rest: &str, locate_plain: impl Fn(&str) -> Result<PathBuf, Refusal>) -> bool {
    if ["/", "./", "../", "~/"].iter().any(|start| rest.starts_with(start)) || without_quotes(rest).is_some() {
        return true;
    }
    let Ok(path) = locate_plain(rest) else { return false };
    // Looking at a network share would send credentials there.
    if rest.starts_with('\\') {
        return false;
    }
    let has_folder = rest.contains(['/', '\\']);
    path.symlink_metadata().is_ok() || (has_folder && path.parent().is_some_and(Path::is_dir))
}

fn without_quotes(path: &str) -> Option<&str> {
    QUOTES.iter().find_map(|&(open, close)| path.strip_prefix(open)?.strip_suffix(close))
}

fn without_home_variable(path: &str) -> Option<&str> {
    let rest = HOME_VARIABLES.iter().find_map(|variable| path.strip_prefix(variable))?;
    if rest.is_empty() || rest.starts_with(['/', '\\']) { Some(rest) } else { None }
}

fn is_file_uri(path: &str) -> bool {
    path.get(.."file:/".len()).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:/"))
}

/// Read by hand, since a URL parser would drop a `#` or `?` that is part of the name, and resolve `..` past links.
fn path_of_file_uri(uri: &str) -> Result<String, Refusal> {
    let unusable = |problem: &str| {
        let cause = format!("The path {} {problem}.", printable(&uri[..uri.floor_char_boundary(1024)]));
        Refusal::new(Reason::InvalidParameter, cause, "Send a plain path, such as src/main.rs.")
    };
    let rest = &uri["file:".len()..];
    let rest = rest.strip_prefix("//").unwrap_or(rest);
    let rest = rest.strip_prefix("localhost").filter(|local| local.starts_with('/')).unwrap_or(rest);
    let Ok(path) = percent_encoding::percent_decode_str(rest).decode_utf8() else {
        return Err(unusable("has percent escapes that are not UTF-8"));
    };
    match path.as_bytes() {
        [b'/', letter, b':', ..] if letter.is_ascii_alphabetic() => Ok(path[1..].to_owned()),
        [letter, b':', ..] if letter.is_ascii_alphabetic() => Ok(path.into_owned()),
        [b'/', ..] => Ok(path.into_owned()),
        _ => Err(unusable("is a file URI that names a host, or has a relative path")),
    }
}
