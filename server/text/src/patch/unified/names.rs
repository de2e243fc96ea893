//! Reads the file names in a diff's headers.

const BACKUP_ENDINGS: &[&str] = &[".orig", ".old", ".bak", "~"];
/// What people add to the name of a copy that they have changed.
const COPY_WORDS: &[&str] = &["", "new", "mod", "modified", "changed", "edited", "fixed", "patched", "updated", "tmp"];

/// The name on a `---` or `+++` line.
#[derive(Default)]
pub struct Label {
    /// `None` for `/dev/null`.
    pub name: Option<String>,
    /// `diff -N` marks a missing file by dating it to the start of 1970, in local time.
    pub is_dated_1970: bool,
}

impl Label {
    /// `None` if the name is empty, or badly quoted.
    pub fn read(text: &str) -> Option<Self> {
        let text = text.trim_start();
        let (name, date) = if text.starts_with('"') {
            unquote(text)?
        } else {
            // A name may hold a tab, which shows only if a date follows it.
            let end = start_of_date(text, b'\t').or_else(|| text.find('\t')).or_else(|| start_of_date(text, b' '));
            let (name, date) = text.split_at(end.unwrap_or(text.len()));
            (if date.starts_with('\t') { name } else { name.trim_end() }.to_owned(), date)
        };
        if name.is_empty() {
            return None;
        }
        let is_null = matches!(name.as_str(), "/dev/null" | "a/dev/null" | "b/dev/null");
        let is_dated_1970 = date.contains("1970") || date.contains("1969");
        Some(Self { name: if is_null { None } else { Some(name) }, is_dated_1970 })
    }
}

/// Where `gap` stands before a date. The tab that `diff` puts there may have become spaces.
fn start_of_date(text: &str, gap: u8) -> Option<usize> {
    const SHAPE: &[u8; 16] = b"0000-00-00 00:00";
    let fits = |(&byte, &shape): (&u8, &u8)| if shape == b'0' { byte.is_ascii_digit() } else { byte == shape };
    text.as_bytes()
        .windows(SHAPE.len() + 1)
        .position(|window| window[0] == gap && window[1..].iter().zip(SHAPE).all(fits))
}

/// A name that fills the rest of its line, as after `rename from`.
pub fn whole_name(text: &str) -> Option<String> {
    let name = if text.starts_with('"') { unquote(text)?.0 } else { text.to_owned() };
    if name.is_empty() { None } else { Some(name) }
}

/// Reads a name in C quotes, as git writes an unusual one. Returns it, and the text after it.
fn unquote(text: &str) -> Option<(String, &str)> {
    let mut name = Vec::new();
    let mut rest = text.strip_prefix('"')?;
    loop {
        let (plain, special) = rest.split_at(rest.find(['"', '\\'])?);
        name.extend(plain.as_bytes());
        let Some(escape) = special.strip_prefix('\\') else {
            return Some((String::from_utf8(name).ok()?, &special[1..]));
        };
        let (byte, length) = match *escape.as_bytes().first()? {
            b'0'..=b'3' => (u8::from_str_radix(escape.get(..3)?, 8).ok()?, 3),
            letter => (b"\x07\x08\t\n\x0b\x0c\r\"\\"[br#"abtnvfr"\"#.iter().position(|&known| known == letter)?], 1),
        };
        name.push(byte);
        rest = &escape[length..];
    }
}

/// The two names after `diff --git`, with their prefixes.
pub fn git_pair(text: &str) -> Option<(String, String)> {
    let text = text.trim_end_matches('\t');
    if text.starts_with('"') {
        let (old, rest) = unquote(text)?;
        return Some((old, whole_name(rest.trim_start())?));
    }
    if let Some(at) = text.find(" \"") {
        return Some((text[..at].to_owned(), whole_name(&text[at + 1..])?));
    }
    // Names may hold spaces. Unless the file is renamed they are the same, so the space between them is in the middle.
    let middle = text.len() / 2;
    if text.as_bytes().get(middle) == Some(&b' ') && same_file(&text[..middle], &text[middle + 1..]).is_some() {
        return Some((text[..middle].to_owned(), text[middle + 1..].to_owned()));
    }
    let at = text.find(" b/").or_else(|| text.find(' '))?;
    Some((text[..at].to_owned(), text[at + 1..].to_owned()))
}

/// The path that both names stand for, if they are equal, or differ only in a first folder such as `a/` and `b/`.
pub fn same_file<'a>(old: &'a str, new: &'a str) -> Option<&'a str> {
    if old == new {
        return Some(new);
    }
    let ((_, old_rest), (_, new_rest)) = (old.split_once('/')?, new.split_once('/')?);
    if old_rest == new_rest { Some(new_rest) } else { None }
}

/// Whether two of a header's names can mean one file, each with or without a prefix.
pub fn agree(one: &str, other: &str) -> bool {
    let ends_in = |long: &str, short: &str| long.ends_with(&format!("/{}", short.trim_start_matches('/')));
    same_file(one, other).is_some() || ends_in(one, other) || ends_in(other, one)
}

pub fn without_prefix(name: &str) -> &str {
    name.strip_prefix("a/").or_else(|| name.strip_prefix("b/")).unwrap_or(name)
}

/// The file that two names stand for when no header says that it is renamed, and its new name if it is.
pub fn resolve<'a>(old: &'a str, new: &'a str) -> (&'a str, Option<&'a str>) {
    if let Some(path) = same_file(old, new) {
        return (path, None);
    }
    let has_prefixes = old.starts_with("a/") && new.starts_with("b/");
    let (old, new) = (without_prefix(old), without_prefix(new));
    let is_backup = BACKUP_ENDINGS.iter().any(|ending| old.ends_with(ending));
    let is_copy_of = |copy: &str, file: &str| {
        let ending = copy.strip_prefix(file).filter(|ending| !ending.starts_with(char::is_alphanumeric));
        ending.is_some_and(|ending| COPY_WORDS.contains(&ending.trim_matches(|c: char| !c.is_alphanumeric())))
    };
    if is_backup || (old.starts_with('/') && !new.starts_with('/')) {
        return (new, None);
    }
    // `diff -u file file.new` compares a file with its next version, but `a/x` and `b/y` are a rename.
    if has_prefixes && !is_copy_of(new, old) { (old, Some(new)) } else { (old, None) }
}
