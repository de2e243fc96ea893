//! An editor's requests about whole tasks: what one has changed, and a grant for those to come.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::Url;
use writegate_core::config::relative_glob;
use writegate_core::policy::Grant;
use writegate_core::report::{self, name_within};
use writegate_core::target::{self, Subject, Target, Unsure};

use super::requests::failure;
use super::server::Server;
use crate::blocking::blocking;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct TaskDiffParams {
    pub task: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct TaskDiff {
    pub files: Vec<TaskFile>,
    /// A sentence for each file that is not shown whole.
    pub notes: Vec<String>,
}

/// A side is missing where there is no file, and empty where the file has no text.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct TaskFile {
    pub path: String,
    pub uri: Url,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Arc<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Arc<String>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct AllowParams {
    pub glob: String,
}

impl Server {
    /// What still stands of the task.
    pub async fn task_diff(&self, params: TaskDiffParams) -> Result<TaskDiff> {
        let (host, session) = (self.host.clone(), self.session());
        let folders = session.activity.real_folders();
        session.broker.look_again(folders.clone()).await;
        let diff = blocking(move || {
            let target = Target { subject: Subject::Task(Some(params.task)), paths: Vec::new() };
            let standing = target::find(&host, &target, &folders, Unsure::Counts)?;
            let mut files = Vec::new();
            for file in standing.files.iter().filter(|file| file.baseline != file.now) {
                let place = &file.facts.place;
                let Ok(uri) = Url::from_file_path(&place.path) else { continue };
                let from = file.baseline.as_ref().map(|old| &old.place).filter(|old| old.path != place.path);
                let [before, after] =
                    [&file.baseline, &file.now].map(|side| side.as_ref().map(|it| it.state.content.shown_text()));
                let (path, from) = (name_within(place, &folders), from.map(|from| name_within(from, &folders)));
                files.push(TaskFile { path, uri, from, before, after });
            }
            Ok(TaskDiff { files, notes: standing.files.iter().filter_map(report::why_left).collect() })
        });
        diff.await.map_err(failure)
    }

    /// A grant that the person makes with no review in front of them.
    pub async fn allow(&self, params: AllowParams) -> Result<()> {
        let session = self.session();
        let folders = session.activity.real_folders();
        relative_glob(&params.glob).map_err(Error::invalid_params)?;
        if folders.is_empty() {
            return Err(Error::invalid_params("Open a folder first: a grant holds for one project."));
        }
        session.broker.grant(Grant::for_glob(params.glob.trim(), folders, None)).await.map(drop).map_err(failure)
    }
}
