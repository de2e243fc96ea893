//! Warns of JSON, TOML or YAML that parsed before the change and no longer does, and of new JSON that is cut off.

use serde::de::IgnoredAny;

use crate::content::evidence::change::Change;
use crate::content::evidence::parsers::Format;
use crate::outcome::{Warning, WarningCode};
use crate::text::line_count;
use crate::text::python_json::masked;

pub fn find(change: &Change) -> Option<Warning> {
    let mut format = Format::of(change.name)?;
    if change.new.trim_start().is_empty() {
        return None;
    }
    let warning = |message, line| Warning { code: WarningCode::InvalidSyntax, message, line: Some(line) };
    if change.old.trim_start().is_empty() {
        let message = "The text may be cut off: it ends in the middle of its JSON.".to_owned();
        return (format == Format::Json && ends_too_soon(change.new)).then(|| warning(message, line_count(change.new)));
    }
    // The old text is parsed only if the new one fails. Its dialect is the one that the file's reader takes.
    let mut line = format.error_line(change.new)?;
    while !format.accepts(change.old) {
        format = format.looser()?;
        line = format.error_line(change.new)?;
    }
    if format == Format::Yaml && is_a_template(change) {
        return None;
    }
    let message = format!("The file was valid {format} before this change, and no longer parses.");
    Some(warning(message, line.clamp(1, line_count(change.new))))
}

/// A new file may be in any dialect, so only a missing end counts.
fn ends_too_soon(text: &str) -> bool {
    let error = |text: &str| serde_json::from_str::<IgnoredAny>(text).err();
    error(text).is_some() && error(masked(text.trim_end()).0.as_str()).is_some_and(|error| error.is_eof())
}

/// Helm's and Jinja's templates are named as YAML, and are YAML only once they are rendered.
fn is_a_template(change: &Change) -> bool {
    let is_a_directive = |line: &str| line.trim_start().starts_with("{{-") || line.trim_start().starts_with("{%");
    let is_among_templates = change.name.split('/').any(|folder| folder == "templates");
    is_among_templates && change.new.contains("{{") || change.new.lines().any(is_a_directive)
}
