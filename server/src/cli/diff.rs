//! `writegate diff`: what stands of some changes, as a patch or as a list of files.

use std::collections::{BTreeMap, HashSet};
use std::io::IsTerminal;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::ExitCode;

use unicode_width::UnicodeWidthStr;
use writegate_core::buffers::NoBuffers;
use writegate_core::change::{Kind, Version};
use writegate_core::checkout::Checkout;
use writegate_core::parallel::in_parallel;
use writegate_core::report;
use writegate_core::standing::Obstacle;
use writegate_core::target::{self, Subject, Target, Unsure};
use writegate_core::unread::Unread;
use writegate_text::text::{self, GitFile, counted, git_patch, printable};

use super::{Context, Result, output};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  writegate diff --task --stat\n  writegate diff --unread -- src\n  writegate diff k3x9q2mf7a | git apply --reverse --check"
)]
pub struct Args {
    /// A write or a waiting review, as `log` lists it, or a grant, as `status` does
    #[arg(required_unless_present_any = ["task", "unread"])]
    id: Option<String>,
    /// All of a task's changes together [default: this workspace's last task that still stands]
    #[arg(long, value_name = "TASK", conflicts_with = "id")]
    task: Option<Option<String>>,
    /// The changes that you have neither kept nor undone
    #[arg(long, conflicts_with_all = ["id", "task"])]
    unread: bool,
    /// List the files, with how many lines each gains and loses
    #[arg(long)]
    stat: bool,
    /// Only these files and folders
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// A file before and after. `None` is no file.
type Sides = (Option<Version>, Option<Version>);

pub fn run(args: Args, context: &Context) -> Result {
    let (host, mut roots) = (&*context.host, context.own_workspace()?);
    let paths = context.real_paths(&args.paths)?;
    let (mut changes, mut notes): (Vec<Sides>, Vec<String>) = Default::default();
    if args.unread {
        for file in (Unread { host, workspace: &roots, buffers: &NoBuffers }).files()? {
            let is_wanted = |file: &Path| paths.iter().any(|path| file.starts_with(path));
            if paths.is_empty()
                || is_wanted(&file.place.path)
                || file.baseline.iter().any(|old| is_wanted(&old.place.path))
            {
                notes.extend(file.obstacle);
                changes.push((file.baseline, file.now));
            }
        }
    } else {
        let subject = args.id.map_or_else(|| Subject::Task(args.task.flatten()), Subject::AnyId);
        let standing = target::find(host, &Target { subject, paths }, &roots, Unsure::Counts)?;
        if let [only] = &standing.files[..]
            && let Some(Obstacle::Refused(refusal)) = &only.obstacle
        {
            return Err(refusal.clone().into());
        }
        roots.extend(standing.scope.real_folders());
        notes
            .extend(standing.has_lost_writes.then(|| "the task's earlier writes are no longer in history.".to_owned()));
        for file in standing.files {
            notes.extend(report::why_left(&file));
            changes.push((file.baseline, file.now));
        }
    }
    changes.retain(|(old, new)| old != new);

    if args.stat {
        print_stat(&changes, &roots, context.json)?;
    } else if std::io::stdout().is_terminal() {
        output::print(output::printable_lines(&String::from_utf8_lossy(&patch(changes, &roots))))?;
    } else {
        output::print_bytes(&patch(changes, &roots))?;
    }
    for note in notes {
        output::complain(&format!("not shown whole: {note}"));
    }
    Ok(ExitCode::SUCCESS)
}

fn patch(changes: Vec<Sides>, roots: &[PathBuf]) -> Vec<u8> {
    // git reads a patch's paths from the top of the checkout, wherever it is run.
    let checkouts: Vec<_> = roots.iter().map(|root| Checkout::around(root)).collect();
    let tops: Vec<_> =
        checkouts.iter().zip(roots).map(|(it, root)| it.as_ref().map_or(root, |it| &it.top).clone()).collect();
    let hash = checkouts.iter().flatten().next().map(Checkout::hash).unwrap_or_default();
    let side = |version: &Version| {
        let mode = match version.state.content.kind() {
            Kind::Link => 0o120000,
            _ if version.state.mode.is_executable() => 0o100755,
            _ => 0o100644,
        };
        (name_in(&version.place.path, &tops), version.state.content.bytes().into_owned(), mode)
    };
    let mut patch = Vec::new();
    for (old, new) in with_each_path_once(changes) {
        let sides = [old, new].map(|version| version.as_ref().map(side));
        let [old, new] =
            sides.each_ref().map(|it| it.as_ref().map(|(path, bytes, mode)| GitFile { path, bytes, mode: *mode }));
        patch.extend(git_patch(old, new, hash));
    }
    patch
}

/// git refuses a patch in which one file leaves a path and another takes it. Those become plain changes of the path.
fn with_each_path_once(changes: Vec<Sides>) -> Vec<Sides> {
    let path_of = |version: &Option<Version>| version.as_ref().map(|it| it.place.path.clone());
    let moving = || changes.iter().map(|(old, new)| (path_of(old), path_of(new))).filter(|(old, new)| old != new);
    let left: HashSet<_> = moving().filter_map(|(old, _)| old).collect();
    let shared: HashSet<_> = moving().filter_map(|(_, new)| new).filter(|path| left.contains(path)).collect();
    let mut by_path = BTreeMap::<PathBuf, Sides>::new();
    for (old, new) in changes {
        let (old_path, new_path) = (path_of(&old), path_of(&new));
        if old_path.iter().chain(&new_path).any(|path| shared.contains(path)) {
            old_path.into_iter().zip(old).for_each(|(path, old)| by_path.entry(path).or_default().0 = Some(old));
            new_path.into_iter().zip(new).for_each(|(path, new)| by_path.entry(path).or_default().1 = Some(new));
        } else if let Some(path) = new_path.or(old_path) {
            by_path.insert(path, (old, new));
        }
    }
    by_path.into_values().collect()
}

fn name_in(path: &Path, roots: &[PathBuf]) -> String {
    let relative = roots.iter().find_map(|root| path.strip_prefix(root).ok()).unwrap_or(path);
    relative.to_string_lossy().replace(MAIN_SEPARATOR, "/").trim_start_matches('/').to_owned()
}

#[derive(serde::Serialize)]
struct Stat {
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
    added: usize,
    removed: usize,
    #[serde(skip)]
    remark: &'static str,
}

fn print_stat(changes: &[Sides], roots: &[PathBuf], as_json: bool) -> Result<()> {
    let mut rows = in_parallel(changes, 64, || (), |(), (old, new)| Stat::of(old.as_ref(), new.as_ref(), roots));
    rows.sort_by(|one, other| one.path.cmp(&other.path));
    if as_json {
        return output::print_json(&rows);
    }
    let name =
        |row: &Stat| printable(&row.from.as_ref().map_or(row.path.clone(), |from| format!("{from} => {}", row.path)));
    let width = rows.iter().map(|row| name(row).width()).max().unwrap_or(0).min(60);
    let mut lines = Vec::new();
    for row in &rows {
        let (name, Stat { added, removed, remark, .. }) = (name(row), row);
        lines.push(format!("{name}{}  +{added} -{removed}{remark}", " ".repeat(width.saturating_sub(name.width()))));
    }
    let (added, removed) = rows.iter().fold((0, 0), |(added, removed), row| (added + row.added, removed + row.removed));
    lines.push(format!("{}, +{added} -{removed}", counted(rows.len(), "file")));
    output::print(lines.join("\n"))
}

impl Stat {
    fn of(old: Option<&Version>, new: Option<&Version>, roots: &[PathBuf]) -> Self {
        let [old_text, new_text] = [old, new].map(|it| it.map(|it| it.state.content.shown_text()).unwrap_or_default());
        let (removed, added) = text::changed_lines(&text::diff(&old_text, &new_text));
        let remark = match (old, new) {
            (None, _) => ", new",
            (_, None) => ", deleted",
            (Some(old), Some(new)) if old.state.mode != new.state.mode => ", new mode",
            (Some(old), Some(new)) if old.state != new.state && added + removed == 0 => ", other bytes",
            _ => "",
        };
        let [from, to] = [old, new].map(|it| it.map(|it| name_in(&it.place.path, roots)));
        let path = to.or(from.clone()).unwrap_or_default();
        Self { from: from.filter(|from| *from != path), path, added, removed, remark }
    }
}
