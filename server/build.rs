//! Links a release build for Linux on x86-64 for a quick start, with the script that `.cargo/config.toml` names. There
//! Rust links with lld. GNU's linker is very slow over the script.

use std::env;

fn main() {
    println!("cargo::rerun-if-env-changed=WRITEGATE_LINKER_SCRIPT");
    let [script, target, profile] =
        ["WRITEGATE_LINKER_SCRIPT", "TARGET", "PROFILE"].map(|name| env::var(name).unwrap_or_default());
    if !script.is_empty() && target == "x86_64-unknown-linux-gnu" && profile == "release" {
        println!("cargo::rerun-if-changed={script}");
        // The unwinder goes into the binary, as it does in the packages, so that a start loads one library less.
        for argument in [&format!("-T{script}"), "-Wl,--whole-archive", "-lgcc_eh", "-Wl,--no-whole-archive"] {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}
