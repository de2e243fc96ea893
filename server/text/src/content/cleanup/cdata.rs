//! Takes off a CDATA section that wraps the whole file.

use crate::content::evidence::kind::{FileType, extension};
use crate::content::evidence::{Evidence, first_line};

const OPEN: &str = "<![CDATA[";
const CLOSE: &str = "]]>";
/// How a CDATA section spells a `]]>` of its own.
const SPLIT_CLOSE: &str = "]]]]><![CDATA[>";

/// How a whole document starts. A fragment of XML may well be one CDATA section.
const DOCUMENT_STARTS: [&str; 6] = ["<?", "<!", "<html", "<svg", "<template", "<script"];

pub fn unwrap(text: &str, kind: FileType, evidence: &Evidence) -> Option<String> {
    let inside = text.trim().strip_prefix(OPEN)?.strip_suffix(CLOSE)?;
    let closes_early = inside.split(SPLIT_CLOSE).any(|part| part.contains(CLOSE));
    if closes_early || evidence.old.is_some_and(|old| old.trim_start().starts_with(OPEN)) {
        return None;
    }
    let starts_as_before = evidence.old.is_some_and(|old| first_line(old) == first_line(inside));
    let is_html = extension(evidence.name) == "html";
    let is_wrapper = match kind {
        FileType::Markup => {
            starts_as_before || is_html || DOCUMENT_STARTS.iter().any(|start| inside.trim_start().starts_with(start))
        }
        FileType::Text => starts_as_before || inside.contains('\n'),
        _ => true,
    };
    let body = inside.strip_prefix("\r\n").or(inside.strip_prefix('\n')).unwrap_or(inside);
    is_wrapper.then(|| body.replace(SPLIT_CLOSE, CLOSE))
}
