//! The function, class or heading that a line belongs to, found by indentation so that it works in any language.

/// How far up the search goes.
const MAX_SEARCH_BYTES: usize = 64_000;

const DEFINING_WORDS: &[&str] = &[
    "fn",
    "def",
    "defp",
    "func",
    "fun",
    "function",
    "sub",
    "class",
    "struct",
    "enum",
    "trait",
    "impl",
    "interface",
    "mod",
    "module",
    "namespace",
];
const STATEMENT_WORDS: &[&str] = &[
    "if", "else", "elif", "elseif", "for", "foreach", "while", "do", "loop", "switch", "match", "case", "try", "catch",
    "except", "finally", "with", "using", "return", "let", "await",
];

/// The line that opens what `changed` stands in. `above` is the text before it.
pub fn enclosing_line<'a>(name: &str, above: &'a str, changed: &str) -> Option<&'a str> {
    let cut = above.floor_char_boundary(above.len().saturating_sub(MAX_SEARCH_BYTES));
    let above = if cut == 0 { above } else { above[cut..].split_once('\n')?.1 };
    if name.to_lowercase().ends_with(".md") {
        return last_heading(above);
    }
    let mut depth = indentation(changed.lines().find(|line| !line.trim().is_empty())?);
    let mut outermost = None;
    for line in above.lines().rev() {
        if depth == 0 {
            break;
        }
        let code = line.trim();
        // Comments, labels, a lone brace and the end of a long signature open nothing.
        let can_open = code.starts_with(|c: char| c.is_alphabetic() || "_\"<.$".contains(c))
            && !matches!(code, "where" | "public:" | "protected:" | "private:");
        if !can_open || indentation(line) >= depth {
            continue;
        }
        if is_definition(code) {
            return Some(code);
        }
        depth = indentation(line);
        outermost = Some(code);
    }
    outermost
}

fn last_heading(markdown: &str) -> Option<&str> {
    let mut heading = None;
    let mut is_in_fence = false;
    for line in markdown.lines() {
        if line.starts_with("```") {
            is_in_fence = !is_in_fence;
        } else if !is_in_fence && line.starts_with('#') {
            heading = Some(line);
        }
    }
    heading
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_definition(code: &str) -> bool {
    let first_word = code.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    if STATEMENT_WORDS.contains(&first_word) {
        return false;
    }
    if code.split_whitespace().take(4).any(|word| DEFINING_WORDS.contains(&word)) {
        return true;
    }
    // A method with no keyword, as in Java or TypeScript: `int total(int a) {`.
    let Some((before, after)) = code.split_once('(') else { return false };
    !before.contains(['.', '=']) && after.contains(')') && after.ends_with(['{', ')']) && !after.contains("=>")
}

#[cfg(test)]
mod tests {
    use super::enclosing_line;

    #[test]
    fn the_nearest_definition_around_the_change_is_found() {
        for (name, above, changed, expected) in [
            ("a.rs", "impl A {\n    fn a() {}\n    pub fn b() {\n        if x {\n", "            y\n", "pub fn b() {"),
            ("a.rs", "fn long(\n    a: u8,\n) -> u8\nwhere\n    A: B,\n{\n", "    a\n", "fn long("),
            ("a.rs", "impl A {\n    fn a() {\n    }\n", "\n    fn b() {}\n", "impl A {"),
            ("a.py", "class A:\n    def a(self):\n# note\n        for x in y:\n", "            z\n", "def a(self):"),
            ("A.java", "class A {\n\tint total(int a) {\n\t\twhile (a) {\n", "\t\t\ta--;\n", "int total(int a) {"),
            ("a.ts", "const a = () => {\n  list.map((x) => {\n", "    x\n", "const a = () => {"),
            ("a.yml", "jobs:\n  test:\n", "    os: linux\n", "jobs:"),
            ("a.md", "# A\n## B\n```sh\n# comment\n```\n", "text\n", "## B"),
            ("a.rs", "fn a() {\n}\n", "fn b() {}\n", ""),
        ] {
            assert_eq!(enclosing_line(name, above, changed).unwrap_or_default(), expected);
        }
    }
}
