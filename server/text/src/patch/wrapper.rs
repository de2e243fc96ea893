//! Checks the shell command that a patch may come wrapped in.

use super::miss::unreadable;
use crate::outcome::Refusal;

const PATCH_COMMANDS: [&str; 4] = ["patch", "apply", "applypatch", "am"];
const FOLDER_COMMANDS: [&str; 5] = ["cd", "pushd", "chdir", "Set-Location", "Push-Location"];
const FOLDER_OPTIONS: [&str; 4] = ["-C", "-d", "--directory", "--chdir"];

/// Refuses a command that applies the patch in another folder, where its paths mean other files. Only a shell could
/// tell which. `before` are the lines that lead up to a patch, and `first` is the index of the first of them.
pub fn check(before: &[&str], first: usize) -> Result<(), Refusal> {
    let last = before.iter().rposition(|line| !line.trim().is_empty());
    let bare_cd = last.filter(|&index| before[index].trim_start().starts_with("cd "));
    let Some(command) = bare_cd.or(before.iter().rposition(|line| applies_a_patch(line))) else { return Ok(()) };
    let changes_folder = |line: &&str| words(line).any(|word| FOLDER_COMMANDS.contains(&word));
    let has_option = words(before[command]).any(|word| FOLDER_OPTIONS.contains(&word));
    let change = before[..=command].iter().position(changes_folder).or(has_option.then_some(command));
    let Some(index) = change else { return Ok(()) };
    let problem = "changes to another folder, as cd does, so its paths could mean the wrong files";
    Err(unreadable(first + index, problem, "Send the patch alone, with that folder in each of its paths."))
}

fn applies_a_patch(line: &str) -> bool {
    words(line).any(|word| word == "apply_patch" || (PATCH_COMMANDS.contains(&word) && line.contains("<<")))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
}
