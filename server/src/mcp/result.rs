//! An outcome as the result of a tool call.

use rmcp::model::{CallToolResult, ContentBlock};

use crate::outcome::{Outcome, Status};
use crate::report;

pub fn tool_result(outcome: Outcome) -> CallToolResult {
    let outcome = report::fit_for_model(outcome);
    let content = vec![ContentBlock::text(report::summary(&outcome))];
    let mut result = match outcome.status {
        Status::Refused | Status::Rejected | Status::Conflict | Status::Cancelled => CallToolResult::error(content),
        Status::Written | Status::Partial | Status::Unchanged | Status::Preview | Status::Pending => {
            CallToolResult::success(content)
        }
    };
    result.structured_content = serde_json::to_value(outcome).ok();
    result
}
