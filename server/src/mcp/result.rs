//! An outcome as the result of a tool call.

use rmcp::model::{CallToolResult, ContentBlock};
use writegate_core::report;
use writegate_text::outcome::{Outcome, Status};

pub fn tool_result(outcome: Outcome) -> CallToolResult {
    let outcome = report::fit_for_model(outcome);
    let mut text = report::summary(&outcome);
    // Otherwise a model would take the lack of errors for a clean check.
    text.push_str(match outcome.problems_checked {
        Some(true) => "\nThe editor checked this write for new errors.",
        Some(false) => "\nThis write was not fully checked for errors.",
        None => "",
    });
    let is_error = matches!(outcome.status, Status::Refused | Status::Rejected | Status::Conflict | Status::Cancelled);
    let content = vec![ContentBlock::text(text)];
    let mut result = if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
    result.structured_content = serde_json::to_value(outcome).ok();
    result
}
