# shellcheck shell=bash disable=SC2154 # `tools` comes from tools.sh.
# Builds for Windows on Linux, and runs the result under Wine. Source tools.sh first.

windows_target=x86_64-pc-windows-gnu
export WINEPREFIX=$tools/wine-prefix WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe="
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine
# Debian's Wine can't start a process whose heap Linux has put on Windows' shared page, as it does now and then. So
# addresses are not randomised, where the system allows that.
if setarch -R true 2>/dev/null; then CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER="setarch -R wine"; fi

# shellcheck disable=SC2034 # scripts/test uses it.
skipped_under_wine=(
  # These start no binary.
  manual:: patch:: text:: durability::merge::
  # Wine starts a process slowly, and these start hundreds or test nothing that differs on Windows.
  every_other_case durability::kills:: durability::load:: durability::model:: small_edits_of_a_large_file a_call_cut_off_anywhere
  secrets:: tasks:: waiting:: routing:: plain_editor:: parameters:: hooks::adapters:: hooks::notes::
  the_exact_bytes_come_back a_write_that_never_happens copilots_parallel_edits no_reply_holds
  # These answer a question on a pseudo-console, which stays blank under Wine.
  setup:: doctor::
)

# Gets the standard library from rustup, or else builds it once from conda-forge's copy of its source.
need_windows_std() {
  if has rustup && rustup target add "$windows_target" 2>/dev/null; then return; fi
  local version
  version=$(rustc --version | cut -d ' ' -f 2)
  local sysroot=$tools/windows-std-$version
  export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS=--sysroot=$sysroot
  [[ -e $sysroot/.complete ]] && return
  conda_env "rust-src-$version" --no-deps "rust-src=$version" ||
    { echo "Please run: rustup target add $windows_target" >&2 && return 1; }
  build_windows_std "$tools/rust-src-$version/lib/rustlib/src/rust/library" "$sysroot" >&2
}

# build_windows_std SOURCE SYSROOT. It is a sysroot of its own, because `-Zbuild-std` in our own build would make
# cargo rebuild the macro crates that the Linux build has.
build_windows_std() (
  local source=$1 sysroot=$2
  local libraries=$sysroot/lib/rustlib/$windows_target/lib
  unset CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS RUSTC_WORKSPACE_WRAPPER
  rm -rf "$sysroot" && mkdir -p "$libraries" && cd "$sysroot" &&
    cargo new --quiet --lib --vcs none empty && cd empty &&
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$source CARGO_PROFILE_RELEASE_OPT_LEVEL=0 \
      cargo build --quiet --release -Zbuild-std=std,panic_unwind,test --target "$windows_target" --target-dir target &&
    cp "target/$windows_target/release/deps/"*.{rlib,rmeta} "$libraries" &&
    rm -r "$sysroot/empty" && touch "$sysroot/.complete"
)

need_wine_prefix() {
  [[ -e $WINEPREFIX/.complete ]] && return
  wineboot --init >&2 && wineserver --wait || return 1
  # Rust's standard library needs this DLL, which Wine 8.0 lacks.
  local dll=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
  [[ -e $dll ]] || x86_64-w64-mingw32-gcc -shared -o "$dll" -x c - -ladvapi32 <<'END' || return 1
unsigned char SystemFunction036(void *bytes, unsigned long count);
__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count) { return SystemFunction036(bytes, count); }
END
  touch "$WINEPREFIX/.complete"
}
