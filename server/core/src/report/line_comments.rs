//! Places the person's comments for the agent. They count the lines of their draft, which the agent may never see.

use writegate_text::notebook;
use writegate_text::outcome::{Operation, PlacedComment};
use writegate_text::text::{self, line_count, moved_line};

use super::disclose::{Archive, Audience, Texts};
use crate::change::Facts;
use crate::ledger::{Entry, Part};

/// Each line is one of the file if that was written, or else of the agent's proposal.
pub fn placed(
    archive: Option<&Archive>,
    entry: &Entry,
    position: usize,
    audience: Option<Audience>,
) -> Vec<PlacedComment> {
    let facts = &entry.files[position].facts;
    let as_made = facts.work.line_comments.iter().map(|comment| PlacedComment {
        path: facts.place.name.clone(),
        line: comment.line,
        line_text: None,
        text: comment.text.clone(),
    });
    let mut comments: Vec<_> = as_made.collect();
    let Some(archive) = archive.filter(|_| !comments.is_empty()) else { return comments };
    let Ok(texts) = archive.texts(entry, position) else { return comments };
    let Some((draft, agents)) = draft_and_agents_text(facts, &texts) else { return comments };
    let may_quote = audience.is_some_and(|audience| {
        let is_disclosed = |part| matches!(archive.disclose(entry, position, part, audience), Ok(Some(_)));
        [Part::Proposed, Part::After, Part::Before].into_iter().any(is_disclosed)
    });

    let base = texts.unsaved.as_ref().or(texts.before.as_ref()).map_or("", String::as_str);
    let cells = if notebook::is_notebook(&facts.place.path) { notebook::View::of(base, draft) } else { None };
    let shown = cells.as_ref().map_or(draft, |cells| &cells.proposed);
    let hunks = text::diff(draft, agents);
    for comment in &mut comments {
        let line = comment.line.saturating_sub(1);
        let quote = shown.lines().nth(line);
        let moved = match (&cells, quote) {
            (Some(_), Some(source)) => line_in_json(agents, source).unwrap_or(0),
            _ => moved_line(&hunks, line),
        };
        comment.line = (moved + 1).min(line_count(agents).max(1));
        comment.line_text = quote.filter(|_| may_quote).map(str::to_owned);
    }
    comments
}

fn draft_and_agents_text<'a>(facts: &Facts, texts: &'a Texts) -> Option<(&'a str, &'a str)> {
    if facts.operation == Some(Operation::Removed) {
        let before = texts.before.as_ref()?;
        return Some((texts.unsaved.as_ref().unwrap_or(before), before));
    }
    // A draft that the answer did not carry is kept too, and was not what they commented on.
    let typed = texts.typed.as_ref().filter(|_| facts.work.is_edited);
    let draft = typed.or(texts.proposed.as_ref()).or(texts.after.as_ref())?;
    Some((draft, texts.after.as_ref().or(texts.proposed.as_ref())?))
}

/// The first line of a notebook's JSON, from 0, that holds this line of a cell.
fn line_in_json(json: &str, source: &str) -> Option<usize> {
    let quoted = serde_json::to_string(source).ok()?;
    let start = quoted.strip_suffix('"')?;
    json.lines().position(|line| line.contains(&quoted) || line.contains(&format!("{start}\\n")))
}
