//! The 8.3 aliases that Windows gives to long names, such as `KILOCO~1`. Pure.
//!
//! A short name may stand for a long one if the two have a key in common, so a folder can be indexed once.

use super::spelling::{fold, fold_loosely};

/// The longest stem that leaves room for `~1`.
const MAX_STEM: usize = 6;

/// `None` if it is no short name.
pub fn keys_of_short_name(name: &str) -> Option<Vec<String>> {
    if !name.contains('~') {
        return None;
    }
    let name = fold_loosely(name);
    let (base, extension) = name.split_once('.').unwrap_or((&name, ""));
    let (stem, number) = base.rsplit_once('~')?;
    let length = base.chars().count();
    if length > 8 || extension.chars().count() > 3 || number.parse::<u32>().is_err() {
        return None;
    }

    let mut keys = vec![format!("whole/{stem}/{extension}")];
    if length == 8 {
        keys.push(format!("start/{stem}/{extension}"));
    }
    // After a few collisions, Windows keeps two letters and adds four hex digits.
    if let Some((start, hash)) = stem.len().checked_sub(4).and_then(|at| stem.split_at_checked(at))
        && u16::from_str_radix(hash, 16).is_ok()
    {
        keys.push(format!("hashed/{start}/{extension}"));
    }
    Some(keys)
}

pub fn keys_of_long_name(long: &str) -> Vec<String> {
    let long = fold(long).replace(' ', "").replace(['+', ',', ';', '=', '[', ']'], "_");
    // A character outside the code page is kept, dropped or replaced, by version.
    let is_foreign = |c: char| !c.is_ascii();
    let mut readings = vec![long.replace(is_foreign, ""), long.replace(is_foreign, "_"), long];
    readings.dedup();

    let mut keys = Vec::new();
    for reading in &readings {
        let reading = reading.trim_start_matches('.');
        let (stem, extension) = reading.rsplit_once('.').unwrap_or((reading, ""));
        let (stem, extension) = (stem.replace('.', ""), first_chars(extension, 3));
        keys.push(format!("whole/{stem}/{extension}"));
        keys.push(format!("hashed/{}/{extension}", first_chars(&stem, 2)));
        for length in 0..=MAX_STEM.min(stem.chars().count()) {
            keys.push(format!("start/{}/{extension}", first_chars(&stem, length)));
        }
    }
    keys
}

fn first_chars(text: &str, count: usize) -> String {
    text.chars().take(count).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stands_for(short: &str, long: &str) -> bool {
        let keys = keys_of_long_name(long);
        keys_of_short_name(short).is_some_and(|short| short.iter().any(|key| keys.contains(key)))
    }

    #[test]
    fn short_names() {
        for (short, long) in [
            ("GIT~1", ".git"),
            ("KILOCO~2", ".kilocodeignore"),
            ("MCP~1.JSO", ".mcp.json"),
            ("KI3F2A~1", ".kilocode"),
            ("MYSEC~10.TXT", "my secrets.txt"),
        ] {
            assert!(stands_for(short, long), "{short} is {long}");
        }
        for (short, long) in
            [("GIT~1", ".github"), ("MCP~1.TXT", ".mcp.json"), ("git~x", ".git"), ("kilocode~1", ".kilocode")]
        {
            assert!(!stands_for(short, long), "{short} is not {long}");
        }
    }
}
