//! What the figures were measured on.

use std::fs;
use std::process::Command;

use crate::process::{output_of, proc_field};
use crate::{Result, SCRATCH, ensure, peer};

pub fn describe() -> Result<String> {
    let file_system = file_system()?;
    ensure(
        !["tmpfs", "ramfs"].contains(&file_system.as_str()),
        format!("{SCRATCH} is in memory, where a sync costs nothing; set CARGO_TARGET_DIR to a folder on a disk"),
    )?;
    let processors = fs::read_to_string("/proc/cpuinfo")?;
    let model = processors.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim()));
    Ok(format!(
        "{}, {} cores, {} GiB, {file_system}, Linux {}; load {} at the start. The peer is {} on Node {}.",
        model.unwrap_or(std::env::consts::ARCH),
        std::thread::available_parallelism()?,
        (proc_field(&fs::read_to_string("/proc/meminfo")?, "MemTotal")? / f64::from(1 << 20)).round(),
        fs::read_to_string("/proc/sys/kernel/osrelease")?.trim(),
        fs::read_to_string("/proc/loadavg")?.split(' ').next().unwrap_or_default(),
        peer::RELEASE,
        output_of(Command::new("node").arg("--version"))?.trim(),
    ))
}

fn file_system() -> Result<String> {
    let (scratch, mounts) = (fs::canonicalize(SCRATCH)?, fs::read_to_string("/proc/self/mounts")?);
    let holding = mounts.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(1);
        fields.next().filter(|folder| scratch.starts_with(folder)).zip(fields.next())
    });
    Ok(holding.max_by_key(|(folder, _)| folder.len()).ok_or("no mount holds the target folder")?.1.to_owned())
}
